"""One entity pair in a sentence, in KLUE's shape."""

from typing import NotRequired, TypedDict


class Entity(TypedDict):
    """Offsets count characters, and the end is inclusive."""

    word: str
    start_idx: int
    end_idx: int
    type: str | None


class Record(TypedDict):
    guid: str
    sentence: str
    subject_entity: Entity
    object_entity: Entity
    label: str | None
    source: str | None
    augmented_from: NotRequired[str]  # the sentence that this one is a varied copy of
