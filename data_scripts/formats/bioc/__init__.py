"""BioC, read as XML or JSON and written as XML."""

import re
from collections.abc import Iterable
from typing import IO, Any

from ...schema import Row
from .. import Format, Items, Source, numbered
from ..items import xml_safe
from ..losses import Part
from .parsing import parse_document
from .xml import read_xml, write_xml

_LISTS = ("documents", "PubTator3")


class BioC(Format):
    name = "bioc"
    holds = ("documents",)
    suffixes = (".bioc",)
    loses = (Part.NOTES,)

    def detect(self, source: Source) -> bool:
        first = next(iter(_documents_in(source.first_object)), None)
        return _is_xml(source) or (isinstance(first, dict) and "passages" in first and "text" not in first)

    def read(self, source: Source) -> Items:
        documents = (one for row in source.objects() for one in _documents_in(row))
        return numbered(
            read_xml(source) if _is_xml(source) else documents, lambda one: parse_document(one, source.notes), "id"
        )

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_xml(rows, file)

    def left_out(self, row: Row) -> Iterable[str]:
        yield from super().left_out(row)
        if xml_safe(row["text"]) != row["text"]:
            yield Part.CONTROLS


def _is_xml(source: Source) -> bool:
    return source.first_line.lstrip().startswith("<") and bool(re.search(r"<collection\b", "".join(source.first_lines)))


def _documents_in(row: Any) -> list[Any]:
    """A row is a collection, or itself a document."""
    return next((row[name] for name in _LISTS if isinstance(row, dict) and isinstance(row.get(name), list)), [row])
