"""Linear layers for the packed encoder: live ones for training, and frozen ones laid out for inference."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

Projection = Callable[[Tensor], Tensor]


def _joined(linears: Sequence[nn.Linear], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    if len(linears) == 1:
        return linears[0].weight.to(dtype), linears[0].bias.to(dtype)
    return torch.cat([one.weight.to(dtype) for one in linears]), torch.cat([one.bias.to(dtype) for one in linears])


def plain(linears: Sequence[nn.Linear], dtype: torch.dtype, *, gelu: bool = False) -> Projection:
    """`linears` side by side as one product, through which gradients flow."""
    weight, bias = _joined(linears, dtype)

    def project(states: Tensor) -> Tensor:
        states = functional.linear(states.to(dtype), weight, bias)
        return functional.gelu(states) if gelu else states

    return project


def prepacked(linears: Sequence[nn.Linear], dtype: torch.dtype, *, gelu: bool = False) -> Projection:
    """The same for inference on a CPU, with the weights in oneDNN's layout and the activation fused."""
    weight, bias = _joined(linears, dtype)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 1024)
    activation = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda states: torch.ops.mkldnn._linear_pointwise(states.to(dtype), packed, bias, *activation)


def can_prepack(weight: Tensor, dtype: torch.dtype) -> bool:
    if not (weight.is_cpu and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
