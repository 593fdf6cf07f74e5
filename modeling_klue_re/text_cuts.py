"""Cuts a text into words, and learns from annotations where a word holds more than one thing.

A cut has a name. `digit>letter` is the one in `20mg`. `ب|` follows a prefix, and `|ssa` precedes a suffix.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from .schema import Sentence, Span
from .text_reading import UNSPACED, read

# Where words have no space between them, or particles attach to names, an entity may end at any letter.
_WORD = regex.compile(rf"(?V1)[\w--[{UNSPACED}\p{{Hangul}}]]+|(?=\S)\X")
# A cut that is needed at fewer of the places where it applies comes from annotators' slips.
_LEAST_USE = 0.02


def find_words(text: str, cuts: Collection[str] = ()) -> list[Span]:
    return cut_words(text, [word.span() for word in _WORD.finditer(text)], cuts) or [(0, len(text))]


def cut_words(text: str, words: list[Span], cuts: Collection[str]) -> list[Span]:
    if not cuts:
        return words
    names = frozenset(cuts)
    return [(start + first, start + last) for start, end in words for first, last in _parts(text[start:end], names)]


def learn_word_cuts(sentences: Iterable[Sentence], known: Iterable[str] = ()) -> list[str]:
    """A config's `word_cuts`: those that these sentences' entities need, and those `known` to the starting model."""
    words: Counter[str] = Counter()
    needed: Counter[str] = Counter()
    entities = 0
    for sentence in sentences:
        reading = read(sentence.text)
        spans = [reading.as_read(span) for entity in sentence.entities for span in entity.spans]
        starts, ends = ({span[side] for span in spans} for side in (0, 1))
        entities += len(sentence.entities)
        for start, end in find_words(reading.text):
            words[word := reading.text[start:end]] += 1
            for side, edges in (0, starts), (-1, ends):
                needed.update(_names(word, at - start)[side] for at in edges if start < at < end)
    # One case shows no rule, unless the corpus is tiny.
    wanted = {name for name, count in needed.items() if count > 1 or entities < 100}
    applies: Counter[str] = Counter()
    for word, count in words.items() if wanted else ():
        for at in range(1, len(word)):
            applies.update(dict.fromkeys(wanted.intersection(_names(word, at)), count))
    return sorted({*known, *(name for name in wanted if needed[name] >= _LEAST_USE * applies[name])})


@lru_cache(maxsize=1 << 16)
def _parts(word: str, cuts: frozenset[str]) -> Sequence[Span]:
    inner = (at for at in range(1, len(word)) if not cuts.isdisjoint(_names(word, at)))
    return tuple(pairwise([0, *inner, len(word)]))


def _names(word: str, at: int) -> tuple[str, ...]:
    """Of a cut there: as an entity's start first, and as its end last."""
    before, after = _kind(word[at - 1]), _kind(word[at])
    if before != after:
        return (f"{before}>{after}",)
    if word[at - 1].islower() and word[at].isupper():
        return ("small>capital",)
    return f"{word[:at].lower()}|", f"|{word[at:].lower()}"


def _kind(letter: str) -> str:
    return "digit" if letter.isdigit() else "underscore" if letter == "_" else "letter"
