"""Entities as one tag a word: Begin, Middle, End, Whole, Outside, or V for a word that several share."""

import re
from collections.abc import Iterator, Sequence

TAGS = "OBMEWV"

_SHARED_START = re.compile(r"(V+)(?:M*EO*)+M*E")
_SHARED_END = re.compile(r"(?:BO)+B(V+)")
_UNBROKEN = re.compile(r"B[MV]*E?|[MV]+E?|[EW]")

Words = list[int]


def encode(length: int, entities: Sequence[Words]) -> str:
    tags = ["O"] * length
    for words in entities:
        for word, tag in zip(words, "W" if len(words) == 1 else f"B{'M' * (len(words) - 2)}E", strict=True):
            tags[word] = tag if tags[word] == "O" else "V"
    return "".join(tags)


def decode(tags: str) -> list[Words]:
    """First the two patterns of discontinuous entities, and then what is left, two entities deep at most."""
    entities = []
    for pattern, own in (_SHARED_START, "M*E"), (_SHARED_END, "B"):
        for match in pattern.finditer(tags):
            shared = range(*match.span(1))
            entities += [sorted([*shared, *words]) for words in _runs(own, match)]
        tags = pattern.sub(lambda match: "O" * len(match[0]), tags)
    for match in _UNBROKEN.finditer(tags):
        outer = list(range(*match.span()))
        entities += [outer, *(inner for inner in _runs("V+", match) if inner != outer)]
    return sorted(entities)


def _runs(pattern: str, within: re.Match[str]) -> Iterator[Words]:
    return (list(range(*run.span())) for run in re.compile(pattern).finditer(within.string, *within.span()))
