"""The joint model's layers, from words to spans, entities and pairs."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import Dropout, rare_labels
from .pooling import mean_over

_SPAN_SIZE, ENTITY_SIZE, PAIR_SIZE, _PATH_SIZE = 256, 384, 192, 32
_DISTANCES = 32


def embedding(count: int, size: int) -> nn.Embedding:
    table = nn.Embedding(count, size)
    nn.init.normal_(table.weight, std=0.2)
    return table


def label_set_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Pushes true labels above zero and the others below. Like a softmax, it attends to the worst offender."""
    sides = torch.stack([logits.masked_fill(truth, -torch.inf), (-logits).masked_fill(~truth, -torch.inf)])
    return functional.pad(sides, (0, 1)).logsumexp(-1).sum()


class SpanScorer(nn.Module):
    """Scores each span from its first and last words, the words around it, its mean and its length."""

    def __init__(self, width: int, longest: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(width, 5 * _SPAN_SIZE, bias=False)
        self.sharing = embedding(4, 2 * _SPAN_SIZE)
        self.length = embedding(longest, _SPAN_SIZE)
        self.classify = nn.Sequential(nn.GELU(), Dropout(dropout), rare_labels(_SPAN_SIZE, outputs))

    def forward(self, words: Tensor, sharing: Tensor, homes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of all spans, and for each its row, its first word and one past its last.

        `homes` is each word's sentence, which no span leaves, and -1 for padding.
        """
        first, last, before, after, inner = self.project(words).chunk(5, -1)
        opens, closes = self.sharing(sharing).chunk(2, -1)
        sums = inner.cumsum(1)
        starts = torch.cat([first + opens + functional.pad(before, (0, 0, 1, -1)), inner - sums], -1).flatten(0, 1)
        ends = torch.cat([last + closes + functional.pad(after, (0, 0, -1, 1)), sums], -1).flatten(0, 1)

        longest = self.length.num_embeddings
        ahead = functional.pad(homes, (0, longest - 1), value=-1).unfold(1, longest, 1)
        row, start, extra = ((ahead == homes[..., None]) & (ahead >= 0)).nonzero().unbind(1)
        at = row * homes.shape[1] + start
        bounds, total = (starts.index_select(0, at) + ends.index_select(0, at + extra)).chunk(2, -1)
        states = bounds + total / (extra[:, None] + 1) + self.length(extra)
        return self.classify(states), torch.stack([row, start, start + extra + 1], 1)


class Mentions(NamedTuple):
    """A batch's entities, padded to `[batch, entities]`."""

    first: Tensor
    last: Tensor
    types: Tensor
    inside: Tensor  # [batch, entities, words]
    mask: Tensor


class EntityEncoder(nn.Module):
    """An entity's state, from its first and last words, its mean, the word before it and its type."""

    def __init__(self, width: int, types: int) -> None:
        super().__init__()
        self.project = nn.Linear(4 * width, ENTITY_SIZE)
        self.entity_type = embedding(types, ENTITY_SIZE)
        self.size = ENTITY_SIZE

    def forward(self, words: Tensor, mentions: Mentions) -> Tensor:
        columns = torch.arange(words.shape[1], device=words.device)
        picked = torch.stack([mentions.first, mentions.last, mentions.first - 1], 2)[..., None] == columns
        masks = torch.cat([picked, mentions.inside[:, :, None]], 2).flatten(1, 2)
        parts = mean_over(words, masks).reshape(*mentions.mask.shape, -1)
        return functional.gelu(self.project(parts) + self.entity_type(mentions.types))


class Grid:
    """Moves between the pairs that a mask `[batch, subjects, objects]` picks, as rows of a matrix, and that shape."""

    def __init__(self, mask: Tensor) -> None:
        self.shape, size = mask.shape, mask.shape[1]
        self.rows, subjects, objects = mask.nonzero().unbind(1)
        self.subjects, self.objects = self.rows * size + subjects, self.rows * size + objects
        self.cells = self.subjects * size + objects
        self.counts = self.of_subject(mask.sum(2))[:, None]

    @cached_property
    def reverse(self) -> Tensor:
        """The mask must be symmetric."""
        return self.number_of(self.objects, self.subjects)

    def number_of(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return torch.searchsorted(self.cells, subjects * self.shape[1] + objects % self.shape[1])

    def of_subject(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self.subjects)

    def of_object(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self.objects)

    def spread(self, pairs: Tensor) -> Tensor:
        cells = pairs.new_zeros(self.shape[0] * self.shape[1] ** 2, pairs.shape[1])
        return cells.index_copy(0, self.cells, pairs).view(*self.shape, pairs.shape[1])

    def pick(self, cells: Tensor) -> Tensor:
        return cells.flatten(0, 2).index_select(0, self.cells)


class PairScorer(nn.Module):
    """Scores each ordered pair from both entities, their product, their distance and the words between them."""

    def __init__(self, width: int, outputs: int, rounds: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.roles = nn.Linear(ENTITY_SIZE, 4 * PAIR_SIZE)
        self.product = nn.Linear(PAIR_SIZE, PAIR_SIZE)
        self.between = nn.Linear(width, PAIR_SIZE, bias=False)
        self.words_apart = embedding(2 * _DISTANCES + 1, PAIR_SIZE)
        self.entities_apart = embedding(2 * _DISTANCES + 1, PAIR_SIZE)
        self.rounds = nn.ModuleList(_Round(dropout) for _ in range(rounds))
        self.classify = nn.Sequential(
            nn.LayerNorm(PAIR_SIZE), nn.GELU(), Dropout(dropout), rare_labels(PAIR_SIZE, outputs)
        )

    def forward(self, words: Tensor, entities: Tensor, mentions: Mentions) -> Tensor:
        """Logits `[batch, subjects, objects, outputs]`. The work runs on the real pairs alone."""
        grid = Grid(mentions.mask[:, :, None] & mentions.mask[:, None])
        return grid.spread(self.logits(self.states(words, entities, mentions, grid), grid))

    def states(self, words: Tensor, entities: Tensor, mentions: Mentions, grid: Grid) -> Tensor:
        subjects, objects = self.roles(self.dropout(entities)).chunk(2, -1)
        (subject, left), (object_, right) = grid.of_subject(subjects).chunk(2, -1), grid.of_object(objects).chunk(2, -1)

        first, last = mentions.first, mentions.last
        ahead = grid.of_object(first) - grid.of_subject(last)
        behind = grid.of_subject(first) - grid.of_object(last)
        rank = ((first[:, None] < first[..., None]) & mentions.mask[:, None]).sum(-1)
        distances = ahead.clamp(min=0) - behind.clamp(min=0), grid.of_object(rank) - grid.of_subject(rank)
        words_apart, entities_apart = (one.clamp(-_DISTANCES, _DISTANCES) + _DISTANCES for one in distances)

        sums = self.between(words).cumsum(1).flatten(0, 1)
        gap = (torch.maximum(ahead, behind) - 1).clamp(min=0)
        start = grid.rows * words.shape[1] + torch.minimum(grid.of_subject(last), grid.of_object(last))
        between = (sums.index_select(0, start + gap) - sums.index_select(0, start)) / gap.clamp(min=1)[:, None]

        pairs = subject + object_ + self.product(left * right) + between
        return pairs + self.words_apart(words_apart) + self.entities_apart(entities_apart)

    def logits(self, pairs: Tensor, grid: Grid) -> Tensor:
        for step in self.rounds:
            pairs = step(pairs, grid)
        return self.classify(pairs)


class _Round(nn.Module):
    """Tells each pair about its reverse, about its rivals for either entity, and about paths through a third one.

    Relations are far from independent: an action has one subject, and `a and b` share theirs.
    """

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(PAIR_SIZE)
        self.project = nn.Linear(2 * PAIR_SIZE, PAIR_SIZE + 4 * _PATH_SIZE)
        self.context = nn.Linear(5 * _PATH_SIZE, PAIR_SIZE)
        self.update = nn.Sequential(nn.GELU(), Dropout(dropout), nn.Linear(PAIR_SIZE, PAIR_SIZE))

    def forward(self, pairs: Tensor, grid: Grid) -> Tensor:
        normed = self.norm(pairs)
        own, messages = self.project(torch.cat([normed, normed.index_select(0, grid.reverse)], -1)).split(
            [PAIR_SIZE, 4 * _PATH_SIZE], -1
        )
        claims, out, back = grid.spread(messages.relu()).split([2 * _PATH_SIZE, _PATH_SIZE, _PATH_SIZE], -1)
        strongest = claims.amax(2)
        paths = grid.pick(torch.einsum("bikc,bkjc->bijc", out, back)) * grid.counts**-0.5
        context = self.context(torch.cat([grid.of_subject(strongest), grid.of_object(strongest), paths], -1))
        return pairs + self.update(own + context)
