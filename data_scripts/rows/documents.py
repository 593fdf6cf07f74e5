"""A row as a checked document."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from modeling_klue_re.schema import checked_entity, trimmed

from ..errors import InputError, quote
from ..formats.brat.lines import Line
from ..schema import DocumentEntity, Relation, Row, is_offsets, make_entity
from .cells import as_assertion, as_integer, as_name, check_unicode, is_true
from .marks import marked_assertion

_KINDS = {"E": "events", "N": None, "#": "notes"}
_ENTITY_FIELDS, _RELATION_FIELDS = frozenset(DocumentEntity.__annotations__), frozenset(Relation.__annotations__)


def checked_document(
    row: Mapping[str, Any], name: str, sentence_starts: object = None, *, trust_annotations: bool = False
) -> Row:
    text = "" if row["sentence"] is None else row["sentence"]
    if isinstance(text, list | dict | bytes):
        raise InputError(f"the text is a {type(text).__name__} value")
    document: Row = {"id": name, "text": check_unicode(str(text))}
    if row.get("entities") is None:
        return document
    entities, relations, others = (_items(row.get(key), key) for key in ("entities", "relations", "other_lines"))
    if not trust_annotations:
        entities = [_entity(document["text"], entity) for entity in entities]
        relations = [
            _relation(one, len(entities)) | _evidence(one.get("evidence"), document["text"], sentence_starts)
            for one in relations
        ]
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
    entity = _placed(text, given)
    if attributes := given.get("attributes"):
        entity["attributes"] = [name for name in map(as_name, _items(attributes, "attributes")) if name]
    if fragments := given.get("fragments"):
        entity["fragments"] = _spans(fragments)
        checked_entity(text, {"type": entity["type"], "spans": entity["fragments"]})
    if "attribute_ids" in given and (ids := _items(given["attribute_ids"], "attribute_ids")):
        entity["attribute_ids"] = list(map(str, ids))
    if "concept" in given and (concept := as_name(given["concept"])):
        entity["concept"] = concept
    return _with_details(entity, given, _ENTITY_FIELDS)


def _placed(text: str, given: Any) -> Any:
    if isinstance(given, dict):
        entity_type, spans = as_name(given.get("type")), given.get("spans")
        match spans:  # nearly every entity, at a fraction of the cost
            case [[start, end]] if type(start) is type(end) is int and 0 <= start < end <= len(text) and entity_type:
                if (words := text[start:end]) == words.strip() == given.get("text", words):
                    return {"text": words, "type": entity_type, "spans": [[start, end]], "attributes": []}
        given = given | {"type": entity_type, "spans": _spans(spans)}
    checked_entity(text, given)
    return make_entity(text, given["type"], given["spans"])


def _spans(given: Any) -> Any:
    try:
        return [[as_integer(start), as_integer(end)] for start, end in given]
    except (TypeError, ValueError):
        return given


def _relation(given: Any, entities: int) -> Row:
    given = given if isinstance(given, dict) else {}
    subject, object_ = as_integer(given.get("subject")), as_integer(given.get("object"))
    relation: Row = {"subject": subject, "object": object_, "label": as_name(given.get("label"))}
    if "assertion" in given:
        relation["assertion"] = as_assertion(given["assertion"])
    if not (relation.get("assertion") or _RELATION_FIELDS.issuperset(given)) and (mark := marked_assertion(given)):
        relation["assertion"] = mark
    if not (relation["label"] and subject in range(entities) and object_ in range(entities)):
        raise InputError(f"a relation needs a label, and a subject and object that index the entities: {quote(given)}")
    if is_true(given.get("symmetric")):
        relation["symmetric"] = True
    if "roles" in given and len(roles := _items(given["roles"], "roles")) == 2:
        relation["roles"] = list(map(str, roles))
    return _with_details(relation, given, _RELATION_FIELDS)


def _evidence(given: Any, text: str, starts: Any) -> Row:
    """Spans, or DocRED's numbers of the sentences that have those `starts`. Anything else is the user's own field."""
    if given is None:
        return {}
    try:
        items = _items(given, "evidence")
    except InputError:
        return {"evidence.1": given}
    if is_offsets(items) and is_offsets(starts):
        if not all(number in range(len(starts)) for number in items):
            raise InputError(f"a relation's evidence is {quote(given)}, and there are {len(starts)} sentences")
        items = [[*starts[number : number + 2], len(text)][:2] for number in items]
    elif not all(isinstance(one, list | tuple) for one in items):
        return {"evidence.1": given}
    spans = _spans(items)
    if not all(is_offsets(span) and len(span) == 2 and 0 <= span[0] <= span[1] <= len(text) for span in spans):
        raise InputError(f"a relation's evidence must be spans of the text, as [[start, end]]: {quote(given)}")
    spans = [[start, end] for start, end in dict.fromkeys(trimmed(text, *span) for span in spans) if start < end]
    return {"evidence": spans} if spans else {}


def _with_details(item: Row, given: Mapping[str, Any], fields: frozenset[str]) -> Row:
    """Its score, its id, and the user's own columns."""
    if isinstance(given.get("score"), (int, float)):
        item["score"] = given["score"]
    if "id" in given and (name := as_name(given["id"])):
        item["id"] = name
    if not fields.issuperset(given):
        item |= {name: value for name, value in given.items() if name not in fields and value is not None}
    return item
