"""Batches for inference."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

# Rows are sorted by length within a window, so that memory stays flat however long the input is.
WINDOW = 1024


def rows_of(collection: Any) -> Iterable[Any]:
    """Iterating over a DataFrame, or over a dict of columns, would give the columns' names."""
    if isinstance(collection, Mapping):
        return (dict(zip(collection, row, strict=True)) for row in zip(*collection.values(), strict=True))
    return collection.to_dict("records") if hasattr(collection, "iterrows") else collection


def token_budget(device: torch.device) -> int:
    """A CPU is fastest while a batch's activations fit its cache, and an accelerator once it is kept busy."""
    return 1024 if device.type == "cpu" else 32768


def token_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Row numbers, longest first, in batches of at most `budget` tokens."""
    batches: list[list[int]] = []
    room = 0
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if lengths[row] > room:
            batches.append([])
            room = budget
        batches[-1].append(row)
        room -= lengths[row]
    return batches


def pad(rows: Sequence[Any], device: torch.device, filler: int = 0) -> tuple[Tensor, Tensor]:
    """Rows of whole numbers, or of equal tuples of them, as one tensor, with the mask of its real items."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    items = np.concatenate([row for row in rows if len(row)] or [np.zeros(0, np.int64)], dtype=np.int64)
    padded = np.full((*mask.shape, *items.shape[1:]), filler, np.int64)
    padded[mask] = items
    return torch.from_numpy(padded).to(device), torch.from_numpy(mask).to(device)
