"""Entities and relations on their way between a document and another tool's file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from modeling_klue_re.schema import Span, trimmed

from ..errors import InputError, quote
from ..rows.evidence import cover
from ..schema import UNTYPED, Row

UNLABELLED = "related"
NOT_IN_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_WRITTEN_APART = {"text", "type", "spans", "subject", "object", "label"}
_BRATS_OWN = {"id", "attribute_ids", "fragments", "roles"}


def is_record(row: Row) -> bool:
    """Of a checked row."""
    return "guid" in row and "subject_entity" in row


def is_document(row: Row) -> bool:
    """Whether a row with `entities` is in our own shape, whatever other columns it has."""
    return "text" in row and not any(isinstance(one, dict) and "spans" not in one for one in row["entities"] or [])


def mention_at(text: str, start: int, end: int) -> Row:
    """As a record has it."""
    [[start, end]] = entity_at(text, start, end, None)["spans"]
    return {"word": text[start:end], "start": start, "end": end}


def entity_at(text: str, start: int, end: int, entity_type: str | None) -> Row:
    """Without the space that a mouse catches at its edges."""
    if (span := trimmed(text, start, end))[0] == span[1]:
        raise InputError(f"the entity at {start} to {end} is only space")
    return {"type": UNTYPED if entity_type in (None, "") else entity_type, "spans": [list(span)]}


def trimmed_cover(text: str, entity: Row) -> Span:
    return trimmed(text, *cover(entity))


def covers(row: Row) -> tuple[str, list[Span]]:
    """The text of a record or a document, and the place of each entity."""
    if is_record(row):
        text, entities = row["sentence"], (row["subject_entity"], row["object_entity"])
        return text, [trimmed(text, one["start_idx"], one["end_idx"] + 1) for one in entities]
    return row["text"], [trimmed_cover(row["text"], entity) for entity in row.get("entities", [])]


def record_columns(record: Row) -> Row:
    """All but its id, sentence, entities and label."""
    apart = "guid", "sentence", "subject_entity", "object_entity", "label"
    return without(record, *apart, *([] if record["source"] else ["source"]))


def details(item: Row) -> Row:
    """An entity's concept, a relation's assertion and so on. A JSON format holds them as keys that its tool ignores."""
    return {
        name: value for name, value in without(item, *_WRITTEN_APART, *_BRATS_OWN).items() if value not in (None, [])
    }


def without(row: Mapping[str, Any], *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in names}


def ends(numbers: Mapping[Any, int], subject: object, object_: object) -> Row:
    """A relation's subject and object, from what the file calls those entities."""
    for name in subject, object_:
        if name not in numbers:
            raise InputError(f"a relation points to {quote(name)}, which is no entity")
    return {"subject": numbers[subject], "object": numbers[object_]}


def with_score(fields: Row) -> Row:
    """For a format whose values are all text."""
    with suppress(KeyError, TypeError, ValueError):
        return fields | {"score": float(fields["score"])}
    return fields


def as_number(name: str) -> int | str:
    """An id, for a format whose ids are usually numbers."""
    return int(name) if re.fullmatch("0|[1-9][0-9]{,14}", name) else name


def one_line(text: str) -> str:
    """Of the same length, like `xml_safe`, so that offsets stay true."""
    return re.sub(r"[\t\r\n]", " ", text)


def xml_safe(text: str) -> str:
    return NOT_IN_XML.sub(" ", text)
