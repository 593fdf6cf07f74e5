"""The shapes of entities, relations and sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

type Span = tuple[int, int]
type Assertion = Literal["affirmed", "negated", "uncertain"]


class Entity(NamedTuple):
    spans: tuple[Span, ...]
    type: str
    attributes: tuple[str, ...] = ()
    score: float = 1.0


class Relation(NamedTuple):
    subject: int
    object: int
    label: str
    score: float = 1.0
    symmetric: bool = False
    assertion: Assertion | None = None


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


def checked_entity(text: str, entity: Mapping[str, Any]) -> Entity:
    try:
        spans = tuple(trimmed(text, start, end) for start, end in sorted(entity["spans"]))
        if spans and all(0 <= start < end for start, end in spans) and max(entity["spans"])[1] <= len(text):
            words = " ".join(text[start:end] for start, end in spans)
            if words.split() == (entity.get("text") or words).split():
                return Entity(spans, entity["type"], tuple(entity.get("attributes") or ()))
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise ValueError(
        f"an entity needs a type, and spans in the text as [[start, end]], end exclusive: {str(entity)[:200]}"
    )


def trimmed(text: str, start: int, end: int) -> Span:
    words = text[start:end].lstrip()
    start += len(text[start:end]) - len(words)
    return start, start + len(words.rstrip())
