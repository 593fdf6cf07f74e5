"""Which number format the encoder's matrix products use."""

from functools import cache

import torch

PRECISIONS = ("auto", "fp32", "bf16", "int8")


@cache
def has_native_bf16(device_type: str) -> bool:
    """Emulated bf16 is slower than fp32, so only hardware support counts."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device_type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return native and torch.ops.mkldnn._is_mkldnn_bf16_supported()


@cache
def largest_int8_weight() -> int:
    """Without VNNI, x86 adds pairs of products in 16 bits, where weights of the full range overflow."""
    levels, weight = torch.full((1, 64), 255, dtype=torch.uint8), torch.full((16, 64), 127, dtype=torch.int8)
    weights = torch.ops.onednn.qlinear_prepack(weight, None), torch.ones(16), torch.zeros(16, dtype=torch.int64)
    total = torch.ops.onednn.qlinear_pointwise(levels, 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], "")
    return 127 if total[0, 0] == 64 * 255 * 127 else 63


def compute_dtype(precision: str, weight: torch.Tensor) -> torch.dtype:
    """The activations' type. A caller's autocast, or weights in another type than fp32, overrule `auto`."""
    if precision not in PRECISIONS:
        raise ValueError(f"precision is {precision!r}; choose from {', '.join(PRECISIONS)}")
    device_type = weight.device.type
    if weight.dtype != torch.float32 or precision == "fp32":
        return weight.dtype
    if precision == "bf16":
        return torch.bfloat16
    if torch.is_autocast_enabled(device_type):
        return torch.get_autocast_dtype(device_type)
    return torch.bfloat16 if has_native_bf16(device_type) else torch.float32
