"""Rows made flat for a table. Each such table can be read again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..errors import InputError
from ..labels import LABEL_ORDERS
from ..schema import Kind, Relation, Row, own_columns, travelling_columns, with_columns
from .evidence import Sentences

_ROLES = ("subject", "object")
_DETAILS = ("type", "spans", "attributes", "score")
_TRIPLE = ("document", "subject", "label", "object", "score", "assertion")
TRIPLE_COLUMNS = (*_TRIPLE, *(f"{role}_{detail}" for role in _ROLES for detail in _DETAILS))
_OWN_HEADERS = [("id", "pred_label"), ("guid", "pred_label"), ("id", "text"), ("guid", "label", "subject"), _TRIPLE[:3]]


def is_own_header(header: tuple[Any, ...]) -> bool:
    return any(header[: len(own)] == own for own in _OWN_HEADERS)


def table_rows(rows: Iterable[Row], kind: Kind, label_order: Sequence[str] | None) -> Iterator[Row]:
    """A row for each record, prediction or text, and for each relation of a document."""
    if kind == "documents":
        yield dict.fromkeys(TRIPLE_COLUMNS)  # a header, even if no relation follows
        rows = (triple for document in rows for triple in triples(document))
    elif kind == "predictions":
        rows = (_answer(row, label_order) for row in rows)
    elif kind == "records":
        rows = map(flat_record, rows)
    for row in rows:
        yield {name: _cell(value) for name, value in row.items()}


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def flat_record(record: Row) -> Row:
    rest = dict(record)
    entities = {role: dict(rest.pop(f"{role}_entity")) for role in _ROLES}
    row = {name: rest.pop(name) for name in ("guid", "label")}
    row |= {role: entity.pop("word") for role, entity in entities.items()}
    row |= {f"{role}_{key}": value for role, entity in entities.items() for key, value in entity.items()}
    return with_columns(row, rest)


def _answer(prediction: Row, order: Sequence[str] | None) -> Row:
    """The competition's columns. KLUE's labels default to its order, since the format is its own."""
    rest = {name: value for name, value in prediction.items() if name != "score" or "probs" not in prediction}
    row = {"guid" if "id" in rest else "id": rest.pop("guid"), "pred_label": rest.pop("label")}
    if isinstance(probs := rest.pop("probs", None), dict):
        order = order or (LABEL_ORDERS["boostcamp"] if probs.keys() == set(LABEL_ORDERS["boostcamp"]) else list(probs))
        if missing := probs.keys() - order:
            raise InputError(f"--label_order lacks the model's label {min(missing)!r}")
        probs = [probs.get(label, 0.0) for label in order]
    row |= {"probs": probs} if probs else {}
    if all(isinstance(rest.get(f"{role}_entity"), dict) for role in _ROLES):
        row["sentence"] = rest.pop("sentence", None)
        row |= {role: rest.pop(f"{role}_entity").get("word") for role in _ROLES}
    return with_columns(row, rest)


def triples(document: Row) -> Iterator[Row]:
    relations, others = document.get("relations", []), travelling_columns(document)
    sentences = Sentences(document["text"])
    for relation in relations:
        ends = {role: document["entities"][relation[role]] for role in _ROLES}
        row = {"document": document["id"], **{name: relation.get(name) for name in ("label", "score", "assertion")}}
        for role, entity in ends.items():
            row |= {role: entity["text"], f"{role}_type": entity["type"], f"{role}_score": entity.get("score")}
            row[f"{role}_spans"] = _spans_cell(entity["spans"])
            row[f"{role}_attributes"] = " ".join(entity.get("attributes", ()))
            row |= {f"{role}_concept": entity["concept"]} if "concept" in entity else {}
        row |= {"symmetric": True} if relation.get("symmetric") else {}
        quote = sentences.quote(ends["subject"], ends["object"], evidence := relation.get("evidence"))
        row |= quote.record(*ends.values())
        row |= {"evidence": _spans_cell(evidence), "sentence_spans": _spans_cell(quote.spans)} if evidence else {}
        yield with_columns(with_columns(row, own_columns(relation, Relation)), others)


def _spans_cell(spans: Iterable[Sequence[int]]) -> str:
    """As brat spells them."""
    return ";".join(f"{start} {end}" for start, end in spans)
