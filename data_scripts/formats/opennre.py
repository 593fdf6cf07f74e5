"""OpenNRE's rows: a `text` or a list `token`, a head `h`, a tail `t` and a `relation`."""

from collections.abc import Iterable
from typing import IO

from modeling_klue_re.schema import says_no_relation

from ..output import json_line
from ..schema import Row
from . import Format, Items, Source, numbered
from .losses import Part
from .tokens import Tokens

_ROLES = {"h": "subject_entity", "t": "object_entity"}


class OpenNre(Format):
    name = "opennre"
    holds = ("records",)
    loses = (Part.FIELDS,)
    negative_label = "NA"

    def detect(self, source: Source) -> bool:
        return all(isinstance(source.first_object.get(key), dict) for key in _ROLES)

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), _record)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines(json_line(_row(record)) for record in rows)


def _record(row: Row) -> Row:
    row = {"label" if name == "relation" and "label" not in row else name: value for name, value in row.items()}
    tokens = None if row.get("text") else Tokens.joined(row.pop("token"))
    text = row["text"] = tokens.text if tokens else row["text"]
    for key, role in _ROLES.items():
        entity = row.pop(key)
        start, end = entity["pos"]
        word = entity.get("name") or text[start:end]
        if tokens:  # here the name is often in lower case, or the knowledge base's
            start, end = tokens.span(start, end)
            word = text[start:end]
        row[role] = {"word": word, "start": start, "end": end, "type": entity.get("type"), "concept": entity.get("id")}
    return row


def _row(record: Row) -> Row:
    rest = dict(record)
    label = rest.pop("label")
    row = {"text": rest.pop("sentence"), "relation": OpenNre.negative_label if says_no_relation(label or "") else label}
    for key, role in _ROLES.items():
        entity = rest.pop(role)
        details = {"type": entity["type"], "id": entity.get("concept")}
        row[key] = {"name": entity["word"], "pos": [entity["start_idx"], entity["end_idx"] + 1]}
        row[key] |= {name: value for name, value in details.items() if value}
    return rest | row
