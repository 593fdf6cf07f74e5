"""Tells the line breaks that end something from those that only wrap a paragraph.

A line was wrapped if the next word would not have fitted on it. In a list, or a corpus with a sentence on each line,
that also happens by chance, so the wording and the lines around must agree.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from unicodedata import east_asian_width

import regex

from .schema import Span
from .text_reading import BREAKS, UNSPACED, is_blank

_NARROWEST, _WIDEST = 30, 160
# Set in a proportional font, full lines differ in their number of characters.
_FULL_SHARE = 0.85
_NEARBY = 6

_LINE = regex.compile(rf"(?P<margin>(?:[ \t]*>)*[ \t]*)(?P<words>[^{BREAKS}]*)(?:\r\n|[{BREAKS}]|\Z)")
_FIRST_WORD = regex.compile(rf"[^\s{UNSPACED}]*.?")
_STOP = r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Cf}\"' ]*"
_FINAL_STOP = regex.compile(rf"(?r){_STOP}")
_INNER_STOP = regex.compile(rf"\p{{L}}{{2}}{_STOP} [\p{{Lu}}\p{{Lo}}¿¡]|。.")
_LOWER_CASE = regex.compile(r"[(\"'“‘]?\p{Ll}")
_LINKS = """
    the a an of and or at by from to in with for that than
    el la los las un una de del al en con por para y que le les des du et der die das und von
