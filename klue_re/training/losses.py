"""Focal loss, of which cross-entropy is the case `gamma=0`."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

IGNORED = -100


@dataclass(frozen=True)
class FocalLoss:
    """A `compute_loss_func` for `Trainer`."""

    gamma: float = 0.0
    smoothing: float = 0.0
    class_weights: Tensor | None = None

    def __call__(self, outputs: Any, labels: Tensor, num_items_in_batch: Tensor | int | None = None) -> Tensor:
        logits, counted = outputs["logits"].float(), labels != IGNORED
        labels = labels * counted
        losses = functional.cross_entropy(logits, labels, reduction="none", label_smoothing=self.smoothing)
        if self.gamma:
            doubt = -torch.expm1(-functional.cross_entropy(logits, labels, reduction="none"))
            losses = losses * doubt.clamp(min=1e-12) ** self.gamma  # below 1, the power's slope at 0 is infinite
        if self.class_weights is not None:
            losses = losses * self.class_weights.to(losses.device)[labels]
        # Dividing by the rows of the whole step makes accumulation and several processes agree with one batch.
        return (losses * counted).sum() / (counted.sum() if num_items_in_batch is None else num_items_in_batch)


def balanced_weights(labels: Tensor, num_labels: int) -> Tensor:
    """Inverse frequencies, scaled to a mean of 1 over the rows."""
    counts = labels.bincount(minlength=num_labels)
    return len(labels) / (counts.count_nonzero() * counts.clamp(min=1))
