"""JSON: an object a line, or one list of them."""

from collections.abc import Iterable, Sequence
from typing import IO, ClassVar

from ..output import json_line, write_json_list
from ..schema import Row
from . import Format, Items, Source, numbered


class JsonLines(Format):
    name = "jsonl"
    suffixes: ClassVar[Sequence[str]] = (".jsonl", ".ndjson")
    is_general = True

    def detect(self, source: Source) -> bool:
        """A broken file is known by its name, so that the message can say where it breaks."""
        return bool(source.first_object) or (source.suffix in self.suffixes and not source.is_binary)

    def read(self, source: Source) -> Items:
        return numbered(source.objects())

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines(map(json_line, rows))


class JsonList(JsonLines):
    name = "json"
    suffixes = (".json",)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(rows, file)
