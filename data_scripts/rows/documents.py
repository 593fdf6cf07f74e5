"""A row of JSON or of a table as a checked document."""

import json
from collections.abc import Mapping
from typing import Any

from ..documents import Document, DocumentEntity, Relation, Spans, make_entity
from ..errors import InputError, quote
from ..formats.brat.parsing import Line
from .cells import as_integer, as_name, check_unicode


def row_as_document(row: Mapping[str, Any], name: str) -> Document:
    text = row["text"] or ""
    if isinstance(text, list | dict | bytes):
        raise InputError(f"the text is a {type(text).__name__} value")
    document: Document = {"id": as_name(row.get("guid")) or name, "text": check_unicode(str(text))}
    if row.get("entities") is None:
        return document
    entities, relations, others = (_items(row.get(key), key) for key in ("entities", "relations", "other_lines"))
    document["entities"] = [_entity(document["text"], entity) for entity in entities]
    document["relations"] = [_relation(relation, len(entities)) for relation in relations]
    if not all(isinstance(line, str) and line.strip() and not {"\r", "\n"} & set(line) for line in others):
        raise InputError("other_lines must be lines of a brat file")
    if others:
        document["other_lines"] = [Line.parse(0, line).text for line in others]
    return document


def _items(value: object, name: str) -> list[Any]:
    """A list, which a table's cell holds as JSON."""
    try:
        value = json.loads(value) if isinstance(value, str) and value else value or []
    except (ValueError, RecursionError):
        raise InputError(f"{name} is {quote(value)}, which is not JSON") from None
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list")
    return value


def _entity(text: str, given: Any) -> DocumentEntity:
    spans = _spans(text, given.get("spans")) if isinstance(given, dict) else None
    if not (spans and (entity_type := as_name(given.get("type")))):
        raise InputError(f"an entity needs a type, and spans in the text as [[start, end]]: {quote(given)}")
    entity = make_entity(text, entity_type, spans)
    if given.get("text") and str(given["text"]).split() != entity["text"].split():
        raise InputError(f"the entity {quote(given['text'])} has spans that hold {quote(entity['text'])}")
    entity["attributes"] = [name for name in map(as_name, _items(given.get("attributes"), "attributes")) if name]
    if fragments := _spans(text, given.get("fragments")):
        entity["fragments"] = fragments
    if ids := _items(given.get("attribute_ids"), "attribute_ids"):
        entity["attribute_ids"] = list(map(str, ids))
    return _with_score_and_id(entity, given)


def _spans(text: str, given: Any) -> Spans | None:
    try:
        spans: Any = [[as_integer(start), as_integer(end)] for start, end in given]
        return spans if all(0 <= start < end <= len(text) and text[start:end].strip() for start, end in spans) else None
    except (TypeError, ValueError):
        return None


def _relation(given: Any, entities: int) -> Relation:
    ends: Any = [as_integer(given.get(role)) for role in ("subject", "object")] if isinstance(given, dict) else [None]
    if not (all(end is not None and 0 <= end < entities for end in ends) and (label := as_name(given.get("label")))):
        raise InputError(f"a relation needs a label, and a subject and object that index the entities: {quote(given)}")
    relation: Relation = {"subject": ends[0], "object": ends[1], "label": label}
    if given.get("symmetric"):
        relation["symmetric"] = True
    if len(roles := _items(given.get("roles"), "roles")) == 2:
        relation["roles"] = list(map(str, roles))
    return _with_score_and_id(relation, given)


def _with_score_and_id(item: Any, given: Mapping[str, Any]) -> Any:
    if isinstance(given.get("score"), int | float):
        item["score"] = given["score"]
    if name := as_name(given.get("id")):
        item["id"] = name
    return item
