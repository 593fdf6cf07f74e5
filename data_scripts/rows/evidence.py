"""The sentences of a document that support a relation."""

from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from modeling_klue_re.schema import Span
from modeling_klue_re.text_sentences import sentence_spans

from ..schema import Row, unbroken

GAP = " … "


def cover(entity: Row) -> Span:
    """From its first character to its last, though it be discontinuous."""
    return entity["spans"][0][0], entity["spans"][-1][1]


class Quote(NamedTuple):
    """The pieces of a document at `spans`, with a `GAP` between them."""

    text: str
    spans: tuple[Span, ...]

    def inside(self, offset: int) -> int:
        """From an offset in the document to one in the quote."""
        begun = (span for span in self.spans if span[0] <= offset)
        return sum(offset - start if offset <= end else end - start + len(GAP) for start, end in begun)

    def outside(self, offset: int) -> int:
        """The inverse of `inside`."""
        for start, end in self.spans[:-1]:
            if offset <= end - start:
                return start + offset
            offset -= end - start + len(GAP)
        return self.spans[-1][0] + offset

    def record(self, subject: Row, object_: Row) -> Row:
        """With the places of both entities, so that a triple is also a record."""
        record: Row = {"sentence": self.text}
        for role, entity in ("subject_entity", subject), ("object_entity", object_):
            start, end = map(self.inside, cover(entity))
            record[role] = {"word": self.text[start:end], "start_idx": start, "end_idx": end - 1}
        return record


class Sentences:
    """A text, which is cut when it is first needed."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._quotes: dict[tuple[Span, ...], Quote] = {}  # so that the relations of a sentence share one copy

    @cached_property
    def _spans(self) -> list[Span]:
        return sentence_spans(self._text) or [(0, len(self._text))]

    def quote(self, subject: Row, object_: Row, evidence: Sequence[Sequence[int]] | None) -> Quote:
        """The `evidence` and the sentences of both entities. Without evidence, all from one entity to the other."""
        ends = cover(subject), cover(object_)
        if evidence:
            unseen = (end for end in ends if not any(start <= end[0] and end[1] <= stop for start, stop in evidence))
            spans = tuple((start, end) for start, end in unbroken(self._text, [*evidence, *map(self._around, unseen)]))
        else:
            spans = (self._around(ends[0] + ends[1]),)
        if spans not in self._quotes:
            self._quotes[spans] = Quote(GAP.join(self._text[start:end] for start, end in spans), spans)
        return self._quotes[spans]

    def _around(self, offsets: Sequence[int]) -> Span:
        start, end = min(offsets), max(offsets)
        return min(start, self._holding(start)[0]), max(end, self._holding(end - 1)[1])

    def _holding(self, offset: int) -> Span:
        return self._spans[max(bisect(self._spans, (offset + 1,)) - 1, 0)]
