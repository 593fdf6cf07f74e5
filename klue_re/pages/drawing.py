"""Records and documents as HTML. A sentence is laid out on a CSS grid, so that it fits any font."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from markupsafe import Markup

from data_scripts.errors import as_input_error
from data_scripts.metrics.alignment import TextLine, lines_of
from data_scripts.rows.evidence import Sentences
from data_scripts.schema import Spans
from modeling_klue_re.text_sentences import split_document

from .page import Figure, Table, assertion_of, render, score_of
from .plots import bar

_ROLES = ("subject", "object")
_LABELS_SHOWN = 5


def draw_record(row: Any) -> Markup:
    """A record or a prediction, with its likeliest labels if it has their probabilities."""
    probs = row["probs"] if isinstance(row.get("probs"), dict) else {}
    sentence = highlight_pair(row) if "subject_entity" in row else row.get("guid", "")
    best = [[label, Figure(f"{share:.3f}"), bar(share)] for label, share in Counter(probs).most_common(_LABELS_SHOWN)]
    return render("record.html", row=row, sentence=sentence, best=Table(["Label", "Score", ""], best))


def draw_document(document: Any, starts: Sequence[int] = (), most: int | None = None, exports: str = "") -> Markup:
    """The triples of the first `most` sentences, with those that reach into another one, and then their drawings."""
    lines, entities, rows = lines_of(document, starts or sentence_starts(document)), document.get("entities"), []
    sentences = Sentences(document["text"])
    for line in lines[:most]:
        for one in line.relations:
            subject, object_ = (entities[end]["text"] for end in (one["subject"], one["object"]))
            quote = support(line, one, sentences)
            rows.append([subject, one["label"], object_, assertion_of(one), score_of(one), quote])
    header = ["Subject", "Relation", "Object", "Assertion", "Score", "Evidence"]
    triples = Table(header, rows) if any(row[-1] for row in rows) else Table(header[:-1], [row[:-1] for row in rows])
    shown = {"triples": triples, "exports": exports, "drawings": list(map(draw_line, lines[:most]))}
    return render("document.html", **shown, total=len(lines), is_annotated=entities is not None)


def support(line: TextLine, relation: Any, sentences: Sentences) -> Markup:
    """The sentences behind a relation, with its ends marked. There are none if the drawing of its `line` shows all."""
    evidence = relation.get("evidence") or []
    is_shown = all(line.start <= start and end <= line.start + len(line.text) for start, end in evidence)
    if is_shown and relation["object"] in line.entities:
        return Markup()
    subject, object_ = (line.document["entities"][relation[role]] for role in _ROLES)
    return highlight_pair(sentences.quote(subject, object_, evidence).record(subject, object_))


def sentence_starts(document: Any) -> list[int]:
    """Related mentions share a drawing. Facts between concepts do not join sentences, or a text would be one line."""

    def is_fact(relation: Any) -> bool:
        return relation.get("evidence") or all("concept" in document["entities"][relation[role]] for role in _ROLES)

    relations = [one for one in document.get("relations") or [] if not is_fact(one)]
    with as_input_error(document.get("id")):
        return [sentence.start for sentence in split_document({**document, "relations": relations})]


def highlight_pair(record: Mapping[str, Any]) -> Markup:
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
    homes = _homes(spans, cuts)
    drawn = {index: one for index, one in enumerate(line.relations) if one["object"] in homes}
    legs = _legs({index: (homes[one["subject"]], homes[one["object"]]) for index, one in drawn.items()})
    # The legs part a piece of text into columns, so that each stands on a grid line of its own.
    edges = list(accumulate((len(legs[start]) + 1 for start in cuts[:-1]), initial=1))
    edge = dict(zip(cuts, edges, strict=True))
    foot = {leg: edge[start] + slot for start, own in legs.items() for slot, leg in enumerate(own, 1)}

    bars, arcs = [], []
    for number, own in spans.items():
        parts = [(edge[start], edge[end]) for start, end in own]
        place = {"left": parts[0][0], "right": parts[-1][1], "parts": parts}
        bars.append({**line.entities[number], **place, "wrong": number in wrong_entities})
    for index, relation in drawn.items():
        start, end = foot[index, "subject"], foot[index, "object"]
        heading = "" if relation.get("symmetric") else "forward" if start < end else "backward"
        place = {"left": min(start, end), "right": max(start, end), "heading": heading}
        arcs.append({**relation, **place, "wrong": index in wrong_relations})
    texts = (re.sub(r"\s+", " ", line.text[start:end]) for start, end in pairwise(cuts))
    pieces = list(zip(texts, pairwise(edges), strict=True))
    return render("line.html", pieces=pieces, bars=_stacked(bars), arcs=_stacked(arcs))


def _homes(spans: Mapping[int, Spans], cuts: Sequence[int]) -> dict[int, int]:
    """Where the piece starts on which an entity's arcs stand: the one that it shares with the fewest others."""
    pieces = {
        number: [piece for piece in pairwise(cuts) if any(start <= piece[0] < end for start, end in own)]
        for number, own in spans.items()
    }
    sharers = Counter(piece for own in pieces.values() for piece in own)
    return {
        number: min(own, key=lambda piece: (sharers[piece], piece[0] - piece[1]), default=(0, 0))[0]
        for number, own in pieces.items()
    }


def _legs(ends: Mapping[int, tuple[int, int]]) -> dict[int, list[tuple[int, str]]]:
    """Each piece's legs from left to right, in the order in which their arcs nest and do not cross."""
    ranked = [
        (here < there, -there, index if here < there else -index, here, (index, role))
        for index, pair in ends.items()
        for role, (here, there) in zip(_ROLES, (pair, pair[::-1]), strict=True)
    ]
    legs = defaultdict(list)
    for *_, here, leg in sorted(ranked):
        legs[here].append(leg)
    return legs


def _stacked(items: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each gets the level just past those of the narrower ones that it overlaps."""
    placed: list[dict[str, Any]] = []
    for item in sorted(items, key=lambda item: item["right"] - item["left"]):
        below = (other["level"] for other in placed if other["left"] < item["right"] and item["left"] < other["right"])
        placed.append({**item, "level": max(below, default=0) + 1})
    return placed
