"""The shapes of entities, relations and sentences."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import index, itemgetter
from typing import Any, Literal, NamedTuple, Self, get_args

type Span = tuple[int, int]
type Assertion = Literal["affirmed", "negated", "uncertain"]

ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion.__value__)
# What corpora call the attributes that deny or doubt.
ATTRIBUTES: dict[str, Assertion] = {
    "negated": "negated",
    "negation": "negated",
    "uncertain": "uncertain",
    "speculation": "uncertain",
}


class Entity(NamedTuple):
    """What every model reads, of records and documents alike. Ends are exclusive, and no type is the empty one."""

    spans: tuple[Span, ...]
    type: str
    attributes: tuple[str, ...] = ()
    score: float = 1.0
    concept: str | None = None

    @classmethod
    def at(cls, start: int, end: int, type: str | None = None) -> Self:
        return cls(((start, end),), type or "")

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]

    @property
    def cover(self) -> Span:
        return self.start, self.end


class Relation(NamedTuple):
    subject: int
    object: int
    label: str
    score: float = 1.0
    symmetric: bool = False
    assertion: Assertion | None = None
    evidence: tuple[Span, ...] = ()


@dataclass
class Sentence:
    """Offsets count from the sentence's start.

    Attributes:
        start: where it starts in the document.
        given: whether its entities came with the document, or are to be found.
        numbers: each given entity's index in the document.
        language: that of the text around it, for when it is too short to show its own.
    """

    text: str
    start: int = 0
    given: bool = False
    entities: list[Entity] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    language: str | None = None

    @property
    def new_characters(self) -> int:
        """Those that nothing before it has."""
        return len(self.text)


@dataclass
class Passage(Sentence):
    """Sentences that a model reads together. A relation in it holds between the concepts of its two ends.

    Attributes:
        bounds: each sentence's span.
        repeated: how many of its first characters the passage before it has too.
        grouped: whether the document came with concepts.
    """

    bounds: list[Span] = field(default_factory=list)
    repeated: int = 0
    grouped: bool = False

    @property
    def new_characters(self) -> int:
        return len(self.text) - self.repeated

    def homes(self) -> list[int]:
        """The sentence in which each entity starts."""
        return [bisect(self.bounds, entity.start, key=itemgetter(0)) - 1 for entity in self.entities]


def checked_entity(text: str, entity: Any) -> Entity:
    """With its spans in order, and without the space at their edges."""
    fault = "an entity needs a type, and spans in the text as [[start, end]], end exclusive"
    try:
        given = sorted((index(start), index(end)) for start, end in entity["spans"])
        spans = tuple(span for start, end in given if (span := trimmed(text, start, end))[0] < span[1])
        if spans and entity["type"] and all(0 <= start <= end <= len(text) for start, end in given):
            words = " ".join(text[start:end] for start, end in spans)
            if words.split() == (entity.get("text") or words).split():
                return Entity(spans, entity["type"], tuple(entity.get("attributes") or ()))
            fault = f"an entity's spans hold {words[:80]!r}, which is not its text. Ends are exclusive"
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise ValueError(f"{fault}: {str(entity)[:200]}")


def says_no_relation(label: str) -> bool:
    """In any spelling."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", label).casefold()) == "norelation"


def shifted(spans: Iterable[Span], by: int) -> tuple[Span, ...]:
    return tuple((start + by, end + by) for start, end in spans)


def trimmed(text: str, start: int, end: int) -> Span:
    words = text[start:end].lstrip()
    start += len(text[start:end]) - len(words)
    return start, start + len(words.rstrip())
