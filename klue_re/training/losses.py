"""Focal loss, of which cross-entropy is the case `gamma=0`, and its blend with a teacher's probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

IGNORED = -100


class Taught(NamedTuple):
    """A batch's labels, with a teacher's probabilities."""

    labels: Tensor
    teacher: Tensor


@dataclass(frozen=True)
class FocalLoss:
    """A `compute_loss_func` for `Trainer`. It is right under gradient accumulation, and in several processes.

    Args:
        gamma: how much easy rows are discounted. At 0 this is cross-entropy.
        smoothing: the share of each label that is spread over all classes.
        class_weights: a factor for the rows of each class.
        teacher_weight: in distillation, the teacher's share of the loss.
        temperature: in distillation, how much the teacher's probabilities are softened.
    """

    gamma: float = 0.0
    smoothing: float = 0.0
    class_weights: Tensor | None = None
    teacher_weight: float = 0.0
    temperature: float = 1.0

    def __call__(
        self, outputs: Any, targets: Tensor | Taught, num_items_in_batch: Tensor | int | None = None
    ) -> Tensor:
        """Early exits, if the outputs have them, share half of the loss."""
        loss = self._of(outputs["logits"], targets, num_items_in_batch)
        if "exit_logits" not in outputs:
            return loss
        early = torch.stack([self._of(logits, targets, num_items_in_batch) for logits in outputs["exit_logits"]])
        return (loss + early.mean()) / 2

    def _of(self, logits: Tensor, targets: Tensor | Taught, num_items_in_batch: Tensor | int | None) -> Tensor:
        labels, teacher = targets if isinstance(targets, Taught) else (targets, None)
        logits, counted = logits.float(), labels != IGNORED
        labels = labels * counted
        losses = functional.cross_entropy(logits, labels, reduction="none", label_smoothing=self.smoothing)
        if self.gamma:
            doubt = -torch.expm1(-functional.cross_entropy(logits, labels, reduction="none"))
            losses = losses * doubt.clamp(min=1e-12) ** self.gamma  # below 1, the power's slope at 0 is infinite
        if self.class_weights is not None:
            losses = losses * self.class_weights.to(losses.device)[labels]
        if teacher is not None:
            softened = functional.normalize(teacher ** (1 / self.temperature), p=1)
            gap = functional.kl_div((logits / self.temperature).log_softmax(-1), softened, reduction="none").sum(-1)
            losses = losses.lerp(gap * self.temperature**2, self.teacher_weight)
        # Dividing by the rows of the whole step makes accumulation and several processes agree with one batch.
        rows = torch.as_tensor(counted.sum() if num_items_in_batch is None else num_items_in_batch)
        return (losses * counted).sum() / rows.clamp(min=1)


def balanced_weights(labels: ArrayLike, num_labels: int) -> Tensor:
    """Inverse frequencies, scaled to a mean of 1 over the rows."""
    counts = torch.as_tensor(labels).bincount(minlength=num_labels)
    return counts.sum() / (counts.count_nonzero() * counts.clamp(min=1))


@torch.enable_grad()
def most_probable(loss: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    """The values that minimize a negative log-likelihood under a standard normal prior."""
    values = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([values], max_iter=200, history_size=20, line_search_fn="strong_wolfe")

    def total() -> Tensor:
        optimizer.zero_grad()
        (value := loss(values) + values.square().sum() / 2).backward()
        return value

    optimizer.step(total)
    return values.detach()
