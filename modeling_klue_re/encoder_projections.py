"""Linear layers for the packed encoder: live ones for training, and frozen ones laid out for inference."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoder_precision import largest_int8_weight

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
    activation: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda states: torch.ops.mkldnn._linear_pointwise(states.to(dtype), packed, bias, *activation)


def quantized(linears: Sequence[nn.Linear], dtype: torch.dtype, *, gelu: bool = False) -> Projection:
    """The same in int8. Each token and each output has its own scale, so one outlier spoils no other token."""
    weight, bias = (tensor.detach() for tensor in _joined(linears, torch.float32))
    weight_scales = weight.abs().amax(1).clamp(min=1e-12) / largest_int8_weight()
    packed = torch.ops.onednn.qlinear_prepack((weight / weight_scales[:, None]).round().to(torch.int8), None)
    weights = packed, weight_scales, torch.zeros(len(weight), dtype=torch.int64)
    bias = bias.to(dtype)

    def project(states: Tensor) -> Tensor:
        levels, scales = _quantize_tokens(states, dtype)
        products = torch.ops.onednn.qlinear_pointwise(levels, 1.0, 128, *weights, None, 1.0, 0, dtype, "none", [], "")
        states = torch.addcmul(bias, products, scales, out=products)
        return functional.gelu(states) if gelu else states

    return project


def _quantize_tokens(states: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Bytes with 128 for zero, and each token's scale. Every step is one that torch vectorizes."""
    magnitudes = states.abs()
    bits = torch.int16 if states.element_size() == 2 else torch.int32  # positive floats sort as their bits do
    peaks = magnitudes.view(bits).amax(1, keepdim=True).view(states.dtype)
    scales = (peaks.clamp(min=1e-12) / 126).to(dtype)
    levels = torch.div(states, scales.to(states.dtype), out=magnitudes).round_().to(torch.int8)
    return levels.view(torch.uint8).bitwise_xor_(128), scales


def can_prepack(weight: Tensor, dtype: torch.dtype) -> bool:
    if not (weight.is_cpu and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
