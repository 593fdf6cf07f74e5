"""Linear layers for inference on a CPU, by torch's private oneDNN operators. No other file calls those."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

Projection = Callable[[Tensor], Tensor]


def prepacked(weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool) -> Projection:
    """The weights are in oneDNN's layout, and the activation is fused."""
    packed, bias = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 1024), bias.to(dtype, copy=True)
    activation: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda states: torch.ops.mkldnn._linear_pointwise(states.to(dtype), packed, bias, *activation)


def quantized(weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool) -> Projection:
    """In int8. Each token and each output has its own scale, so one outlier spoils no other token."""
    weight, bias = weight.float(), bias.to(dtype, copy=True)
    weight_scales = weight.abs().amax(1).clamp(min=1e-12) / _largest_int8_weight()
    multiply = _int8_product((weight / weight_scales[:, None]).round(), weight_scales, 128, dtype)

    def project(states: Tensor) -> Tensor:
        levels, scales = _quantize_tokens(states, dtype)
        products = multiply(levels)
        states = torch.addcmul(bias, products, scales, out=products)
        return functional.gelu(states) if gelu else states

    return project


@cache
def works(build: Callable[..., Projection], dtype: torch.dtype) -> bool:
    """The operators come and go with torch's release, its build and the processor, so the test is to run them."""
    ones = torch.ones(16, 64, dtype=torch.float32, device="cpu")
    try:
        with torch.no_grad():
            return abs(build(ones, ones[:, 0], dtype, False)(ones)[0, 0].item() - 65) < 1
    except (AttributeError, RuntimeError, TypeError):
        return False


def gains_by_prepacking(dtype: torch.dtype) -> bool:
    """Without AVX-512, torch's ordinary fp32 product is the faster one."""
    ordinary = dtype == torch.float32 and torch.backends.cpu.get_cpu_capability() == "AVX2"
    return not ordinary and bool(torch.backends.mkldnn.enabled) and works(prepacked, dtype)


def _int8_product(weight: Tensor, scales: Tensor, zero_level: int, dtype: torch.dtype) -> Projection:
    packed = torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
    rest = 1.0, zero_level, packed, scales, torch.zeros(len(weight), dtype=torch.int64), None, 1.0, 0, dtype
    return lambda levels: torch.ops.onednn.qlinear_pointwise(levels, *rest, "none", [], "")


@cache
def _largest_int8_weight() -> int:
    """Without VNNI, x86 adds pairs of products in 16 bits, where weights of the full range overflow."""
    multiply = _int8_product(torch.full((16, 64), 127), torch.ones(16, dtype=torch.float32), 0, torch.float32)
    return 127 if multiply(torch.full((1, 64), 255, dtype=torch.uint8))[0, 0] == 64 * 255 * 127 else 63


def _quantize_tokens(states: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Bytes with 128 for zero, and each token's scale. Every step is one that torch vectorizes."""
    magnitudes = states.abs()
    bits = torch.int16 if states.element_size() == 2 else torch.int32  # positive floats sort as their bits do
    peaks = magnitudes.view(bits).amax(1, keepdim=True).view(states.dtype)
    scales = (peaks.clamp(min=1e-12) / 126).to(dtype)
    levels = torch.div(states, scales.to(states.dtype), out=magnitudes).round_().to(torch.int8)
    return levels.view(torch.uint8).bitwise_xor_(128), scales
