"""A sentence as words, each with the tokens that cover it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import regex
from torch import Tensor

from .batching import pad
from .pooling import mean_over, within
from .schema import Sentence, Span

# Where words have no space between them, or particles attach to names, an entity may end at any letter.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?V1)[\w--[{_UNSPACED}]]+|(?=\S)\X")
# No token is longer, so a text of more characters than this for each token cannot fit.
_LONGEST_TOKEN = 20


@dataclass
class Example:
    """A sentence, ready for a model.

    Attributes:
        ids: its tokens.
        words: each word's characters.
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


def find_words(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)] or [(0, len(text))]


def too_long(tokenizer: Any, limit: int, text: str) -> bool:
    """Whether `text` and the two control tokens are more than `limit` tokens."""
    if not limit // 4 < len(text) < limit * _LONGEST_TOKEN:
        return len(text) > limit
    return len(_backend(tokenizer).encode(text, add_special_tokens=False)) + 2 > limit


def tokenize(
    tokenizer: Any, limit: int, sentences: Sequence[Sentence], words: Sequence[list[Span]] | None = None
) -> list[Example]:
    """The text is tokenized whole, as the backbone knows it, and words then find their tokens by offset."""
    texts = [sentence.text for sentence in sentences]
    encodings = _backend(tokenizer).encode_batch(texts, add_special_tokens=False)
    opening, closing = tokenizer.cls_token_id, tokenizer.sep_token_id
    examples = []
    for sentence, spans, encoding in zip(sentences, words or map(find_words, texts), encodings, strict=True):
        ids = encoding.ids[: limit - 2]
        tokens, bounds = np.array(encoding.offsets[: len(ids)]).reshape(-1, 2), np.array(spans)
        first = np.searchsorted(tokens[:, 1], bounds[:, 0], "right")
        end = np.maximum(np.searchsorted(tokens[:, 0], bounds[:, 1]), first + 1)
        shared = end[:-1] > first[1:]
        sharing = np.append(False, shared) + 2 * np.append(shared, False)
        examples.append(Example(sentence, [opening, *ids, closing], spans, np.stack([first + 1, end + 1, sharing], 1)))
    return examples


def word_means(token_states: Tensor, examples: Sequence[Example]) -> Tensor:
    """Each word's mean over its tokens, and zeros for padding."""
    pieces, _ = pad([example.pieces for example in examples], token_states.device)
    return mean_over(token_states, within(pieces[..., 0], pieces[..., 1], token_states.shape[1]))


def _backend(tokenizer: Any) -> Any:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    return backend
