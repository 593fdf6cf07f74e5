"""Finds where the sentences of a paragraph start."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from .text_languages import language_for

_MAY_END_A_SENTENCE = regex.compile(r"(?:[\p{Sentence_Terminal}…។]|\p{Greek}[;:]|\p{Armenian}:)\W*\w")
_PLAIN_ENDING = regex.compile(r"\w{4}\.\s+$")
_KOREAN_ENDING = regex.compile(r"\p{Hangul}[다요죠까]\.$")
# A particle ties a quotation to the verb after it.
_QUOTED = regex.compile(
    r"(?<=[」』）”’\"')])(?:[とのがをはにも]|って|など|\p{Hangul})|(?<=[”’\"'] )(?:이?라[고며는]|하[고며]|고 )"
)

# What the splitter would misread, and a character that it reads rightly.
_DISGUISES = [
    (regex.compile(r'(?<!\w)"(?=\S)[^"]*"(*SKIP)(*FAIL)|(?<=[\d½¼¾])"'), "″"),  # inches, outside a quotation
    (regex.compile(r"(?<=\d)．(?=\d)|(?<=[Ａ-Ｚａ-ｚ])．(?=[Ａ-Ｚａ-ｚ])"), "·"),
    (regex.compile(r"(?<=\b(?:19|20)\d\d)\.(?= ?[01]?\d\.(?!\d{3})(?: ?\d| ?\p{Hangul}))"), "·"),  # after a year
    (regex.compile(r"(?<=\b[01]?\d)\.(?= ?[0-3]?\d\. ?[\p{Hangul}(~∼])|(?<=\d· ?\d\d?)\.(?= ?\d)"), "·"),  # a month
    (regex.compile(r"(?<=\d· ?\d\d?)\.(?= ?[\p{Hangul}(~∼])"), "·"),  # and a day
    (regex.compile(r"[។៕]"), "。"),
]


def sentence_starts(paragraph: str, language: str) -> Iterator[int]:
    """All but the first."""
    if not _MAY_END_A_SENTENCE.search(paragraph):
        return
    try:
        from sentencex import segment
    except ImportError:
        raise ImportError("splitting a paragraph into sentences needs sentencex: pip install sentencex") from None
    for pattern, disguise in _DISGUISES:
        paragraph = pattern.sub(disguise, paragraph)
    offset = 0
    for before, after in pairwise(segment(language_for(paragraph, language), paragraph)):
        offset = paragraph.index(before, offset) + len(before)
        if _is_a_cut(before[-20:], after) and not _QUOTED.match(paragraph, offset):
            yield offset


def _is_a_cut(before: str, after: str) -> bool:
    """Not in `EE.UU.`, `E. coli` or `Yahoo! is`."""
    if after[:1].islower():
        return bool(_PLAIN_ENDING.search(before))
    return not before.endswith(".") or bool(_KOREAN_ENDING.search(before))
