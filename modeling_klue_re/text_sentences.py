"""Cuts a document into sentences, and puts it together again from their results."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any

from .pair_input import Pair, as_record
from .schema import Relation, Sentence, Span, checked_entity, shifted, trimmed
from .text_lines import passages
from .text_reading import read
from .text_stops import sentence_starts

# Pairs grow with the square of this.
MAX_ENTITIES = 200

TooLong = Callable[[str], bool]


def split_document(
    document: Mapping[str, Any], too_long: TooLong | None = None, language: str = "en", *, as_raw_text: bool = False
) -> list[Sentence]:
    """A line break ends a sentence unless it only wraps a paragraph. A sentence that is `too_long` is halved.

    No cut goes through an entity, or between related entities of a paragraph. With `as_raw_text`, the cuts are those
    of the text alone, and the entities and relations that they go through are in no sentence.
    """
    text, given = document["text"], document.get("entities") is not None
    entities = [checked_entity(text, entity) for entity in document.get("entities") or []]
    relations = document.get("relations") or []
    covers = [entity.cover for entity in entities]
    paragraphs = list(passages(text))
    pieces = [*_pieces(text, paragraphs, language)]
    if not as_raw_text:
        pieces = _merged([*pieces, *covers, *_related(covers, relations, paragraphs)])
    may_cut = _outside([] if as_raw_text else covers)
    spans = [span for piece in pieces for span in _fitting(text, piece, too_long, may_cut)]
    sentences = [Sentence(text[start:end], start, given) for start, end in spans]

    homes = {}
    for number, (entity, (start, end)) in enumerate(zip(entities, covers, strict=True)):
        if (at := bisect(spans, start, key=itemgetter(0))) and end <= spans[at - 1][1]:
            home = sentences[at - 1]
            homes[number] = home, len(home.entities)
            home.entities.append(entity._replace(spans=shifted(entity.spans, -home.start)))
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


def sentence_spans(text: str, language: str = "en") -> list[Span]:
    """The cuts of the text alone."""
    return list(_pieces(text, passages(text), language))


def join_sentences(document: Mapping[str, Any], sentences: Iterable[Sentence]) -> dict[str, Any]:
    """The document with what was found. Given entities stay, and given relations leave only their assertions."""
    text = document["text"]
    given = (document.get("entities") and document.get("relations")) or []
    stated = {(one["subject"], one["object"], one["label"]): one.get("assertion") for one in given}
    entities: list[dict[str, Any]] = list(document.get("entities") or [])
    relations = []
    for sentence in sentences:
        numbers = sentence.numbers or range(len(entities), len(entities) + len(sentence.entities))
        for entity in [] if sentence.numbers else sentence.entities:
            spans = [list(span) for span in shifted(entity.spans, sentence.start)]
            words = " ".join(text[start:end] for start, end in spans)
            found = {"text": words, "type": entity.type, "spans": spans, "attributes": list(entity.attributes)}
            entities.append(found | ({"concept": entity.concept} if entity.concept else {}) | {"score": entity.score})
        for subject, object_, label, score, symmetric, assertion, evidence in sentence.relations:
            relation = {"subject": numbers[subject], "object": numbers[object_], "label": label, "score": score}
            mirrored = symmetric and stated.get((numbers[object_], numbers[subject], label))
            relation["assertion"] = stated.get((numbers[subject], numbers[object_], label)) or mirrored or assertion
            if evidence:
                relation["evidence"] = [list(span) for span in shifted(evidence, sentence.start)]
            relations.append(relation | {"symmetric": True} if symmetric else relation)
    result = {**document, "entities": entities, "relations": relations}
    return result if document.get("entities") is None else result | {"given_entities": True}


def homes_of(sentences: Sequence[Sentence]) -> dict[int, int]:
    """For each entity's number in its document, the number of its sentence."""
    return {number: at for at, sentence in enumerate(sentences) for number in sentence.numbers}


def pair_record(sentence: Sentence, subject: int, object_: int) -> dict[str, Any]:
    return as_record(Pair(sentence.text, sentence.entities[subject], sentence.entities[object_]))


def _outside(spans: Sequence[Span]) -> Callable[[int], bool]:
    """Whether a cut at an offset leaves all `spans` whole."""
    starts, ends = (sorted(span[side] for span in spans) for side in (0, 1))
    return lambda offset: bisect(starts, offset - 1) == bisect(ends, offset)


def _pieces(text: str, paragraphs: Iterable[Span], language: str) -> Iterator[Span]:
    """The sentences, without the layout between them."""
    for start, end in paragraphs:
        reading = read(text[start:end])
        for span in pairwise([0, *sentence_starts(reading.text, language), len(reading.text)]):
            first, last = trimmed(reading.text, *span)
            if first < last:
                yield from shifted([reading.as_given((first, last))], start)


def _related(covers: Sequence[Span], relations: Iterable[Mapping[str, Any]], paragraphs: list[Span]) -> Iterator[Span]:
    """From one end of each relation to the other, if they are in one paragraph."""
    for relation in relations:
        start, *_, end = sorted(covers[relation["subject"]] + covers[relation["object"]])
        if bisect(paragraphs, start, key=itemgetter(0)) == bisect(paragraphs, end - 1, key=itemgetter(0)):
            yield start, end


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Those that overlap become one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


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
