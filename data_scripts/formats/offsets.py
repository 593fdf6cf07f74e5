"""The ways in which a file's offsets may count its text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from ..errors import InputError, quote
from ..rows.cells import COMBINING, as_integer, clean

type Claim = tuple[int, int, str | None]
"""A start, an exclusive end, and the words between them if the file has those."""

_LETTER = re.compile(rf"(?s)\r\n|.{COMBINING}*")
# Editors and git change line ends and compose letters after the offsets were written.
_WIDTHS: tuple[Callable[[str], int], ...] = (
    lambda letter: len(letter.replace("\r\n", "\n")),
    lambda letter: 2 if letter == "\n" else len(letter),
    lambda letter: len(clean(letter)),
    lambda letter: sum(map(_units, clean(letter))),
)


def countings(text: str) -> Iterator[Sequence[int]]:
    """For each way of counting, the likeliest first: the index in `text` that each offset means."""
    yield range(len(text) + 1)
    yield [0, *range(len(text) + 1)]  # a byte order mark was counted
    for width in _WIDTHS:
        yield [*(letter.start() for letter in _LETTER.finditer(text) for _ in range(width(letter[0]))), len(text)]
    yield from_utf16(text)
    yield [*(at for at, letter in enumerate(text) for _ in letter.encode(errors="replace")), len(text)]


def from_utf16(text: str) -> list[int]:
    """The index that each offset means in JavaScript and Java, where an emoji counts twice."""
    return [*(at for at, letter in enumerate(text) for _ in range(_units(letter))), len(text)]


def to_utf16(text: str) -> list[int]:
    return [0, *accumulate(map(_units, text))]


def offset(value: object) -> int:
    """Also from 12.0 or "12", as a trip through a table leaves it."""
    if (number := as_integer(value)) is None:
        raise InputError(f"an offset is {quote(value)}, not a whole number")
    return number


def placed(text: str, claims: Sequence[Claim], ways: Iterable[Sequence[int]] | None = None) -> list[list[int]]:
    """Each claim's span, in the first way of counting that fits them all. Otherwise, the best way's first fault."""
    if not isinstance(text, str):
        raise InputError(f"the text is {quote(text)}")
    claims, attempts = [(offset(start), offset(end), words) for start, end, words in claims], []
    for indices in ways or countings(text):
        if not (faults := [fault for claim in claims if (fault := _fault(text, indices, *claim))]):
            return [[indices[start], indices[end]] for start, end, _ in claims]
        attempts.append(faults)
    raise InputError(min(attempts, key=len)[0])


def _fault(text: str, indices: Sequence[int], start: int, end: int, words: str | None) -> str | None:
    if not 0 <= start < end < len(indices):
        return f"the offsets {start} to {end} are no span of a text of {len(text):,} characters"
    found = text[indices[start] : indices[end]]
    if words is not None and _spelling(found) != _spelling(words):
        return f"an entity is {quote(words)}, but its offsets {start} to {end} hold {quote(found)}"
    return None


def _spelling(words: str) -> list[str]:
    return clean(words).replace(r"\n", " ").split()  # some Label Studio exports escape a line break


def _units(letter: str) -> int:
    return 1 + (letter > "\uffff")
