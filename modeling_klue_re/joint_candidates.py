"""Which of a passage's pairs are worth scoring, and how alike its names are."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from .schema import Passage

NEIGHBOURS = 48  # of a concept. With a fixed number, pairs grow like the text and not like its square
_MENTION_PAIRS = 8  # of a pair of concepts
_STEM = 5  # letters

UNLIKE, SHARED_WORD, CONTAINED, INITIALS, SAME_NAME = LIKENESSES = range(5)


class Candidates:
    """Each concept pairs with its nearest others, and each such pair is read at its nearest pairs of mentions.

    Attributes:
        concepts: each mention's, numbered from 0. One without a concept is its own.
        homes: each mention's sentence.
        concept_pairs: a symmetric mask. It pairs each concept with itself too.
        mention_pairs: a mask.
    """

    def __init__(self, passage: Passage) -> None:
        self.concepts = _numbered(one.concept or number for number, one in enumerate(passage.entities))
        self.homes = np.array(passage.homes())
        starts, count = np.array([one.start for one in passage.entities]), self.concepts.max() + 1
        distances = abs(self.homes[:, None] - self.homes) * len(passage.text) + abs(starts[:, None] - starts)
        cells = (self.concepts[:, None] * count + self.concepts).ravel()
        order = np.lexsort((distances.ravel(), cells))
        firsts = np.searchsorted(cells[order], np.arange(count * count))

        nearest = distances.ravel()[order[firsts]].reshape(count, count)
        is_near = nearest.argsort(1, stable=True).argsort(1) <= NEIGHBOURS
        self.concept_pairs = is_near | is_near.T | np.eye(count, dtype=bool)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - firsts[cells[order]]
        self.mention_pairs = ((ranks < _MENTION_PAIRS) & self.concept_pairs.ravel()[cells]).reshape(distances.shape)


def likenesses(passage: Passage) -> np.ndarray:
    """One of `LIKENESSES` for each pair of mentions."""
    names = [re.findall(r"\w+", passage.text[one.start : one.end].casefold()) for one in passage.entities]
    stems = _numbered(word[:_STEM] for name in names for word in name)
    has_stem = np.zeros((len(names), len(stems) and stems.max() + 1), np.float32)
    has_stem[np.repeat(np.arange(len(names)), list(map(len, names))), stems] = 1
    shared, sizes = has_stem @ has_stem.T, has_stem.sum(1)
    spellings = ["".join(name) for name in names] + ["".join(word[0] for word in name) for name in names]
    whole, initials = _numbered(spellings).reshape(2, -1)
    abbreviates = whole[:, None] == initials
    tests = whole[:, None] == whole, abbreviates | abbreviates.T, shared == 0, shared == np.minimum.outer(sizes, sizes)
    return np.select(tests, [SAME_NAME, INITIALS, UNLIKE, CONTAINED], SHARED_WORD)


def _numbered(keys: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
