"""doccano's JSON Lines, for its projects of sequence labelling, with or without relations."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import IO, Any

import regex

from ..errors import InputError, quote
from ..output import json_line
from ..schema import Row, travelling_columns, with_columns
from . import Format, Items, Source, numbered
from .items import as_number, details, ends, entity_at, trimmed_cover, without
from .losses import Part
from .offsets import Claim, from_utf16, offset, placed, to_utf16

_LISTS = ("entities", "label", "labels", "annotations")
_SPAN = ("start_offset", "end_offset", "label")
# Its editor counts UTF-16 units or, if so set, whole letters. Scripts count characters.
_COUNTINGS: dict[str, Callable[[str], Sequence[int]]] = {
    "units": from_utf16,
    "characters": lambda text: range(len(text) + 1),
    "letters": lambda text: [*(letter.start() for letter in regex.finditer(r"\X", text)), len(text)],
}


class Doccano(Format):
    name = "doccano"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        """A row without entities looks like one of our own, so the first that has some decides."""
        if not isinstance(_spans(source.first_object), list) or source.first_object.keys().isdisjoint({"text", "data"}):
            return False
        span = next((spans[0] for spans in map(_spans, source.look_ahead()) if spans and isinstance(spans, list)), None)
        return "start_offset" in span if isinstance(span, dict) else isinstance(span, list) and len(span) == 3

    def read(self, source: Source) -> Items:
        fits = Counter(dict.fromkeys(_COUNTINGS, 0))
        for _, own in numbered(source.look_ahead(), _fits):
            fits.update(own if isinstance(own, dict) else {})
        order = [name for name, _ in fits.most_common()]
        return numbered(source.objects(), lambda row: _document(row, order, source.notes), "id")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        ids = count(1)
        file.writelines(json_line(_row(document, ids)) for document in rows)


def _spans(row: Row) -> Any:
    return row.get(_list_name(row))


def _list_name(row: Row) -> str:
    return next((name for name in _LISTS if name in row), _LISTS[0])


def _text(row: Row) -> Any:
    return row.get("text", row.get("data"))


def _claims(row: Row) -> tuple[list[Row], list[Claim]]:
    spans = [one if isinstance(one, dict) else dict(zip(_SPAN, one, strict=True)) for one in row[_list_name(row)]]
    return spans, [(offset(one["start_offset"]), offset(one["end_offset"]), one.get("text")) for one in spans]


def _document(row: Row, order: Sequence[str], notes: Counter[str]) -> Row:
    """It counts as the first of `order`, unless it has its entities' words and those say otherwise."""
    text, name, (spans, claims) = _text(row), _list_name(row), _claims(row)
    ways = (_COUNTINGS[way](text) for way in (order if any(words for *_, words in claims) else order[:1]))
    notes.update("entities whose type is only the label's number" for one in spans if isinstance(one["label"], int))
    entities = [
        without(one, *_SPAN, "id", "text") | entity_at(text, start, end, one["label"])
        for one, (start, end) in zip(spans, placed(text, claims, ways), strict=True)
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
    others = without(
        row, name, "relations", "text" if "text" in row else "data", *([] if row.get("Comments") else ["Comments"])
    )
    return others | {"text": text, "entities": entities, "relations": relations}


def _fits(row: Row) -> dict[str, int]:
    """How many offsets each way of counting puts on the edge of a word, since an export has no entity's words."""
    text, claims = _text(row), _claims(row)[1]
    if text.isascii() and "\r" not in text:
        return {}
    starts, stops = ({word.span()[side] for word in regex.finditer(r"\w+|(?=\S)\X", text)} for side in (0, 1))

    def fit(indices: Sequence[int]) -> int:
        spans = (
            (indices[start], indices[end])
            for start, end, _ in claims
            if start in range(len(indices)) and end in range(len(indices))
        )
        return sum((start in starts) + (end in stops) for start, end in spans)

    return {name: fit(counting(text)) for name, counting in _COUNTINGS.items()}


def _row(document: Row, ids: Iterator[int]) -> Row:
    text, entities = document["text"], list[Row]()
    offsets = to_utf16(text)
    for entity in document.get("entities", []):
        start, end = trimmed_cover(text, entity)
        span = {"id": next(ids), "label": entity["type"], "start_offset": offsets[start], "end_offset": offsets[end]}
        entities.append(with_columns(span | {"text": text[start:end]}, details(entity)))
    relations = []
    for one in document.get("relations", []):
        names = {"id": next(ids), "from_id": entities[one["subject"]]["id"], "to_id": entities[one["object"]]["id"]}
        relations.append(with_columns(names | {"type": one["label"]}, details(one)))
    row = {"id": as_number(document["id"]), "text": text}
    row |= {"entities": entities, "relations": relations} if "entities" in document else {}
    return with_columns(row, travelling_columns(document))
