"""A sentence as words, each with the tokens that cover it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np
from torch import Tensor

from .batching import pad
from .pooling import mean_over, within
from .schema import Sentence, Span
from .text_cuts import find_words
from .text_reading import Reading, Vocabulary, read

# No token is longer, so a text of more characters than this for each token cannot fit.
_LONGEST_TOKEN = 20


@dataclass
class Example:
    """A sentence, ready for a model.

    Attributes:
        ids: its tokens.
        words: each word's characters, in the sentence as it was given.
        pieces: for each word its first token, one past its last, and 1 and 2 added if it shares those with a neighbour.
        features: whatever else the model computes once.
    """

    sentence: Sentence
    ids: list[int]
    words: list[Span]
    pieces: np.ndarray
    features: dict[str, Any] = field(default_factory=dict)

    def word_ranges(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """The words that each span of characters touches."""
        ranges = []
        for start, end in spans:
            first = min(bisect_right(self.words, start, key=lambda word: word[1]), len(self.words) - 1)
            ranges.append((first, max(bisect_left(self.words, end, key=lambda word: word[0]), first + 1)))
        return tuple(ranges)

    def word_numbers(self, spans: Iterable[Span]) -> list[int]:
        return sorted({word for first, end in self.word_ranges(spans) for word in range(first, end)})

    def character_spans(self, ranges: Iterable[Span]) -> tuple[Span, ...]:
        return tuple((self.words[first][0], self.words[end - 1][1]) for first, end in ranges)


def too_long(tokenizer: Any, limit: int, text: str) -> bool:
    """Whether `text` and the two control tokens are more than `limit` tokens."""
    if not limit // 4 < len(text) < limit * _LONGEST_TOKEN:
        return len(text) > limit
    if len(normalize("NFKC", text).encode()) + 3 <= limit:  # at worst a token for each byte, and one for a first space
        return False
    (reading,) = read_sentences(tokenizer, [Sentence(text)])
    return len(tokenizer.backend_tokenizer.encode(reading.text, add_special_tokens=False)) + 2 > limit


def count_tokens(tokenizer: Any, text: str) -> int:
    return len(plain_backend(tokenizer).encode(read(text).text, add_special_tokens=False))


def read_sentences(tokenizer: Any, sentences: Iterable[Sentence]) -> list[Reading]:
    vocabulary = vocabulary_of(tokenizer)
    return [read(sentence.text, vocabulary) for sentence in sentences]


def tokenize(tokenizer: Any, limit: int, sentences: Sequence[Sentence], cuts: Collection[str] = ()) -> list[Example]:
    readings = read_sentences(tokenizer, sentences)
    return align(tokenizer, limit, sentences, readings, [find_words(reading.text, cuts) for reading in readings])


def align(
    tokenizer: Any, limit: int, sentences: Sequence[Sentence], readings: Sequence[Reading], words: Sequence[list[Span]]
) -> list[Example]:
    """Each reading is tokenized whole, as the backbone knows text, and its `words` then find their tokens by offset."""
    encodings = plain_backend(tokenizer).encode_batch([one.text for one in readings], add_special_tokens=False)
    opening, closing = tokenizer.cls_token_id, tokenizer.sep_token_id
    examples = []
    for sentence, reading, spans, encoding in zip(sentences, readings, words, encodings, strict=True):
        ids = encoding.ids[: limit - 2]
        tokens, bounds = np.array(encoding.offsets[: len(ids)]).reshape(-1, 2), np.array(spans)
        first = np.searchsorted(tokens[:, 1], bounds[:, 0], "right")
        end = np.maximum(np.searchsorted(tokens[:, 0], bounds[:, 1]), first + 1)
        shared = end[:-1] > first[1:]
        sharing = np.append(False, shared) + 2 * np.append(shared, False)
        given = spans if len(reading.text) == len(sentence.text) else list(map(reading.as_given, spans))
        examples.append(Example(sentence, [opening, *ids, closing], given, np.stack([first + 1, end + 1, sharing], 1)))
    return examples


def word_means(token_states: Tensor, examples: Sequence[Example]) -> Tensor:
    """Each word's mean over its tokens, and zeros for padding."""
    pieces, _ = pad([example.pieces for example in examples], token_states.device)
    return mean_over(token_states, within(pieces[..., 0], pieces[..., 1], token_states.shape[1]))


def vocabulary_of(tokenizer: Any) -> Vocabulary:
    backend = plain_backend(tokenizer)

    @cache
    def tokens(word: str) -> list[int]:
        ids = backend.encode(f" {word}", add_special_tokens=False).ids  # the space makes a byte-level one start a word
        return ids * (len(word) + 1) if ids == [tokenizer.unk_token_id] else ids  # an unknown word is no common one

    return tokens


def plain_backend(tokenizer: Any) -> Any:
    """One that neither pads nor cuts, and takes a control token in a text for ordinary letters."""
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    return backend
