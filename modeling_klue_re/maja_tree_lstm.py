"""The child-sum Tree-LSTM of Tai et al. (2015), run level by level over a whole batch of trees."""

import torch
from torch import Tensor, nn


class TreeLSTM(nn.Module):
    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.inputs = nn.Linear(width, 4 * size)
        self.children_sum = nn.Linear(size, 3 * size, bias=False)
        self.child = nn.Linear(size, size, bias=False)

    def forward(self, nodes: Tensor, parents: Tensor, depths: Tensor) -> Tensor:
        """The state of each node's subtree `[nodes, size]`. A root has depth 0, and its parent is not read."""
        order = depths.argsort(descending=True, stable=True)
        counts = depths.bincount().flip(0).tolist()
        rank = torch.empty_like(order)
        rank[order] = torch.cat([torch.arange(count, device=order.device) for count in counts])
        hidden = cell = nodes.new_zeros(0, self.size)
        slots, states = order[:0], []
        for inputs, level in zip(self.inputs(nodes)[order].split(counts), order.split(counts), strict=True):
            gates, forget = inputs.split([3 * self.size, self.size], -1)
            empty = torch.zeros_like(forget)
            kept = (forget[slots] + self.child(hidden)).sigmoid() * cell
            write, read, update = (gates + self.children_sum(empty.index_add(0, slots, hidden))).chunk(3, -1)
            cell = write.sigmoid() * update.tanh() + empty.index_add(0, slots, kept)
            hidden = read.sigmoid() * cell.tanh()
            slots = rank[parents[level]]
            states.append(hidden)
        return torch.cat(states)[order.argsort()]
