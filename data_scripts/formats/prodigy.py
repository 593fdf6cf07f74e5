"""Prodigy's JSON Lines, as its `rel.manual` and `ner.manual` recipes take and save them."""

from collections.abc import Iterable
from typing import IO

from modeling_klue_re.text_cuts import find_words

from ..output import json_line
from ..schema import Row, travelling_columns, with_columns
from . import Format, Items, Source, numbered
from .items import details, entity_at, trimmed_cover, without
from .losses import Part
from .offsets import placed
from .tokens import Tokens

_PLACE = ("start", "end", "token_start", "token_end", "label", "text")
_ENDS = ("head_span", "child_span")
_ITS_OWN = ("tokens", "spans", "relations", "answer", "_input_hash", "_task_hash", "_view_id", "_is_binary")


class Prodigy(Format):
    name = "prodigy"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        row = source.first_object
        is_task = "_input_hash" in row or isinstance(row.get("spans"), list)
        return is_task and "text" in row and "entities" not in row

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), lambda task: _document(task, source), "id")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines(json_line(_task(document)) for document in rows)


def _document(task: Row, source: Source) -> Row | None:
    """A task without an answer is yet to be imported."""
    if task.get("answer") not in (None, "accept"):
        source.notes["tasks left out, since their answer is not accept"] += 1
        return None
    text, spans, relations = task["text"], list(task.get("spans") or []), []
    for relation in task.get("relations") or []:
        subject, object_ = (_number(relation[end], spans) for end in _ENDS)
        relations.append(without(relation, "head", "child", "color", *_ENDS) | {"subject": subject, "object": object_})
    places = placed(text, [(one["start"], one["end"], one.get("text")) for one in spans])
    entities = [
        without(one, *_PLACE, "input_hash") | entity_at(text, start, end, one.get("label"))
        for one, (start, end) in zip(spans, places, strict=True)
    ]
    return without(task, *_ITS_OWN) | {"entities": entities, "relations": relations}


def _number(end: Row, spans: list[Row]) -> int:
    """Of the span at a relation's end. That may be a bare token, which is then added."""
    there = [at for at, span in enumerate(spans) if (span["start"], span["end"]) == (end["start"], end["end"])]
    if not there:
        spans.append(end)
        return len(spans) - 1
    return max(there, key=lambda at: (spans[at] == end, spans[at].get("label") == end.get("label")))


def _task(document: Row) -> Row:
    text = document["text"]
    task = {"id": document["id"], "text": text}
    if "entities" in document:
        tokens = Tokens.of(document, find_words(text))
        task["tokens"] = [
            {"text": text[start:end], "start": start, "end": end, "id": number, "ws": text[end : end + 1].isspace()}
            for number, (start, end) in enumerate(tokens.spans)
        ]
        task["spans"], task["relations"] = [], []
        for entity in document["entities"]:
            first, after = tokens.numbers(span := trimmed_cover(text, entity))
            place = *span, first, after - 1, entity["type"], text[slice(*span)]
            task["spans"].append(with_columns(dict(zip(_PLACE, place, strict=True)), details(entity)))
        for one in document["relations"]:
            head, child = task["spans"][one["subject"]], task["spans"][one["object"]]
            arrow = {"head": head["token_end"], "child": child["token_end"], "head_span": head, "child_span": child}
            task["relations"].append(with_columns(arrow | {"label": one["label"]}, details(one)))
    return with_columns(task, travelling_columns(document))
