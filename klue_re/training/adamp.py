"""AdamP with the `adamp` package's updates, in fewer passes over memory and without waiting for the device."""

import math
from collections.abc import Callable
from typing import Any

import adamp
import torch
from torch import Tensor
from torch.linalg import vector_norm


class AdamP(adamp.AdamP):
    """Each branch of the original is a multiplication by 0 or 1 here, so no value is ever read back from a GPU."""

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> float | None:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            for batch in self._batches(weights):
                self._update(batch, group)
        return loss

    def _batches(self, weights: list[Tensor]) -> list[list[Tensor]]:
        """Weights that share their kernels: those of one shape, or on a CPU each alone, to stay in the cache."""
        batches: dict[object, list[Tensor]] = {}
        for weight in weights:
            if not (state := self.state[weight]):
                state.update(step=0, exp_avg=torch.zeros_like(weight), exp_avg_sq=torch.zeros_like(weight))
            state["step"] += 1
            alone = weight.is_cpu and weight.numel() > 2**16
            key = id(weight) if alone else (weight.shape, weight.dtype, weight.device, state["step"])
            batches.setdefault(key, []).append(weight)
        return list(batches.values())

    def _update(self, weights: list[Tensor], group: dict[str, Any]) -> None:
        beta1, beta2 = group["betas"]
        step = self.state[weights[0]]["step"]
        gradients: Any = [weight.grad for weight in weights]
        means, squares = ([self.state[weight][name] for weight in weights] for name in ("exp_avg", "exp_avg_sq"))
        torch._foreach_lerp_(means, gradients, 1 - beta1)
        torch._foreach_mul_(squares, beta2)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - beta2)

        # The second moment's bias correction moves into the step size, which saves a pass.
        correction = math.sqrt(1 - beta2**step)
        rate, decay = group["lr"] * correction / (1 - beta1**step), group["lr"] * group["weight_decay"]
        scales = torch._foreach_sqrt(squares)
        torch._foreach_add_(scales, group["eps"] * correction)
        directions = torch._foreach_div(
            torch._foreach_lerp(gradients, means, beta1) if group["nesterov"] else means, scales
        )
        if weights[0].dim() > 1:
            torch._foreach_mul_(weights, _row_factors(weights, gradients, directions, rate, decay, group))
        elif decay:
            torch._foreach_mul_(weights, 1 - decay)
        torch._foreach_add_(weights, directions, alpha=-rate)


def _row_factors(
    weights: list[Tensor], gradients: Any, directions: Any, rate: float, decay: float, group: dict[str, Any]
) -> list[Tensor]:
    """Weight decay and the projection both add a multiple of a row to itself, so together they are one factor."""
    weight, gradient, direction = (
        (torch.stack(list(tensors)) if len(tensors) > 1 else tensors[0][None]).flatten(2)
        for tensors in (weights, gradients, directions)
    )
    eps = group["eps"]
    by_row = (
        vector_norm(weight, dim=2),
        vector_norm(gradient, dim=2),
        (weight * gradient).sum(2),
        (weight * direction).sum(2),
    )
    by_layer = (
        *(vector_norm(norm, dim=1, keepdim=True) for norm in by_row[:2]),
        *(dot.sum(1, keepdim=True) for dot in by_row[2:]),
    )

    factor = torch.full_like(by_row[0], 1 - decay)
    views = (by_layer, weight[0].numel()), (by_row, weight.shape[2])  # where both apply, rows win
    for (weight_norm, gradient_norm, along_gradient, along_direction), width in views:
        cosine = along_gradient.abs() / (weight_norm.clamp(min=eps) * gradient_norm.clamp(min=eps))
        scale_invariant = cosine.amax(1, keepdim=True) < group["delta"] / math.sqrt(width)
        projected = 1 - decay * group["wd_ratio"] + rate * along_direction / (weight_norm + eps) ** 2
        factor = torch.where(scale_invariant, projected, factor)
    return list(factor.view(*factor.shape, *[1] * (weights[0].dim() - 1)))
