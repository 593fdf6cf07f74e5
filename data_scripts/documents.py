"""A text with all its entities and relations."""

import re
from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

Spans = list[list[int]]
"""Character offsets, end exclusive."""


class DocumentEntity(TypedDict):
    text: str
    type: str
    spans: Spans  # several only if it is discontinuous
    attributes: list[str]  # `Negated`, or `Name=value`
    score: NotRequired[float]
    id: NotRequired[str]
    attribute_ids: NotRequired[list[str]]
    fragments: NotRequired[Spans]  # how a brat file cut the spans, if not as the writer would


class Relation(TypedDict):
    subject: int
    object: int
    label: str
    score: NotRequired[float]
    symmetric: NotRequired[bool]
    id: NotRequired[str]  # the relations of one equivalence line share theirs
    roles: NotRequired[list[str]]  # if not Arg1 and Arg2


class Document(TypedDict):
    """Raw text has neither `entities` nor `relations`."""

    id: str
    text: str
    entities: NotRequired[list[DocumentEntity]]
    relations: NotRequired[list[Relation]]
    other_lines: NotRequired[list[str]]  # brat's notes, events and the like


def make_entity(text: str, entity_type: str, fragments: Iterable[Sequence[int]]) -> DocumentEntity:
    spans = _unbroken(text, fragments)
    words = " ".join(text[start:end] for start, end in spans)
    return {"text": words, "type": entity_type, "spans": spans, "attributes": []}


def fragments_of(text: str, entity: DocumentEntity) -> Spans:
    """The spans as a brat file holds them. A discontinuous entity goes word by word, as eHealth-KD's scorer needs."""
    spans = entity["spans"]
    if (fragments := entity.get("fragments")) and _unbroken(text, fragments) == spans:
        return fragments
    piece = re.compile(r"\S+" if len(spans) > 1 else r"[^\r\n]+")
    return [list(found.span()) for span in spans for found in piece.finditer(text, *span)]


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]


def _unbroken(text: str, fragments: Iterable[Sequence[int]]) -> Spans:
    """Fragments with only space between them are one span."""
    spans: Spans = []
    for start, end in sorted(map(tuple, fragments)):
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    return spans
