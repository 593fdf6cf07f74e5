"""The index work that takes a batch's real tokens out of their padding."""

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

    Zero rows round its height up by at most 3%: CPU kernels are compiled and cached for each shape that they meet.
    """

    def __init__(self, index: Tensor, total: int) -> None:
        count = len(index)
        filler = -count % (1 << max(count.bit_length() - 6, 0))
        rows = torch.arange(count + filler, device=index.device)
        source = torch.full((total,), -1, device=index.device).index_copy_(0, index, rows[:count])
        self._gather = _Route(torch.cat([index, index.new_zeros(filler)]), rows[count:])
        self._scatter = _Route(source.clamp(min=0), (source < 0).nonzero()[:, 0])

    def gather(self, rows: Tensor) -> Tensor:
        return _Move.apply(rows, self._gather, self._scatter)

    def scatter(self, rows: Tensor) -> Tensor:
        """The inverse of `gather`, with zeros in the rows that were left out."""
        return _Move.apply(rows, self._scatter, self._gather)


class Packing:
    """Two layouts of a right-padded batch.

    Linear layers see the real tokens as one matrix. Attention sees blocks: rows of similar length, padded to the
    block's width.

    Attributes:
        tokens: the real tokens among the flattened batch.
        slots: the real tokens among the flattened blocks.
        masks: for each block, a `[rows, width]` mask of its real tokens.
    """

    def __init__(self, mask: Tensor) -> None:
        lengths = mask.sum(1)
        blocks: list[tuple[int, list[int]]] = []
        for row, length in sorted(enumerate(lengths.tolist()), key=lambda item: -item[1]):
            width = max(length + -length % 8, 8)
            if not blocks or (mask.is_cpu and width < _MIN_FILL * blocks[-1][0]):
                blocks.append((width, []))
            blocks[-1][1].append(row)

        first_slots, total = [0] * len(mask), 0
        for width, members in blocks:
            for row in members:
                first_slots[row], total = total, total + width

        rows, columns = mask.nonzero(as_tuple=True)
        self.tokens = Selection(rows * mask.shape[1] + columns, mask.numel())
        self.slots = Selection(rows.new_tensor(first_slots)[rows] + columns, total)
        self.masks = [torch.arange(width, device=mask.device) < lengths[members, None] for width, members in blocks]
