"""The index work that takes a batch's real tokens out of their padding."""

from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor

# A CPU pays for padded attention, so rows shorter than this share of a block's width start a new block.
# An accelerator pays for launches instead, and takes the batch as one block.
_MIN_FILL = 0.7


class _Route(NamedTuple):
    """The source row of each target row, and the target rows that have none."""

    source: Tensor
    holes: Tensor

    def __call__(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, self.source).index_fill_(0, self.holes, 0)


class _Move(torch.autograd.Function):
    """Moves rows one to one. The gradient takes the way back, which is much faster than a scatter-add."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, there: _Route, back: _Route) -> Tensor:
        ctx.back = back
        return there(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.back(gradient), None, None


class Selection:
    """Some rows out of `total`, gathered into a dense matrix.

    A few `filler` rows of zeros round its height up: kernels are built or chosen anew for each shape that they meet.
    """

    def __init__(self, index: Tensor, total: int) -> None:
        count = len(index)
        self.filler = -count % (1 << max(count.bit_length() - 6, 0) if index.is_cpu else 64)
        rows = torch.arange(count + self.filler, device=index.device)
        source = torch.full((total,), -1, device=index.device).index_copy_(0, index, rows[:count])
        self._gather = _Route(torch.cat([index, index.new_zeros(self.filler)]), rows[count:])
        self._scatter = _Route(source.clamp(min=0), (source < 0).nonzero()[:, 0])

    def gather(self, rows: Tensor) -> Tensor:
        return _Move.apply(rows, self._gather, self._scatter)

    def scatter(self, rows: Tensor) -> Tensor:
        """The inverse of `gather`, with zeros in the rows that were left out."""
        return _Move.apply(rows, self._scatter, self._gather)


def chunks(rows: Tensor, size: int) -> Tensor:
    """`[rows, ...]` as `[chunks, size, ...]`, filled up with zeros."""
    return torch.cat([rows, rows.new_zeros(-len(rows) % size, *rows.shape[1:])]).unflatten(0, (-1, size))


def around(chunked: Tensor) -> Tensor:
    """Each chunk between its two neighbours."""
    edge = torch.zeros_like(chunked[:1])
    return torch.cat([torch.cat([edge, chunked[:-1]]), chunked, torch.cat([chunked[1:], edge])], 1)


class Packing:
    """The real tokens of a right-padded batch.

    Attributes:
        tokens: those among the flattened batch. Linear layers see them as one matrix.
    """

    def __init__(self, mask: Tensor) -> None:
        self._mask, self._lengths = mask, mask.sum(1).tolist()
        self.tokens = Selection(mask.flatten().nonzero()[:, 0], mask.numel())
        self.longest = max(self._lengths)
        self._bands: dict[int, Tensor] = {}

    @cached_property
    def positions(self) -> Tensor:
        """Each token's place in its row."""
        return self.tokens.gather(torch.arange(self._mask.shape[1], device=self._mask.device).repeat(len(self._mask)))

    def band(self, window: int) -> Tensor:
        """For `chunks` of the tokens: which of those `around` a token's chunk are in its row and in its `window`."""
        if window not in self._bands:
            rows = torch.arange(1, len(self._mask) + 1, device=self._mask.device)  # the filler is row 0
            rows = chunks(self.tokens.gather(rows.repeat_interleave(self._mask.shape[1])), window)
            places = torch.arange(-window, 2 * window, device=rows.device)
            is_near = (places[window:-window, None] - places).abs() <= window
            self._bands[window] = is_near & (rows[:, :, None] == around(rows)[:, None])
        return self._bands[window]

    @cached_property
    def bounds(self) -> tuple[Tensor, int]:
        """Where each row starts and the last one ends, and the greatest length. The filler counts as one more row."""
        lengths = [*self._lengths, self.tokens.filler]
        return self._mask.new_tensor([0, *accumulate(lengths)], dtype=torch.int32), max(lengths)

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Neighbouring rows of one length: how many, and that length. The filler counts as one more row."""
        return [(len(list(rows)), length) for length, rows in groupby([*self._lengths, self.tokens.filler]) if length]

    @cached_property
    def blocks(self) -> tuple[Selection, list[Tensor]]:
        """Rows of similar length, padded to one width: the real tokens among all blocks, and each block's mask."""
        blocks: list[tuple[int, list[int]]] = []
        for row, length in sorted(enumerate(self._lengths), key=lambda item: -item[1]):
            width = max(length + -length % 8, 8)
            if not blocks or (self._mask.is_cpu and width < _MIN_FILL * blocks[-1][0]):
                blocks.append((width, []))
            blocks[-1][1].append(row)

        first_slots, total = [0] * len(self._lengths), 0
        for width, members in blocks:
            for row in members:
                first_slots[row], total = total, total + width

        rows, columns = self._mask.nonzero(as_tuple=True)
        lengths = rows.new_tensor(self._lengths)
        masks = [torch.arange(width, device=rows.device) < lengths[members, None] for width, members in blocks]
        return Selection(rows.new_tensor(first_slots)[rows] + columns, total), masks
