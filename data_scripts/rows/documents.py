"""A row as a checked document."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from modeling_klue_re.schema import checked_entity

from ..errors import InputError, quote
from ..formats.brat.lines import Line
from ..schema import DocumentEntity, Relation, Row, make_entity, own_columns
from .cells import as_assertion, as_integer, as_name, check_unicode, is_true

_KINDS = {"E": "events", "N": None, "#": "notes"}


def checked_document(row: Mapping[str, Any], name: str, *, trust_annotations: bool = False) -> Row:
    text = "" if row["sentence"] is None else row["sentence"]
    if isinstance(text, list | dict | bytes):
        raise InputError(f"the text is a {type(text).__name__} value")
    document: Row = {"id": name, "text": check_unicode(str(text))}
    if row.get("entities") is None:
        return document
    entities, relations, others = (_items(row.get(key), key) for key in ("entities", "relations", "other_lines"))
    if not trust_annotations:
        entities = [_entity(document["text"], entity) for entity in entities]
        relations = [_relation(relation, len(entities)) for relation in relations]
    document |= {"entities": entities, "relations": relations}
    if is_true(row.get("given_entities")):
        document["given_entities"] = True
    if not all(isinstance(line, str) and line.strip() and not {"\r", "\n"} & set(line) for line in others):
        raise InputError("other_lines must be lines of a brat file")
    if others:
        document["other_lines"] = [Line.parse(0, line).text for line in others]
    return document


def unusable_lines(document: Row) -> Counter[str]:
    """The brat annotations that are only kept, counted by their kind."""
    kinds = (_KINDS.get(line.lstrip()[0], "on events or relations") for line in document.get("other_lines", []))
    return Counter(filter(None, kinds))


def _items(value: object, name: str) -> list[Any]:
    """A list, which a table's cell holds as JSON."""
    try:
        value = json.loads(value) if isinstance(value, str) and value else value or []
    except (ValueError, RecursionError):
        raise InputError(f"{name} is {quote(value)}, which is not JSON") from None
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list")
    return value


def _entity(text: str, given: Any) -> Row:
    if isinstance(given, dict):
        given = given | {"type": as_name(given.get("type")), "spans": _spans(given.get("spans"))}
    checked_entity(text, given)
    entity: Row = {**make_entity(text, given["type"], given["spans"])}
    entity["attributes"] = [name for name in map(as_name, _items(given.get("attributes"), "attributes")) if name]
    if fragments := given.get("fragments"):
        entity["fragments"] = _spans(fragments)
        checked_entity(text, {"type": entity["type"], "spans": entity["fragments"]})
    if ids := _items(given.get("attribute_ids"), "attribute_ids"):
        entity["attribute_ids"] = list(map(str, ids))
    if concept := as_name(given.get("concept")):
        entity["concept"] = concept
    return entity | _details(given, DocumentEntity)


def _spans(given: Any) -> Any:
    try:
        return [[as_integer(start), as_integer(end)] for start, end in given]
    except (TypeError, ValueError):
        return given


def _relation(given: Any, entities: int) -> Row:
    given = given if isinstance(given, dict) else {}
    relation: Row = {role: as_integer(given.get(role)) for role in ("subject", "object")}
    relation["label"] = as_name(given.get("label"))
    if "assertion" in given:
        relation["assertion"] = as_assertion(given["assertion"])
    if not (relation["label"] and relation["subject"] in range(entities) and relation["object"] in range(entities)):
        raise InputError(f"a relation needs a label, and a subject and object that index the entities: {quote(given)}")
    if is_true(given.get("symmetric")):
        relation["symmetric"] = True
    if len(roles := _items(given.get("roles"), "roles")) == 2:
        relation["roles"] = list(map(str, roles))
    return relation | _details(given, Relation)


def _details(given: Mapping[str, Any], shape: type) -> Row:
    details: Row = {"score": given["score"]} if isinstance(given.get("score"), int | float) else {}
    if name := as_name(given.get("id")):
        details["id"] = name
    return details | {name: value for name, value in own_columns(given, shape).items() if value is not None}
