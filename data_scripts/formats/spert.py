"""SpERT's JSON, in which CoNLL04, SciERC and ADE are shared. Token ends are exclusive."""

from collections.abc import Iterable
from typing import IO

from ..output import write_json_list
from ..schema import Row, travelling_columns, with_columns
from . import Items, Source, numbered
from .items import as_number, details, entity_at, is_document, trimmed_cover, without
from .losses import Part
from .tokens import Tokenized, Tokens


class Spert(Tokenized):
    name = "spert"
    holds = ("documents",)
    loses = (Part.GAPS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        return {"tokens", "entities"} <= source.first_object.keys() and not is_document(source.first_object)

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), _document, "orig_id")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(map(_row, rows), file)


def _document(row: Row) -> Row:
    tokens = Tokens.joined(row["tokens"])
    entities = [
        without(one, "start", "end", "text")
        | entity_at(tokens.text, *tokens.span(one["start"], one["end"]), one["type"])
        for one in row["entities"]
    ]
    relations = [
        without(one, "head", "tail", "type") | {"subject": one["head"], "object": one["tail"], "label": one["type"]}
        for one in row.get("relations") or []
    ]
    name = "orig_id" if "orig_id" in row else "id"
    document = {"id": row.get(name), "text": tokens.text, "entities": entities, "relations": relations}
    return with_columns(document, without(row, name, "tokens", "entities", "relations"))


def _row(document: Row) -> Row:
    tokens, entities = Tokens.of(document), []
    for entity in document["entities"]:
        start, end = tokens.numbers(trimmed_cover(tokens.text, entity))
        entities.append(with_columns({"type": entity["type"], "start": start, "end": end}, details(entity)))
    relations, respaced = [], Tokens.joined(tokens.words)
    for one in document["relations"]:
        own = details(one)
        if "evidence" in own:
            words = map(tokens.numbers, own["evidence"])
            own["evidence"] = [respaced.span(min(first, after - 1), after) for first, after in words]
        relations.append(with_columns({"type": one["label"], "head": one["subject"], "tail": one["object"]}, own))
    row = {"tokens": tokens.words, "entities": entities, "relations": relations, "orig_id": as_number(document["id"])}
    return with_columns(row, travelling_columns(document))
