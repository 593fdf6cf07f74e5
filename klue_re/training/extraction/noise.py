"""Varies the training sentences at each step, so that a small corpus is not learned by heart."""

from collections.abc import Sequence
from dataclasses import replace
from random import choice, random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from modeling_klue_re import Extractor
from modeling_klue_re.text_words import Example

from ...progress import progress
from .word_order import reverse_phrases

_NEIGHBOURS = 12
_TOKENS_AT_ONCE = 256


class Noise:
    """It draws from the global generators, whose state a checkpoint holds."""

    def __init__(
        self,
        model: Extractor,
        tokenizer: Any,
        train: Sequence[Example],
        *,
        mask: float = 0,
        substitute: float = 0,
        reverse: float = 0,
    ) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.mask_id = tokenizer.mask_token_id
        self.mask_share = 0 if self.mask_id is None else mask
        self.substitute_share, self.reverse_share = substitute, reverse
        self.substitutes: dict[int, list[int]] = {}
        if self.substitute_share:
            tokens = sorted({token for example in train for token in example.ids})
            table = model.encoder.get_input_embeddings().weight[: len(tokenizer)]
            self.substitutes = nearest_tokens(table, tokens, tokenizer.all_special_ids)

    def __call__(self, example: Example) -> Example:
        if random() < self.reverse_share:
            (example,) = self.model.prepare([reverse_phrases(example.sentence)], self.tokenizer)
        opening, *tokens, closing = example.ids
        tokens = list(map(self._substituted, tokens))
        if self.mask_share:
            tokens = torch.tensor(tokens).masked_fill(torch.rand(len(tokens)) < self.mask_share, self.mask_id).tolist()
        return replace(example, ids=[opening, *tokens, closing])

    def _substituted(self, token: int) -> int:
        return choice(self.substitutes.get(token, [token])) if random() < self.substitute_share else token


@torch.no_grad()
def nearest_tokens(table: Tensor, tokens: Sequence[int], special: Sequence[int]) -> dict[int, list[int]]:
    """By the angle of their embeddings. Those are a word's other forms, translations, synonyms and opposites."""
    table = functional.normalize(table - table.mean(0))
    nearest: list[list[int]] = []
    for some in progress(torch.tensor(tokens).split(_TOKENS_AT_ONCE), "finding substitutes", unit="batches"):
        likeness = table[some] @ table.T
        likeness[:, special] = likeness[range(len(some)), some] = -torch.inf
        nearest += likeness.topk(_NEIGHBOURS).indices.tolist()
    return dict(zip(tokens, nearest, strict=True))
