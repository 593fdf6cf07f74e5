"""Records and documents as HTML. A sentence is laid out on a CSS grid, so that it fits any font."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from data_scripts import Record
from data_scripts.errors import as_input_error
from data_scripts.metrics.alignment import TextLine, lines_of
from modeling_klue_re.text_sentences import split_document

from .page import render

_ROLES = ("subject", "object")
_LABELS_SHOWN = 5


def draw_record(row: Any) -> Markup:
    """A record or a prediction, with its likeliest labels if it has their probabilities."""
    probs = row["probs"] if isinstance(row.get("probs"), dict) else {}
    sentence = highlight_pair(row) if "subject_entity" in row else row.get("guid", "")
    return render("record.html", row=row, sentence=sentence, best=Counter(probs).most_common(_LABELS_SHOWN))


def draw_document(document: Any, starts: Sequence[int] = (), most: int | None = None) -> Markup:
    """The first `most` sentences, and below them their triples, which include those that reach into another one."""
    lines = lines_of(document, starts or sentence_starts(document))
    relations = [relation for line in lines[:most] for relation in line.relations]
    drawings, entities = list(map(draw_line, lines[:most])), document.get("entities")
    return render("document.html", drawings=drawings, total=len(lines), entities=entities, relations=relations)


def sentence_starts(document: Any) -> list[int]:
    with as_input_error(document.get("id")):
        return [sentence.start for sentence in split_document(document)]


def highlight_pair(record: Record) -> Markup:
    spans = {
        role: range(entity["start_idx"], entity["end_idx"] + 1)
        for role, entity in zip(_ROLES, (record["subject_entity"], record["object_entity"]), strict=True)
    }
    cuts = sorted({0, len(record["sentence"]), *(end for span in spans.values() for end in (span.start, span.stop))})
    pieces = [
        (record["sentence"][start:end], [role for role, span in spans.items() if start in span])
        for start, end in pairwise(cuts)
    ]
    return render("pair.html", pieces=pieces)


def draw_line(line: TextLine, wrong_entities: Collection[int] = (), wrong_relations: Collection[int] = ()) -> Markup:
    """Entities are wrong by their index in the document, and relations by theirs in the line."""
    spans = {
        number: [[min(max(offset - line.start, 0), len(line.text)) for offset in span] for span in entity["spans"]]
        for number, entity in line.entities.items()
    }
    cuts = sorted({0, len(line.text), *(offset for own in spans.values() for span in own for offset in span)})
    # Each piece of text takes two columns, so that a grid line runs through its middle.
    edge = {offset: 2 * index + 1 for index, offset in enumerate(cuts)}
    columns = {number: [(edge[start], edge[end]) for start, end in own] for number, own in spans.items()}
    sharers = Counter(part for own in columns.values() for part in own)
    middles = {number: sum(min(own, key=sharers.__getitem__)) // 2 for number, own in columns.items()}

    bars = [
        {
            "left": own[0][0],
            "right": own[-1][1],
            "parts": own,
            "wrong": number in wrong_entities,
            **line.entities[number],
        }
        for number, own in columns.items()
    ]
    arcs = []
    for index, relation in enumerate(line.relations):
        if relation["object"] in middles:
            start, end = middles[relation["subject"]], middles[relation["object"]]
            heading = "" if relation.get("symmetric") else "rightward" if start < end else "leftward"
            place = {"left": min(start, end), "right": max(start, end) + (start == end), "heading": heading}
            arcs.append({**place, "wrong": index in wrong_relations, **relation})
    pieces = [re.sub(r"\s+", " ", line.text[start:end]) for start, end in pairwise(cuts)]
    return render("line.html", pieces=pieces, bars=_stacked(bars), arcs=_stacked(arcs))


def _stacked(items: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each gets the level just past those of the narrower ones that it overlaps."""
    placed: list[dict[str, Any]] = []
    for item in sorted(items, key=lambda item: item["right"] - item["left"]):
        below = (other["level"] for other in placed if other["left"] < item["right"] and item["left"] < other["right"])
        placed.append({**item, "level": max(below, default=0) + 1})
    return placed
