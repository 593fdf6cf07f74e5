"""A row of JSON or of a table as a checked document."""

import json
from collections.abc import Mapping
from typing import Any

from .brat_reading import Line
from .cells import as_name, check_unicode
from .documents import Document, DocumentEntity, Relation, make_entity
from .errors import InputError, quote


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
    def fits(spans: Any) -> bool:
        return isinstance(spans, list) and len(spans) > 0 and all(map(is_span, spans))

    def is_span(span: Any) -> bool:
        is_pair = isinstance(span, list) and [type(offset) for offset in span] == [int, int]
        return is_pair and 0 <= span[0] < span[1] <= len(text) and not text[span[0] : span[1]].isspace()

    if not (isinstance(given, dict) and as_name(given.get("type")) and fits(given.get("spans"))):
        raise InputError(f"an entity needs a type, and spans in the text as [[start, end]]: {quote(given)}")
    entity = make_entity(text, as_name(given["type"]) or "", given["spans"])
    if given.get("text") and str(given["text"]).split() != entity["text"].split():
        raise InputError(f"the entity {quote(given['text'])} has spans that hold {quote(entity['text'])}")
    entity["attributes"] = [name for name in map(as_name, _items(given.get("attributes"), "attributes")) if name]
    if fits(given.get("fragments")):
        entity["fragments"] = given["fragments"]
    if ids := _items(given.get("attribute_ids"), "attribute_ids"):
        entity["attribute_ids"] = list(map(str, ids))
    return _with_score_and_id(entity, given)


def _relation(given: Any, entities: int) -> Relation:
    ends = [given.get(role) for role in ("subject", "object")] if isinstance(given, dict) else [None]
    if not (all(type(end) is int and 0 <= end < entities for end in ends) and as_name(given.get("label"))):
        raise InputError(f"a relation needs a label, and a subject and object that index the entities: {quote(given)}")
    relation: Relation = {
        "subject": given["subject"],
        "object": given["object"],
        "label": as_name(given["label"]) or "",
    }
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
