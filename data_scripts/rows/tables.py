"""Rows made flat for a table. Each such table can be read again."""

import json
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from modeling_klue_re.text_sentences import split_document

from ..errors import InputError
from ..labels import LABEL_ORDERS
from ..schema import Document, Kind, Relation, Row, own_columns

_ROLES = ("subject", "object")
_OWN_HEADERS = [
    ("id", "pred_label"),
    ("guid", "pred_label"),
    ("guid", "label", "subject"),
    ("document", "subject", "label"),
]


def is_own_header(header: tuple[Any, ...]) -> bool:
    return any(header[: len(own)] == own for own in _OWN_HEADERS)


def table_rows(rows: Iterable[Row], kind: Kind, label_order: Sequence[str] | None) -> Iterator[Row]:
    """A row for each record, prediction or text, and for each relation of a document."""
    if kind == "documents":
        rows = (triple for document in rows for triple in _triples(document))
    elif kind == "predictions":
        rows = (_answer(row, label_order) for row in rows)
    elif kind == "records":
        rows = map(_flat_record, rows)
    for row in rows:
        yield {
            name: json.dumps(one, ensure_ascii=False) if isinstance(one, list | dict) else one
            for name, one in row.items()
        }


def _with_others(row: Row, others: Row) -> Row:
    return row | {f"{name}.1" if name in row else name: value for name, value in others.items()}


def _flat_record(record: Row) -> Row:
    rest = dict(record)
    entities = {role: dict(rest.pop(f"{role}_entity")) for role in _ROLES}
    row = {name: rest.pop(name) for name in ("guid", "label")} | {
        role: one.pop("word") for role, one in entities.items()
    }
    row |= {f"{role}_{key}": value for role, entity in entities.items() for key, value in entity.items()}
    return _with_others(row, rest)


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
        row |= {"sentence": rest.pop("sentence", None)} | {
            role: rest.pop(f"{role}_entity").get("word") for role in _ROLES
        }
    return _with_others(row, rest)


def _triples(document: Any) -> Iterator[Row]:
    """With the sentences that hold both entities, so that each row is also a record."""
    text, relations = document["text"], document.get("relations", [])
    sentences = split_document({"text": text}) if relations else []
    others = own_columns(document, Document) | {key: True for key in ["given_entities"] if document.get(key)}
    for relation in relations:
        ends = {role: document["entities"][relation[role]] for role in _ROLES}
        row = {"document": document["id"], "subject": ends["subject"]["text"], "label": relation["label"]}
        row |= {
            "object": ends["object"]["text"],
            "score": relation.get("score"),
            "assertion": relation.get("assertion"),
        }
        for role, entity in ends.items():
            row[f"{role}_type"] = entity["type"]
            row[f"{role}_spans"] = ";".join(f"{start} {end}" for start, end in entity["spans"])
            row |= {f"{role}_attributes": " ".join(entity["attributes"]), f"{role}_score": entity.get("score")}
            row |= {f"{role}_concept": entity["concept"]} if "concept" in entity else {}
        covers = {role: (entity["spans"][0][0], entity["spans"][-1][1]) for role, entity in ends.items()}
        start, *_, end = sorted(covers["subject"] + covers["object"])
        first, last = (sentences[max(bisect(sentences, at, key=attrgetter("start")) - 1, 0)] for at in (start, end - 1))
        start, end = min(start, first.start), max(end, last.start + len(last.text))
        row["sentence"] = text[start:end]
        for role, (opens, closes) in covers.items():
            row[f"{role}_entity"] = {
                "word": text[opens:closes],
                "start_idx": opens - start,
                "end_idx": closes - start - 1,
            }
        yield _with_others(_with_others(row, own_columns(relation, Relation)), others)
