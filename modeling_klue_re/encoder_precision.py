"""Which number format the encoder's matrix products use."""

from functools import cache
from typing import Any

import torch

from .encoder_onednn import prepacked, quantized, works

PRECISIONS = ("auto", "fp32", "bf16", "int8")

# Under autocast, the first DeBERTa masks 16-bit scores with the least 32-bit number, which overflows.
_WITHOUT_AUTOCAST = ("deberta",)


@cache
def fastest_dtype(device_type: str) -> torch.dtype:
    """Emulated 16-bit formats are slower than fp32, so only hardware support counts."""
    if device_type == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        return torch.float16 if torch.cuda.get_device_capability() >= (7, 0) else torch.float32
    features = torch.cpu.get_capabilities() if device_type == "cpu" else {}
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if native and works(prepacked, torch.bfloat16) else torch.float32


def gains_by_int8(weight: torch.Tensor) -> bool:
    """Against bf16, rounding the activations of a narrow backbone takes all the time that its products save."""
    if not weight.is_cpu or weight.dtype != torch.float32 or not works(quantized, dtype := fastest_dtype("cpu")):
        return False
    return dtype == torch.float32 or weight.shape[1] >= 768


def can_autocast(model_type: str) -> bool:
    return model_type not in _WITHOUT_AUTOCAST


def autocast_to(dtype: torch.dtype, backbone: Any, device: torch.device) -> torch.autocast:
    """For running a backbone's own code. It is off if the weights have that type already, or the code would fail."""
    weight = backbone.get_input_embeddings().weight
    lowered = dtype != weight.dtype and can_autocast(backbone.config.model_type)
    return torch.autocast(device.type, dtype, enabled=lowered)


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
    fastest = fastest_dtype(device_type)
    # Gradients vanish in fp16 unless the loss is scaled, and a caller who scales it also turns autocast on.
    return torch.float32 if fastest == torch.float16 and torch.is_grad_enabled() else fastest
