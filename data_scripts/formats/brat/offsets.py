"""The ways in which a file's offsets may count its text."""

import re
from collections.abc import Callable, Iterator, Sequence

from ...rows.cells import COMBINING, clean

_LETTER = re.compile(rf"(?s)\r\n|.{COMBINING}*")
# Editors and git change line ends and compose letters after the offsets were written. JavaScript counts UTF-16 units.
_WIDTHS: tuple[Callable[[str], int], ...] = (
    lambda letter: len(letter.replace("\r\n", "\n")),
    lambda letter: 2 if letter == "\n" else len(letter),
    lambda letter: len(clean(letter)),
    lambda letter: len(letter.encode("utf-16-le")) // 2,
)


def countings(text: str) -> Iterator[Sequence[int]]:
    """For each way of counting, the likeliest first: the index in `text` that each offset means."""
    yield range(len(text) + 1)
    yield [0, *range(len(text) + 1)]  # a byte order mark was counted
    for width in _WIDTHS:
        yield [*(letter.start() for letter in _LETTER.finditer(text) for _ in range(width(letter[0]))), len(text)]
