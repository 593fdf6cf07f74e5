"""The abbreviations that a text defines, after Schwartz and Hearst (2003)."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import regex

from data_scripts.rows.evidence import cover
from data_scripts.schema import Row

from .names import folded, is_caseless, spelling

_BRACKETS = regex.compile(r"\s?[(（]\s*(?:이하 )?[\"'“‘]?(?P<words>[^()（）]{2,100}?)[\"'”’]?\s*(?:[)）]|[;,] )")
_SHORT = regex.compile(r"(?=.*\p{L})\w[\w&./+-]{1,9}")
_LAST_WORD = regex.compile(r"(?r)[^\s(（\"'“‘]+")
_WORD_START = regex.compile(r"\b\w")
_ARTICLE = regex.compile(r"(?i)\A(?:the|el|la|los|las) ")
_CLAUSE = regex.compile(r"(?r)(?:(?!\. )[^;:()\n])+")
_LONGEST = 150  # characters


class Definition(NamedTuple):
    """`entity` is the index of the mention that spells the `long` form, if there is one."""

    at: int
    short: str
    long: str
    entity: int | None


def abbreviated(entities: Sequence[Row], given: Sequence[Definition]) -> Iterator[tuple[int, Definition]]:
    """The index of each entity that is one, with the last definition before it, or else the first."""
    defined: dict[str, list[Definition]] = {}
    for one in given:
        defined.setdefault(one.short, []).append(one)
    for number, entity in enumerate(entities if defined else ()):
        if own := defined.get(spelling(entity["text"])):
            yield number, own[max(bisect(own, cover(entity)[1], key=attrgetter("at")) - 1, 0)]


def definitions(text: str, entities: Sequence[Row]) -> Iterator[Definition]:
    """Those of the forms "long form (LF)" and "LF (long form)", in their order."""
    if "(" not in text and "（" not in text:
        return
    covers = {cover(one): number for number, one in enumerate(entities)}
    ending: dict[int, list[int]] = {}
    for (_, end), number in sorted(covers.items()):
        ending.setdefault(end, []).append(number)
    for found in _BRACKETS.finditer(text):
        at, words, inside = found.start(), spelling(found["words"]), covers.get(found.span("words"))
        clause = _CLAUSE.match(text, max(at - _LONGEST, 0), at)
        before = spelling(clause[0]) if clause else ""
        if not _is_short(words):
            if (last := _LAST_WORD.match(before)) and _is_short(last[0]) and _abbreviates(last[0], words):
                yield Definition(at, last[0], words, inside)
            continue
        for number in ending.get(at, ()):
            long = spelling(entities[number]["text"])
            is_alike = inside is not None and entities[inside]["type"] == entities[number]["type"]
            # 세계보건기구(WHO) shares no letter with its abbreviation.
            if _abbreviates(words, long) or (
                is_alike and words.isupper() and is_caseless(long) and len(words) < len(long)
            ):
                yield Definition(at, words, long, number)
                break
        else:
            starts = [word.start() for word in _WORD_START.finditer(before)][-min(len(words) + 5, 2 * len(words)) :]
            if long := next((before[start:] for start in starts[::-1] if _abbreviates(words, before[start:])), ""):
                yield Definition(at, words, long, None)


def _is_short(word: str) -> bool:
    """A third in capitals, or letters of a script that has none."""
    has_capitals = 2 * sum(map(str.isupper, word)) >= sum(map(str.islower, word))
    return bool(_SHORT.fullmatch(word)) and (word.isalpha() if is_caseless(word) else has_capitals)


def _abbreviates(short: str, long: str) -> bool:
    """Its letters come in order in the long form, and the first starts it."""
    wanted, long = [*filter(str.isalnum, folded(short))], folded(_ARTICLE.sub("", long))
    letters = iter(long)
    is_shorter = len(wanted) < sum(map(str.isalnum, long)) and folded(short) not in long.split()
    return is_shorter and (long[0] == wanted[0] or is_caseless(short)) and all(one in letters for one in wanted)
