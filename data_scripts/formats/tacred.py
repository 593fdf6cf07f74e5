"""TACRED's JSON. Token ends are inclusive."""

from collections.abc import Iterable
from typing import IO

from ..output import write_json_list
from ..schema import Row, with_columns
from . import Items, Source, numbered
from .items import covers, mention_at, record_columns
from .losses import Part
from .tokens import Tokenized, Tokens

_ROLES = {"subj": "subject_entity", "obj": "object_entity"}


class Tacred(Tokenized):
    name = "tacred"
    holds = ("records",)
    loses = (Part.FIELDS,)

    def detect(self, source: Source) -> bool:
        row = source.first_object
        return {"subj_start", "obj_start"} <= row.keys() and not row.keys().isdisjoint({"token", "tokens"})

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), _record, "id")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(map(_row, rows), file)


def _record(row: Row) -> Row:
    row = dict(row)
    tokens = Tokens.joined(row.pop("tokens" if "tokens" in row else "token"))
    for key, role in _ROLES.items():
        span = tokens.span(row.pop(f"{key}_start"), row.pop(f"{key}_end"), inclusive=True)
        row[role] = mention_at(tokens.text, *span) | {
            name: row.pop(f"{key}_{name}", None) for name in ("type", "concept")
        }
    return with_columns({"sentence": tokens.text}, row)


def _row(record: Row) -> Row:
    tokens = Tokens.of(record)
    row = {"id": record["guid"], "relation": record["label"], "token": tokens.words}
    for (key, role), span in zip(_ROLES.items(), covers(record)[1], strict=True):
        first, after = tokens.numbers(span)
        row |= {f"{key}_start": first, f"{key}_end": after - 1, f"{key}_type": record[role]["type"]}
        row |= {f"{key}_concept": record[role]["concept"]} if "concept" in record[role] else {}
    return with_columns(row, record_columns(record))
