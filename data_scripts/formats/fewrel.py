"""FewRel's JSON: one object, with a list of sentences under each relation."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import IO

from ..output import json_line
from ..schema import Entity, Row, own_columns, with_columns
from . import Items, Source, numbered
from .items import covers, mention_at, record_columns, without
from .tokens import Tokenized, Tokens

_ROLES = {"h": "subject_entity", "t": "object_entity"}


class FewRel(Tokenized):
    name = "fewrel"
    holds = ("records",)

    def detect(self, source: Source) -> bool:
        lists = source.first_object.values()
        if not all(isinstance(rows, list) for rows in lists):
            return False
        return any(isinstance(row, dict) and {"tokens", *_ROLES} <= row.keys() for rows in lists for row in rows[:1])

    def read(self, source: Source) -> Items:
        rows = ((label, row) for whole in source.objects() for label, rows in whole.items() for row in rows)
        return numbered(rows, lambda item: _record(item[0], item[1], source.notes))

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        by_label = defaultdict(list)
        for record in rows:
            by_label[record["label"] or ""].append(_row(record))
        file.write(json_line(by_label))


def _record(label: str, row: Row, notes: Counter[str]) -> Row:
    tokens = Tokens.joined(row["tokens"])
    record: Row = {"sentence": tokens.text, "label": label}
    for key, role in _ROLES.items():
        name, concept, (first, *others), *own = row[key]
        entity = mention_at(tokens.text, *tokens.span(first[0], first[-1], inclusive=True))
        entity |= {} if name == entity["word"].lower() else {"name": name}
        record[role] = entity | {"concept": concept} | dict(*own)
        if others:
            notes["entities with several mentions, read as the first"] += 1
    return with_columns(record, without(row, "tokens", *_ROLES))


def _row(record: Row) -> Row:
    tokens = Tokens.of(record)
    row: Row = {"tokens": tokens.words}
    for (key, role), span in zip(_ROLES.items(), covers(record)[1], strict=True):
        entity, numbers = record[role], range(*tokens.numbers(span))
        name = entity.get("name") or " ".join(tokens.words[number] for number in numbers).lower()
        own = without(own_columns(entity, Entity), "name") | ({"type": entity["type"]} if entity["type"] else {})
        row[key] = [name, entity.get("concept", ""), [list(numbers)], *filter(None, [own])]  # its loader reads three
    return with_columns(row | {"id": record["guid"]}, record_columns(record))