"""
_OPENERS = "it this these there we you he she they if when some many most si se es esta este hay cuando"
_FUNCTION_WORDS = frozenset(f"{_LINKS} {_OPENERS}".split())
# What no heading or sentence ends with.
_DANGLING = regex.compile(r"(?r)[,、，(\xad]|\w[-\u2010]|\w[을를는]| \L<links>", links=_LINKS.split())
_OPENING = regex.compile(r"[¿¡]?(\p{Lu}\p{Ll}*),? \p{Ll}")
_SMALL_WORD = regex.compile(r"\b\p{Ll}+")
_ITEM = regex.compile(r"[-*+–—]\s|[•·▪◦‣●○■□▶※①-⑳]|\(?(?:\d{1,2}|[a-z])(?:\)|\.-?)\s")
_OWN_LINE = regex.compile(r"#+ |\||[-=_*]{3}|[^\t]*\t")  # a heading, a rule, or a table's row


@dataclass
class _Line:
    start: int
    words: str
    margin: str

    @cached_property
    def length(self) -> int:
        return len(self.margin) + len(self.words)

    @cached_property
    def is_closed(self) -> bool:
        return bool(_FINAL_STOP.match(self.words))

    @cached_property
    def starts_small(self) -> bool:
        return bool(_LOWER_CASE.match(self.words))

    @cached_property
    def is_item(self) -> bool:
        return bool(_ITEM.match(self.words))

    @cached_property
    def breakable_length(self) -> int:
        """A lone long word, such as a URL, says nothing of the width."""
        return 0 if self.words.isascii() and " " not in self.words else self.length


@dataclass
class _Break:
    """The break between two lines. `around` is the lines near it, with no blank one between."""

    line: _Line
    following: _Line
    around: Sequence[_Line]

    @cached_property
    def width(self) -> int:
        return max(line.breakable_length for line in self.around)

    @cached_property
    def reach(self) -> int:
        """How long the line would be with one more word."""
        return self.line.length + 1 + len(_FIRST_WORD.findall(self.following.words[:_WIDEST])[0])

    @cached_property
    def is_full(self) -> bool:
        if not _FULL_SHARE * self.width < self.reach or self.width > _WIDEST:
            return False
        if _OWN_LINE.match(self.line.words) or _OWN_LINE.match(self.following.words):
            return False
        is_list = self.line.words.endswith(":") or sum(line.is_item for line in self.around) > 1
        return not (self.following.is_item and (is_list or self.line.is_closed))

    @cached_property
    def is_open(self) -> bool:
        """Whether a full line stops in the middle of something."""
        return not self.line.is_closed and self.is_full

    @cached_property
    def is_wide(self) -> bool:
        doubles = sum(east_asian_width(letter) in "WF" for letter in self.line.words)
        return max(self.width, self.reach) + doubles >= _NARROWEST


def passages(text: str) -> Iterator[Span]:
    """Each wrapped paragraph, and each other line, without the indent or the `>` that it starts with."""
    blocks = list(_blocks(text))
    breaks = [[_Break(block[at], block[at + 1], _near(block, at)) for at in range(len(block) - 1)] for block in blocks]
    witnesses = [one if _is_evident_wrap(one, _near(own, at)) else None for own in breaks for at, one in enumerate(own)]
    common = set(_SMALL_WORD.findall(text) if any(witnesses) else ())
    number = 0
    for block, own in zip(blocks, breaks, strict=True):
        start = block[0].start
        for one in own:
            is_wrap = witnesses[number] or _is_like(one, [*filter(None, _near(witnesses, number))])
            if not is_wrap or _follows_a_heading(one, common):
                yield start, one.line.start + len(one.line.words)
                start = one.following.start
            number += 1
        yield start, block[-1].start + len(block[-1].words)


def _blocks(text: str) -> Iterator[list[_Line]]:
    """The lines between blank ones, and between changes in the depth of quoting."""
    lines = [_Line(line.start("words"), line["words"].rstrip(), line["margin"]) for line in _LINE.finditer(text)]
    for at, line in enumerate(lines):
        neighbours = lines[max(at - 1, 0) : at] + lines[at + 1 : at + 2]
        if ">" in line.margin and line.words[:1].isdigit() and not any(">" in one.margin for one in neighbours):
            lines[at] = _Line(line.start - len(line.margin), line.margin + line.words, "")  # `> 50 mg`
    for (has_words, _), block in groupby(lines, lambda line: (not is_blank(line.words), line.margin.count(">"))):
        own = [line for line in block if line.words]
        if has_words:
            yield own
        else:
            yield from ([line] for line in own)


def _near[T](items: Sequence[T], at: int) -> Sequence[T]:
    return items[max(at - _NEARBY, 0) : at + _NEARBY + 1]


def _is_evident_wrap(one: _Break, nearby: Sequence[_Break]) -> bool:
    if not one.is_open:
        return False
    if _DANGLING.match(one.line.words):
        return one.is_wide or one.following.starts_small
    opened = [other for other in nearby if other.is_open]
    if not (one.is_wide or len(opened) > 2):
        return False
    is_prose = any(line.is_closed or _INNER_STOP.search(line.words) for line in one.around)
    all_are_full = 2 < len(opened) == sum(not other.line.is_closed for other in nearby)
    is_regular = is_prose and (all_are_full or 2 * len(opened) > len(nearby))
    if one.following.starts_small:
        # That tells nothing where sentences start so too.
        firsts = [other.following for other in nearby if not other.is_open] + ([] if is_prose else [one.around[0]])
        return is_regular or (one.is_wide and not any(line.starts_small for line in firsts))
    if one.following.words[0].isupper() and not one.following.words.isupper():
        # A name may follow a wrap, but a sentence may follow a heading.
        is_sentence = len(one.around) == 2 and one.following.is_closed and not one.line.words.istitle()
        return one.is_wide and one.reach > one.width and is_sentence
    return is_regular


def _follows_a_heading(one: _Break, common: Container[str]) -> bool:
    """A capital on a `common` word, which is no name, starts a sentence even after a full line."""
    words, opening = one.line.words, _OPENING.match(one.following.words)
    if not opening or one.line.starts_small or _DANGLING.match(words) or _INNER_STOP.search(words):
        return False
    first = opening[1].lower()
    return first in _FUNCTION_WORDS or (first in common and words.split()[-1].islower())


def _is_like(one: _Break, wraps: Sequence[_Break]) -> bool:
    """Whether a line is as full as the evident wraps near it."""
    if not (wraps and one.is_full):
        return False
    width = max(one.width, *(wrap.line.length for wrap in wraps))
    is_ragged = any(wrap.reach <= wrap.width for wrap in wraps)
    return one.reach > width * (_FULL_SHARE if is_ragged else 1)
