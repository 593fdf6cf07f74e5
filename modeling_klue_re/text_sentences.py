"""Cuts a document into sentences, and puts it together again from their results."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from .schema import Entity, Relation, Sentence, Span, checked_entity, trimmed

# Pairs grow with the square of this.
MAX_ENTITIES = 200

_LINE = re.compile(r"[^\r\n]+")
_MAY_END_A_SENTENCE = re.compile(r"[.!?…։؟।。！？]\W*\w")
_PLAIN_ENDING = re.compile(r"\w{4}\.\s+$")

TooLong = Callable[[str], bool]


def split_document(
    document: Mapping[str, Any], too_long: TooLong | None = None, language: str = "en"
) -> list[Sentence]:
    """A line break ends a sentence, and a library splits each line.

    No cut goes through an entity, or between related entities on one line. A sentence that is `too_long` is halved.
    """
    text, given = document["text"], document.get("entities") is not None
    entities = [checked_entity(text, entity) for entity in document.get("entities") or []]
    relations = document.get("relations") or []
    covers = [(entity.spans[0][0], entity.spans[-1][1]) for entity in entities]
    related = (covers[relation["subject"]] + covers[relation["object"]] for relation in relations)
    bound = [(min(ends), max(ends)) for ends in related if _LINE.fullmatch(text, min(ends), max(ends))]

    is_free, is_outside_entities = _outside([*covers, *bound]), _outside(covers)
    sentences = []
    for piece in pairwise([*filter(is_free, _sentence_starts(text, language)), len(text)]):
        for start, end in _fitting(text, piece, too_long, is_outside_entities):
            sentences.append(Sentence(text[start:end], start, given))

    starts, homes = [sentence.start for sentence in sentences], {}
    for number, entity in enumerate(entities):
        home = sentences[bisect(starts, covers[number][0]) - 1]
        if covers[number][1] <= home.start + len(home.text):
            homes[number] = home, len(home.entities)
            home.entities.append(entity._replace(spans=_shifted(entity.spans, -home.start)))
            home.numbers.append(number)
            if len(home.entities) > MAX_ENTITIES:
                raise ValueError(f"the sentence {home.text[:40]!r}... has over {MAX_ENTITIES} entities, the limit")
    for relation in relations:
        if (subject := homes.get(relation["subject"])) and (object_ := homes.get(relation["object"])):
            (home, first), (other, second) = subject, object_
            if home is other and first != second:
                details = bool(relation.get("symmetric")), relation.get("assertion")
                home.relations.append(Relation(first, second, relation["label"], 1.0, *details))
    return sentences


def join_sentences(document: Mapping[str, Any], sentences: Iterable[Sentence]) -> dict[str, Any]:
    """The document with what was found. Given entities stay as they are, and given relations are replaced."""
    text = document["text"]
    entities: list[dict[str, Any]] = list(document.get("entities") or [])
    relations = []
    for sentence in sentences:
        numbers = sentence.numbers or range(len(entities), len(entities) + len(sentence.entities))
        for entity in [] if sentence.numbers else sentence.entities:
            spans = [list(span) for span in _shifted(entity.spans, sentence.start)]
            words = " ".join(text[start:end] for start, end in spans)
            found = {"text": words, "type": entity.type, "spans": spans, "attributes": list(entity.attributes)}
            entities.append(found | {"score": entity.score})
        for subject, object_, label, score, symmetric, assertion in sentence.relations:
            relation = {"subject": numbers[subject], "object": numbers[object_], "label": label, "score": score}
            relation["assertion"] = assertion
            relations.append(relation | {"symmetric": True} if symmetric else relation)
    result = {**document, "entities": entities, "relations": relations}
    return result if document.get("entities") is None else result | {"given_entities": True}


def pair_record(sentence: Sentence, subject: int, object_: int) -> dict[str, Any]:
    """A record in KLUE's shape. A discontinuous entity becomes its covering span."""

    def mention(entity: Entity) -> dict[str, Any]:
        start, end = entity.spans[0][0], entity.spans[-1][1]
        return {"word": sentence.text[start:end], "start_idx": start, "end_idx": end - 1, "type": entity.type}

    first, second = sentence.entities[subject], sentence.entities[object_]
    return {"sentence": sentence.text, "subject_entity": mention(first), "object_entity": mention(second)}


def _shifted(spans: Iterable[Span], by: int) -> tuple[Span, ...]:
    return tuple((start + by, end + by) for start, end in spans)


def _outside(spans: Sequence[Span]) -> Callable[[int], bool]:
    """Whether a cut at an offset leaves all `spans` whole."""
    starts, ends = (sorted(span[side] for span in spans) for side in (0, 1))
    return lambda offset: bisect(starts, offset - 1) == bisect(ends, offset)


def _sentence_starts(text: str, language: str) -> Iterator[int]:
    for line in _LINE.finditer(text):
        yield (offset := line.start())
        if not _MAY_END_A_SENTENCE.search(line[0]):
            continue
        try:
            from sentencex import segment
        except ImportError:
            raise ImportError("splitting a paragraph into sentences needs sentencex: pip install sentencex") from None
        for before, after in pairwise(segment(language, line[0])):
            offset = text.index(before, offset) + len(before)
            # Not in `EE.UU.`, `E. coli` or `Yahoo! is`.
            if not (before.endswith(".") or (after[:1].islower() and not _PLAIN_ENDING.search(before[-20:]))):
                yield offset


def _fitting(text: str, span: Span, too_long: TooLong | None, may_cut: Callable[[int], bool]) -> Iterator[Span]:
    start, end = trimmed(text, *span)
    if end - start > 1 and too_long and too_long(text[start:end]):
        middle = (start + end) // 2
        near = sorted(range(max(start + 1, middle - 200), min(end, middle + 200)), key=lambda at: abs(at - middle))
        cut = max(near, key=lambda at: (may_cut(at), text[at].isspace(), not text[at - 1].isalnum()))
        yield from _fitting(text, (start, cut), too_long, may_cut)
        yield from _fitting(text, (cut, end), too_long, may_cut)
    elif start < end:
        yield start, end
