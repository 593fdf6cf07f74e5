"""The one writer: rows of any kind out, in any format."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any, Literal

from .errors import InputError
from .formats import Target, format_for
from .labels import NO_RELATION
from .output import check_output
from .read_options import ReadOptions
from .reading import Data
from .rows.pairs import as_document
from .rows.tables import table_rows

logger = logging.getLogger(__name__)


class Output:
    """Where rows will go. What can be checked is checked at once, before any long work.

    Args:
        path: a file, a folder for brat, an open text file, or None for stdout.
        format: by default, the one that the path's ending suggests.
        source: the input's path, which must come to no harm.
        overwrite: replace brat files that are in the way.
        label_order: the order of `probs` in a table.
        negative_label: the label that is never written as a triple.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | IO[str] | None,
        format: str | None = None,
        *,
        source: Path | None = None,
        overwrite: bool = False,
        label_order: str | Path | Sequence[str] | None = None,
        negative_label: str | None = NO_RELATION,
    ) -> None:
        self.options = ReadOptions.of(label_order=label_order, negative_label=negative_label)
        self.place = (
            Target(Path(path), source, overwrite) if isinstance(path, str | os.PathLike) else path or sys.stdout
        )
        file = self.place.path if isinstance(self.place, Target) else None
        self.format = format_for(format, file)
        if not file and self.format.is_binary:
            raise InputError(f"{self.format.name} cannot be printed: give --output_file")
        if file and (not file.is_dir() or "" not in self.format.suffixes):
            check_output(file, [source])

    def resume(self, documents: Iterable[Any], run: object = None) -> set[str]:
        """Check that `documents` can be written, and return the ids that a stopped run has written already.

        Args:
            documents: the whole input.
            run: whatever else decides the results, such as a digest of the model and the options. An unfinished
                output is taken up only if this and the documents are the same.
        """
        if not isinstance(self.place, Target):
            return set()
        documents = list(documents) if isinstance(documents, Iterator) else documents
        self.place = self.place.for_run(documents, run)
        unwritten = {document["id"] for document in self.format.unwritten(documents, self.place)}
        return {document["id"] for document in documents} - unwritten

    def write(
        self, rows: Any, *, to: Literal["records"] | None = None, watch: Callable[[Any], Iterable[Any]] = iter
    ) -> None:
        """Check and write rows, one at a time. A file appears whole or not at all.

        Args:
            rows: whatever `read` takes, or any iterable of dicts.
            to: `records` turns documents into a record for each pair of entities.
            watch: wraps the rows on their way out, as a progress bar does.
        """
        data = rows if isinstance(rows, Data) else Data(rows, self.options)
        lost = Counter[str]()
        fitting = watch(self._counting_losses(self._fitting(data, to), lost))
        if isinstance(self.place, Target):
            self.format.save(fitting, self.place)
        elif data.path:  # nothing is printed unless the whole file is sound
            with TemporaryFile("w+", encoding="utf-8", newline="") as spool:
                self.format.write(fitting, spool)
                spool.seek(0)
                copyfileobj(spool, self.place)
        else:
            self.format.write(fitting, self.place)
        if lost:
            parts = ", ".join(f"{part} ({count:,})" for part, count in lost.items())
            logger.warning(f"Left out, since {self.format.name} cannot hold them: {parts}.")

    def _counting_losses(self, rows: Iterable[Any], lost: Counter[str]) -> Iterator[Any]:
        for row in rows:
            lost.update(self.format.left_out(row))
            yield row

    def _fitting(self, data: Data, to: Literal["records"] | None) -> Iterable[Any]:
        if to not in (None, "records"):
            raise InputError(f"rows can be turned into records, not into {to!r}")
        if data.is_empty and not data.path:
            return []
        holds, kind = self.format.holds, to or data.kind
        if kind in holds:
            rows = data.records() if kind == "records" else data
            return table_rows(rows, kind, self.options.label_order) if self.format.is_table else rows
        if kind in ("records", "documents") or "subject_entity" in data.first_row:
            if "records" in holds:
                if kind == "documents":
                    logger.warning(
                        f"{self.format.name} holds pairs of entities with their sentence. Left out are all other text "
                        "and entities, attributes, gaps in entities, and any scores but those of unchecked relations."
                    )
                return data.records()
            given = {"given_entities": True} if kind == "predictions" else {}
            return (as_document(record, data.options.negative_label) | given for record in data.records())
        advice = ": add --with_input" if data.kind == "predictions" else ""
        raise InputError(f"{self.format.name} holds {' and '.join(holds)}, not {data.kind}{advice}")


def write(
    rows: Any,
    path: str | os.PathLike[str] | IO[str],
    format: str | None = None,
    *,
    to: Literal["records"] | None = None,
    **options: Any,
) -> None:
    """Write records, documents or predictions.

    Args:
        rows: whatever `read` takes, or any iterable of dicts.
        path: a file, or a folder for brat.
        format: by default, the one that the path's ending suggests.
        to: `records` turns documents into a record for each pair of entities.
        options: `overwrite`, `label_order` and `negative_label`, as the flags of those names.
    """
    source = Path(rows) if isinstance(rows, str | os.PathLike) else getattr(rows, "path", None)
    Output(path, format, source=source if isinstance(source, Path) else None, **options).write(rows, to=to)
