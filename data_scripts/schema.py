"""The shapes of the rows that users see. Each may have further keys: the columns that we do not know."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from modeling_klue_re.schema import Assertion

type Kind = Literal["records", "documents", "texts", "predictions"]
type Row = dict[str, Any]
type Spans = list[list[int]]

UNTYPED = "Entity"  # in a document, every entity has a type


class Entity(TypedDict):
    """As a record spells it. Offsets count characters, and the end is inclusive."""

    word: str
    start_idx: int
    end_idx: int
    type: str | None
    concept: NotRequired[str]


class Record(TypedDict):
    """One entity pair in a sentence, in KLUE's shape."""

    guid: str
    sentence: str
    subject_entity: Entity
    object_entity: Entity
    label: str | None
    source: str | None
    assertion: NotRequired[Assertion]
    augmented_from: NotRequired[str]  # the sentence that this one is a varied copy of


class DocumentEntity(TypedDict):
    """Offsets count characters, and the end is exclusive."""

    text: str
    type: str
    spans: Spans  # several only if it is discontinuous
    attributes: list[str]  # `Negated`, or `Name=value`
    concept: NotRequired[str]  # shared by the mentions of one thing
    score: NotRequired[float]
    id: NotRequired[str]
    attribute_ids: NotRequired[list[str]]
    fragments: NotRequired[Spans]  # how a brat file cut the spans, if not as the writer would


class Relation(TypedDict):
    subject: int
    object: int
    label: str
    assertion: NotRequired[Assertion | None]
    score: NotRequired[float]
    symmetric: NotRequired[bool]
    evidence: NotRequired[Spans]  # the sentences that support it
    id: NotRequired[str]  # the relations of one equivalence line share theirs
    roles: NotRequired[list[str]]  # if not Arg1 and Arg2


class Document(TypedDict):
    """A text with all its entities and relations. A plain text has neither."""

    id: str
    text: str
    entities: NotRequired[list[DocumentEntity]]
    relations: NotRequired[list[Relation]]
    given_entities: NotRequired[bool]  # a model found the relations, but was given the entities
    other_lines: NotRequired[list[str]]  # brat's notes, events and the like
    sentence_starts: NotRequired[list[int]]  # as a corpus cut the text, so that it can be written back


def own_columns(row: Any, shape: type) -> Row:
    """What a row has besides the fields of its `shape`."""
    return {name: value for name, value in row.items() if name not in shape.__annotations__}


def travelling_columns(document: Any) -> Row:
    """What each row or note that is made from a document must repeat."""
    return own_columns(document, Document) | ({"given_entities": True} if document.get("given_entities") else {})


def with_columns(row: Row, others: Row) -> Row:
    """One whose name is taken gets the ending that pandas would give it."""
    return row | {f"{name}.1" if name in row else name: value for name, value in others.items()}


def without_entities(document: Document) -> Any:
    """The plain text, with its id and its own columns."""
    return {"id": document["id"], "text": document["text"], **own_columns(document, Document)}


def make_entity(text: str, entity_type: str, fragments: Iterable[Sequence[int]]) -> DocumentEntity:
    spans = unbroken(text, fragments)
    words = " ".join(text[start:end] for start, end in spans)
    return {"text": words, "type": entity_type, "spans": spans, "attributes": []}


def fragments_of(text: str, entity: DocumentEntity) -> Spans:
    """The spans as a brat file holds them. A discontinuous entity goes word by word, as eHealth-KD's scorer needs."""
    spans = entity["spans"]
    if (fragments := entity.get("fragments")) and unbroken(text, fragments) == spans:
        return fragments
    piece = re.compile(r"\S+" if len(spans) > 1 else r"[^\r\n]+")
    return [list(found.span()) for span in spans for found in piece.finditer(text, *span)]


def is_offsets(value: object) -> bool:
    return isinstance(value, list) and all(type(one) is int for one in value)


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]


def unbroken(text: str, fragments: Iterable[Sequence[int]]) -> Spans:
    """Fragments with only space between them are one span."""
    spans: Spans = []
    for start, end in sorted(map(tuple, fragments)):
        if start == end:
            continue
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    return spans
