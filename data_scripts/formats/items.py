"""Entities and relations on their way between a document and another tool's file."""

from collections.abc import Mapping
from typing import Any

from modeling_klue_re.schema import Span, trimmed

from ..errors import InputError, quote
from ..schema import UNTYPED, Row

UNLABELLED = "related"

_WRITTEN_APART = {"text", "type", "spans", "subject", "object", "label"}
_BRATS_OWN = {"id", "attribute_ids", "fragments", "roles"}


def entity_at(text: str, start: int, end: int, entity_type: str | None) -> Row:
    """Without the space that a mouse catches at its edges."""
    if (span := trimmed(text, start, end))[0] == span[1]:
        raise InputError(f"the entity at {start} to {end} is only space")
    return {"type": UNTYPED if entity_type in (None, "") else entity_type, "spans": [list(span)]}


def cover(text: str, entity: Row) -> Span:
    """From its first letter to its last, across any gaps."""
    return trimmed(text, entity["spans"][0][0], entity["spans"][-1][1])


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
