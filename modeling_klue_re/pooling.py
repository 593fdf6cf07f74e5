"""Means over ranges of positions."""

import torch
from torch import Tensor


def within(starts: Tensor, ends: Tensor, length: int) -> Tensor:
    """The mask `[batch, ranges, length]` of each range's positions."""
    columns = torch.arange(length, device=starts.device)
    return (starts[..., None] <= columns) & (columns < ends[..., None])


def mean_over(states: Tensor, inside: Tensor) -> Tensor:
    """The mean of the `states` in each mask. An empty one gives zeros."""
    return (inside / inside.sum(-1, keepdim=True).clamp(min=1)).to(states.dtype) @ states
