"""doccano's JSON Lines, for its projects of sequence labelling, with or without relations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import IO, Any

import regex

from ..errors import InputError, quote
from ..output import json_line
from ..schema import Row, travelling_columns, with_columns
from . import Format, Items, Source, numbered
from .items import as_number, cover, details, ends, entity_at, without
from .losses import Part
from .offsets import Claim, from_utf16, offset, placed, to_utf16

_LISTS = ("entities", "label", "labels")
_SPAN = ("start_offset", "end_offset", "label")


class Doccano(Format):
    name = "doccano"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        """A row without entities looks like one of our own, so the first that has some decides."""
        if not isinstance(_spans(source.first_object), list) or "text" not in source.first_object:
            return False
        span = next((spans[0] for spans in map(_spans, source.look_ahead()) if spans and isinstance(spans, list)), None)
        return "start_offset" in span if isinstance(span, dict) else isinstance(span, list) and len(span) == 3

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), _document, "id")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        ids = count(1)
        file.writelines(json_line(_row(document, ids)) for document in rows)


def _spans(row: Row) -> Any:
    return row.get(_list_name(row))


def _list_name(row: Row) -> str:
    return next((name for name in _LISTS if name in row), _LISTS[0])


def _document(row: Row) -> Row:
    text, name = row["text"], _list_name(row)
    spans = [one if isinstance(one, dict) else dict(zip(_SPAN, one, strict=True)) for one in row[name]]
    claims = [(offset(one["start_offset"]), offset(one["end_offset"]), one.get("text")) for one in spans]
    entities = [
        without(one, *_SPAN, "id", "text") | entity_at(text, start, end, one["label"])
        for one, (start, end) in zip(spans, placed(text, claims, _countings(text, claims)), strict=True)
    ]
    numbers: dict[object, int] = {}
    for number, one in enumerate(spans):
        if numbers.setdefault(one.get("id", object()), number) != number:
            raise InputError(f"two entities have the id {quote(one['id'])}")
    relations = [
        without(one, "id", "from_id", "to_id", "type")
        | ends(numbers, one["from_id"], one["to_id"])
        | {"label": one["type"]}
        for one in row.get("relations") or []
    ]
    others = without(row, name, "relations", *([] if row.get("Comments") else ["Comments"]))
    return others | {"entities": entities, "relations": relations}


def _countings(text: Any, claims: Sequence[Claim]) -> list[Sequence[int]]:
    """Its editor counts UTF-16 units or, if so set, whole letters. Scripts count characters.

    An export has no entity's words to settle which, so the way that puts most offsets on the edge of a word is first.
    """
    if not isinstance(text, str) or (text.isascii() and "\r" not in text):
        return []
    letters = [*(letter.start() for letter in regex.finditer(r"\X", text)), len(text)]
    starts, stops = ({word.span()[side] for word in regex.finditer(r"\w+|(?=\S)\X", text)} for side in (0, 1))

    def fit(indices: Sequence[int]) -> int:
        spans = (
            (indices[start], indices[end])
            for start, end, _ in claims
            if start in range(len(indices)) and end in range(len(indices))
        )
        return sum((start in starts) + (end in stops) for start, end in spans)

    return sorted([from_utf16(text), range(len(text) + 1), letters], key=fit, reverse=True)


def _row(document: Row, ids: Iterator[int]) -> Row:
    text, entities = document["text"], list[Row]()
    offsets = to_utf16(text)
    for entity in document.get("entities", []):
        start, end = cover(text, entity)
        span = {"id": next(ids), "label": entity["type"], "start_offset": offsets[start], "end_offset": offsets[end]}
        entities.append(with_columns(span | {"text": text[start:end]}, details(entity)))
    relations = []
    for one in document.get("relations", []):
        names = {"id": next(ids), "from_id": entities[one["subject"]]["id"], "to_id": entities[one["object"]]["id"]}
        relations.append(with_columns(names | {"type": one["label"]}, details(one)))
    row = {"id": as_number(document["id"]), "text": text}
    row |= {"entities": entities, "relations": relations} if "entities" in document else {}
    return with_columns(row, travelling_columns(document))
