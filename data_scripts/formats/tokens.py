"""Between the characters that our offsets count, and the words that benchmarks count."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Self

from modeling_klue_re.schema import Span
from modeling_klue_re.text_sentences import split_document

from ..errors import InputError, quote
from ..schema import Row, is_offsets
from . import Format
from .items import covers
from .losses import Part
from .offsets import offset

_WORD = re.compile(r"[^ \t\r\n]+")  # corpora have tokens of other space


class Tokens:
    """A text with the place of each word. Ends are exclusive."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self.text, self.spans, self.starts = text, spans, [start for start, _ in spans]
        self.words = [text[start:end] for start, end in spans]

    @classmethod
    def joined(cls, words: Sequence[str]) -> Self:
        starts = accumulate((len(word) + 1 for word in _checked(words)), initial=0)
        return cls(" ".join(words), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)])

    @classmethod
    def of(cls, row: Row, words: Sequence[Span] = ()) -> Self:
        """Of a record or a document. Its `words`, by default those between spaces, are cut where an entity ends."""
        text, entities = covers(row)
        edges, spans = sorted({edge for span in entities for edge in span}), list[Span]()
        for start, end in words or (word.span() for word in _WORD.finditer(text)):
            spans += pairwise([start, *edges[bisect(edges, start) : bisect_left(edges, end)], end])
        return cls(text, spans)

    def span(self, start: object, end: object, *, inclusive: bool = False) -> Span:
        """The characters of the tokens that a file names."""
        first, after = offset(start), offset(end) + inclusive
        if not 0 <= first < after <= len(self.spans):
            raise InputError(f"an entity at token {first} is no span of the {len(self.spans):,} tokens")
        return self.spans[first][0], self.spans[after - 1][1]

    def numbers(self, span: Span) -> Span:
        """The inverse of `span`."""
        return bisect_left(self.starts, span[0]), bisect_left(self.starts, span[1])

    def sentences(self, starts: Iterable[int], whole: Iterable[Span]) -> list[Span]:
        """Each one's token numbers. None starts within a run of tokens that must stay `whole`."""
        inner = {number for first, after in whole for number in range(first + 1, after)}
        firsts = {bisect_left(self.starts, start) for start in starts} - inner
        return list(pairwise(sorted({0, *firsts, len(self.spans)})))


class Tokenized(Format):
    """A format that has words instead of a text."""

    def left_out(self, row: Row) -> Iterable[str]:
        yield from super().left_out(row)
        if " ".join((tokens := Tokens.of(row)).words) != tokens.text:
            yield Part.SPACING


def joined_sentences(sentences: Sequence[list[str]]) -> tuple[Tokens, Row]:
    """Their tokens, and the beginning of their document."""
    tokens = Tokens.joined([word for sentence in sentences for word in _checked(sentence)])
    firsts = accumulate(map(len, sentences), initial=0)
    starts = [tokens.starts[first] for first in firsts if first < len(tokens.starts)]
    return tokens, {"text": tokens.text, "sentence_starts": starts}


def sentence_starts(document: Row) -> list[int]:
    """Those that came with it, or else our own."""
    if is_offsets(document.get("sentence_starts")):
        return document["sentence_starts"]
    return [sentence.start for sentence in split_document({"text": document["text"]})]


def sentence_numbers(starts: Sequence[int], spans: Iterable[Sequence[int]]) -> list[int]:
    """Those that the spans touch, each once."""
    touched = (range(max(bisect(starts, start) - 1, 0), bisect_left(starts, end)) for start, end in spans)
    return list(dict.fromkeys(chain.from_iterable(touched)))


def _checked(words: Sequence[str]) -> Sequence[str]:
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise InputError(f"expected a list of words, but found {quote(words)}")
    return words
