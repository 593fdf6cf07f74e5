"""A text as a model reads it: without its layout, its invisible characters, or capitals throughout."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import regex

from .schema import Span

# The scripts that put no space between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
BREAKS = r"\n\r\f\x85\u2028\u2029"

_INVISIBLE = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}]--[\s\p{Variation_Selector}]]"
_BLANK = regex.compile(rf"(?V1)[\s{_INVISIBLE}]*")
# Joiners are part of the spelling in Persian, in Indic scripts and in emoji.
_JOINER = r"(?<=[^\s\p{ASCII}\p{Latin}\p{Greek}\p{Cyrillic}\p{Hangul}\p{Han}\p{Cf}\p{P}])[\u200c\u200d]"
_UNUSUAL = regex.compile(rf"(?V1)[{BREAKS}{_INVISIBLE}]|\s\s")
# Mail's quoting is part of a line break, but `>50` and `> 0.05` are not quoted.
_QUOTING = rf"(?<=[{BREAKS}][> \t]{{,40}})>(?!\d| 0[.,]\d)"
_GAP = regex.compile(rf"(?V1)(?:(?!{_JOINER})[\s{_INVISIBLE}]|(?=>){_QUOTING})+")
_BREAK = regex.compile(rf"[{BREAKS}]")
_NO_SPACE = regex.compile(rf"[{UNSPACED}\u3001-\u303f\u30fc\uff01-\uff65]{{2}}")
_BEFORE_HYPHEN = regex.compile(r"(?r)([\w)]+)[-\u2010]")
_WORD = regex.compile(r"\w+")
_CAPITALS = regex.compile(r"(?<!\w|\w['’])\p{Lu}[\p{Lu}\p{M}]*(?:['’]\p{Lu}+)?(?!\w)")
_TWO_IN_CAPITALS = regex.compile(r"\p{Lu}{2}\W+\p{Lu}")
_NO_SMALL_LETTERS = regex.compile(r"\b[^\p{Ll}\p{Lo}]{8,}(?!\w)")
# Fewer words may well be acronyms, and so may those of a list.
_FOUR_IN_CAPITALS = regex.compile(r"\b(?:[\p{Lu}\p{M}]+ ){3}\p{Lu}+\b")
_CAPITAL_SHARE = 0.9
_DOUBT_OF_CAPITALS = 1.5  # any word has one at a sentence's start

type Vocabulary = Callable[[str], list[int]]
"""A word's tokens. They tell how common a spelling is: a common one is one token, with a low id."""


class Reading(NamedTuple):
    """`origins` holds each character's offset in the text as given."""

    text: str
    origins: Sequence[int]

    def as_given(self, span: Span) -> Span:
        return self.origins[span[0]], self.origins[span[1] - 1] + 1

    def as_read(self, span: Span) -> Span:
        return bisect_left(self.origins, span[0]), bisect_left(self.origins, span[1])


def read(text: str, vocabulary: Vocabulary | None = None) -> Reading:
    """Every line break is taken for a wrap. Ordinary text stays as it is, and so does a blank one."""
    reading = Reading(text, range(len(text)))
    is_plain = text.isascii() and text.isprintable() and "  " not in text  # far quicker than the search
    if not is_plain and _UNUSUAL.search(text) and not is_blank(text):
        reading = _without_layout(text, vocabulary)
    if vocabulary and _TWO_IN_CAPITALS.search(reading.text):
        reading = reading._replace(text=_in_usual_case(reading.text, vocabulary))
    return reading


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def _without_layout(text: str, vocabulary: Vocabulary | None) -> Reading:
    origins: list[int] = []
    letters: list[str] = []
    done = 0
    for gap in _GAP.finditer(text):
        if len(gap[0]) == 1 and gap[0].isspace() and not _BREAK.match(gap[0]):
            continue
        start, filling = _closed(text, gap.start(), gap.end(), vocabulary)
        letters += text[done:start], filling
        origins += range(done, start + len(filling))
        done = gap.end()
    return Reading("".join(letters) + text[done:], [*origins, *range(done, len(text))])


def _closed(text: str, start: int, end: int, vocabulary: Vocabulary | None) -> tuple[int, str]:
    """Where the text before a gap ends, and what stands for the gap."""
    gap = text[start:end]
    if start == 0 or end == len(text) or not any(map(str.isspace, gap)):
        return start, ""
    if not _BREAK.search(gap):
        return start, " "
    if (head := _BEFORE_HYPHEN.match(text, 0, start)) and (tail := _WORD.match(text, end)):
        return start - _is_one_word(head[1], tail[0], vocabulary), ""
    is_unspaced = gap.startswith("\xad") or _NO_SPACE.match(text[start - 1] + text[end])
    return start, "" if is_unspaced else " "


def _is_one_word(head: str, tail: str, vocabulary: Vocabulary | None) -> bool:
    """`hyper-` and `tension` are, but not `drug-` and `induced`, or `COVID-` and `19`."""
    word = head + tail
    if not (word.isalpha() and min(len(head), len(tail)) > 1 and (word[1:].islower() or word.isupper())):
        return False
    if not vocabulary:
        return True
    whole, first, second = (len(vocabulary(part.lower())) for part in (word, head, tail))
    return whole < first + second or (whole == first + second and second > 1 and first > 1)


def _in_usual_case(text: str, vocabulary: Vocabulary) -> str:
    """In a sentence or a long phrase in capitals, each word gets its commonest spelling, so names keep a capital."""

    def rarity(spelling: str) -> float:
        ids = vocabulary(spelling)
        return ids[0] * (1 if spelling.islower() else _DOUBT_OF_CAPITALS) if len(ids) == 1 else inf

    def usual(word: regex.Match[str]) -> str:
        spellings = word[0].lower(), word[0].capitalize(), word[0]
        return min((one for one in spellings if len(one) == len(word[0])), key=rarity)

    def in_phrase(phrase: regex.Match[str]) -> str:
        return _CAPITALS.sub(usual, phrase[0]) if _FOUR_IN_CAPITALS.search(phrase[0]) else phrase[0]

    if sum(map(str.isupper, text)) >= _CAPITAL_SHARE * sum(map(str.isalpha, text)):
        usual_text = _CAPITALS.sub(usual, text)
    else:
        usual_text = _NO_SMALL_LETTERS.sub(in_phrase, text)
    first = next(at for at, letter in enumerate(text) if letter.isalnum())
    return text[: first + 1] + usual_text[first + 1 :]
