"""Finds where the sentences of a paragraph start. The splitter gets a copy in which nothing misleads it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import regex

from .text_languages import language_for

_WINDOW = 2**15  # characters
_MAY_END_A_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}…។།;:](?<![^\p{Greek}\p{Armenian}][;:])\W*\w")
_PLAIN_ENDING = regex.compile(r"\w{4}\.\s+$")

# The marks in these end no sentence, and open no quotation.
_MISLEADING = regex.compile(
    r"""(?x)
    (?=[\d"'‘’.!?。．！？「『“])(?:
        (?<!\w)"(?=\S)[^"]*\d"(*SKIP)(*FAIL) | (?<=[\d½¼¾])"                   # 5", but not "take 5"
      | (?<!\w)['‘’](?=\d\d[s.])                                               # the '90s
      | (?<=[\dＡ-Ｚａ-ｚ])．(?=[\dＡ-Ｚａ-ｚ])                                    # ３．５
      | \b\d+\.\ ?\d\d?\.(?:\ ?\d\d?\.)?(?:(?<=\p{Hangul}.{,30})|(?=.{,12}\p{Hangul}))  # a Korean date, to its last dot
      | \b\d+\.\ \d\d?\.\ \d                                                   # 15. 3. 2020
      | \.(?<=\p{Lu}\.\p{Lu}{1,2}\.)(?=\ \p{Lu}{2})                            # EE.UU. in a text in capitals
      | \.(?<=\b(?:Ms|Mx|Amb|Atty|Ft|Dña)\.)                                   # titles that the splitter lacks
      | \.(?<=\b[ap]\.m\.)(?=\ (?:\p{Lu}{1,3}T|UTC)\b)                         # 2 a.m. EST
      | (?<=[\p{Han}\p{Hiragana}\p{Katakana}])[「『“][^」』”]{,200}[」』”](?=\w)  # a quotation inside a sentence,
        # or one that a particle ties to what follows
      | [.!?。！？]{1,6}(?=[」』）”’"')]+
            (?:[とのがをはにも]|って|など|[고며는를을]|\ ?(?:이?라[고며는면]|하[고며]|고\ )))
      | 。(?=[をがはのにと][\p{Han}\p{Katakana}])                                # a name that ends in a stop
    )"""
)
_DISGUISES = str.maketrans(dict.fromkeys("\"'‘’“”「」『』.!?。．！？", "·"))
# Full stops that the splitter would miss: Khmer's, Tibetan's, and a Korean one with no space after it.
_UNKNOWN_STOP = regex.compile(r"[។៕།]|\.(?<=\p{Hangul}[다요죠까음됨]\.)(?=[\p{Hangul}\p{Lu}\d\"“])")
_SMALL_START = regex.compile(r"(?<=[。！？])[\d\p{Ll}]")  # the splitter would read on


def sentence_starts(paragraph: str, language: str) -> Iterator[int]:
    """All but the first."""
    if not _MAY_END_A_SENTENCE.search(paragraph):
        return
    try:
        from sentencex import segment
    except ImportError:
        raise ImportError("splitting a paragraph into sentences needs sentencex: pip install sentencex") from None
    plain = _MISLEADING.sub(lambda match: match[0].translate(_DISGUISES), paragraph)
    if not plain.isascii():
        plain = _SMALL_START.sub("X", _UNKNOWN_STOP.sub("。", plain))
    offset = 0
    for before, after in pairwise(_in_windows(partial(segment, language_for(plain, language)), plain)):
        offset = plain.index(before, offset) + len(before)
        if _is_a_cut(before[-20:], after):
            yield offset + len(after) - len(after.lstrip("』）"))


def _in_windows(segment: Callable[[str], list[str]], text: str) -> Iterator[str]:
    """The splitter's time grows with the square of its input."""
    start, size = 0, _WINDOW
    while start + size < len(text):
        sentences = segment(text[start : start + size])
        sure = sentences[: len(sentences) * 3 // 4]  # the others may lie in a quotation that the window cuts off
        for sentence in sure:
            start = text.index(sentence, start) + len(sentence)
            yield sentence
        size = _WINDOW if sure else 2 * size
    yield from segment(text[start:])


def _is_a_cut(before: str, after: str) -> bool:
    """Not in `EE.UU.`, `E. coli` or `Yahoo! is`."""
    return bool(_PLAIN_ENDING.search(before)) if after[:1].islower() else not before.endswith(".")
