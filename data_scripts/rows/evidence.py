"""The stretch of a document that supports a relation."""

from bisect import bisect
from collections.abc import Sequence
from functools import cached_property

from modeling_klue_re.schema import Span
from modeling_klue_re.text_sentences import sentence_spans

from ..schema import Row


def cover(entity: Row) -> Span:
    """From its first character to its last, though it be discontinuous."""
    return entity["spans"][0][0], entity["spans"][-1][1]


class Sentences:
    """A text, which is cut when it is first needed."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._stretches: dict[Span, str] = {}  # so that the relations of a sentence share one copy

    @cached_property
    def _spans(self) -> list[Span]:
        return sentence_spans(self._text) or [(0, len(self._text))]

    def around(self, offsets: Sequence[int]) -> tuple[int, str]:
        """The start and the text of the sentences from the least offset to the greatest."""
        start, end = min(offsets), max(offsets)
        start, end = min(start, self._holding(start)[0]), max(end, self._holding(end - 1)[1])
        return start, self._stretches.setdefault((start, end), self._text[start:end])

    def _holding(self, offset: int) -> Span:
        return self._spans[max(bisect(self._spans, (offset + 1,)) - 1, 0)]
