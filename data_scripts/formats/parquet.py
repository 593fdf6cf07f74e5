"""Parquet, as `datasets` and pandas save it."""

import json
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

from ..errors import InputError
from ..schema import Row
from . import Format, Items, Source, numbered
from .grid import spooled
from .source import with_class_names

_BATCH = 1024


class Parquet(Format):
    name = "parquet"
    suffixes = (".parquet",)
    is_general = is_binary = True

    def detect(self, source: Source) -> bool:
        return source.suffix in self.suffixes or source.head.startswith(b"PAR1")

    def read(self, source: Source) -> Items:
        from pyarrow.parquet import ParquetFile

        with source.open() as file:
            table = ParquetFile(file)
            # `datasets` saves a ClassLabel as integers, and their names in the schema.
            about = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
            rows = (row for batch in table.iter_batches(_BATCH, columns=names) for row in batch.to_pylist())
            yield from numbered(with_class_names(rows, about.get("info", {}).get("features", {})))

    def write(self, rows: Iterable[Row], file: Any) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        schema = pa.schema([])

        def noting_types() -> Iterator[Row]:
            nonlocal schema
            for batch in batched(rows, _BATCH):
                schema = pa.unify_schemas([schema, pa.schema(pa.array(batch).type)], promote_options="permissive")
                yield from batch

        try:
            with spooled(noting_types()) as (_, again), ParquetWriter(file.buffer, schema) as writer:
                for batch in batched(again, _BATCH):
                    writer.write_table(pa.Table.from_pylist(list(batch), schema))
        except pa.ArrowException as error:
            raise InputError(f"Parquet needs one type for each column ({error}): write jsonl") from None
