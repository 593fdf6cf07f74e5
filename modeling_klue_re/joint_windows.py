"""Reads a passage that is longer than the backbone's input."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .batching import pad
from .schema import Passage, Sentence, Span, shifted
from .text_cuts import find_words
from .text_reading import Reading
from .text_words import Example, align, read_sentences

_OVERLAP = 1 / 8  # of a window


def tokenize_passages(tokenizer: Any, passages: Sequence[Passage], cuts: Sequence[str]) -> list[Example]:
    """Each sentence is read as it would be alone. `homes` is each word's sentence, and `window` the input's limit."""
    sentences = (Sentence(passage.text[start:end]) for passage in passages for start, end in passage.bounds)
    parts = iter(read_sentences(tokenizer, sentences))
    readings, words, homes = [], [], []
    for passage in passages:
        text, origins, spans, counts = "", list[int](), list[Span](), []
        for (start, _), part in zip(passage.bounds, parts, strict=False):
            if origins and origins[-1] + 1 < start:
                text, origins = f"{text} ", [*origins, start - 1]
            spans += (own := shifted(find_words(part.text, cuts), len(text)))
            counts.append(len(own))
            text += part.text
            origins += [start + origin for origin in part.origins]
        readings.append(Reading(text, origins))
        words.append(spans)
        homes.append(np.repeat(np.arange(len(counts)), counts))
    examples = align(tokenizer, np.iinfo(np.int32).max, passages, readings, words)
    for example, numbers in zip(examples, homes, strict=True):
        example.features |= {"homes": numbers, "window": tokenizer.model_max_length}
    return examples


def encode_in_windows(
    encode: Callable[[Sequence[list[int]]], Tensor], examples: Sequence[Example], device: torch.device
) -> Tensor:
    """`[batch, tokens, width]`. Where two windows overlap, a token has its state from the one that it is deeper in."""
    windows: list[list[int]] = []
    sources = []
    for example in examples:
        opening, *tokens, closing = example.ids
        places = [(len(windows), 0)]
        for start, end, own in _windows(len(tokens), example.features["window"] - 2):
            places += [(len(windows), at - start + 1) for at in own]
            windows.append([opening, *tokens[start:end], closing])
        sources.append([*places, (len(windows) - 1, len(windows[-1]) - 1)])
    return encode(windows)[pad(sources, device)[0].unbind(-1)]


def _windows(length: int, room: int) -> Iterator[tuple[int, int, range]]:
    """As few as possible, and equally wide: the start and end of each, and the tokens that it gives their states."""
    overlap = int(room * _OVERLAP)
    count = max(ceil((length - overlap) / (room - overlap)), 1)
    width = ceil((length + (count - 1) * overlap) / count)
    starts = [number * (length - width) // max(count - 1, 1) for number in range(count)]
    middles = [(start + width + following) // 2 for start, following in pairwise(starts)]
    for start, own in zip(starts, pairwise([0, *middles, length]), strict=True):
        yield start, start + width, range(*own)
