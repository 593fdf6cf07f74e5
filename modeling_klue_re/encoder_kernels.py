"""Attention and dropout, each by the fastest route on the device."""

import math
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoder_packing import Packing, around, chunks

# Far inside the range of fp32 and bf16, so that gradients neither overflow nor vanish.
_DIVISOR_LIMIT = 2.0**80
# Plain products hold the scores of all pairs of tokens, which the fused kernel never does.
_LONGEST_FOR_PRODUCTS = 512


def rate_of(module: nn.Dropout | None) -> float:
    return module.p if module and module.training else 0.0


def dropout(states: Tensor, probability: float) -> Tensor:
    """On a CPU, drawing the mask is most of the cost, so one 64-bit draw serves four elements."""
    if not probability or not states.is_cpu or states.numel() % 4:
        return functional.dropout(states, probability) if probability else states
    draws = torch.empty(states.numel() // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    kept = draws.view_as(states) >= round(probability * 2**16) - 2**15
    return states * kept.view(torch.uint8).to(states.dtype) / (1 - probability)


def rotated(qkv: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    """Rotary positions, for the queries and keys in `[tokens, 3 * hidden]`. The angles are `[1, tokens, head size]`."""
    turning, values = qkv.split([qkv.shape[1] // 3 * 2, qkv.shape[1] // 3], 1)
    cosines, sines = (one.view(len(qkv), 1, 2, -1) for one in (cosines, sines))
    halves = turning.unflatten(1, (-1, *cosines.shape[2:]))
    halves = torch.addcmul(halves * cosines, halves.flip(2), torch.cat([-sines[:, :, :1], sines[:, :, 1:]], 2))
    return torch.cat([halves.flatten(1).to(qkv.dtype), values], 1)


def self_attention(qkv: Tensor, packing: Packing, heads: int, probability: float, window: int | None = None) -> Tensor:
    """Attention within each sentence, from packed `[tokens, 3 * hidden]` to packed `[tokens, hidden]`."""
    if window and packing.longest > window + 1:
        return _attend_nearby(qkv.view(len(qkv), 3, heads, -1), packing.band(window), probability)
    if _has_flash(qkv.device, qkv.dtype, qkv.shape[1] // (3 * heads)):
        return _flash(qkv.view(len(qkv), 3, heads, -1), *packing.bounds, probability).flatten(1)
    if qkv.is_cpu and qkv.dtype == torch.float32 and not probability:
        return _attend_by_row(qkv, packing.runs, heads)
    return _by_block(partial(_attend, probability=probability), qkv, packing, heads)


def disentangled_attention(
    qkv: Tensor, distances: Tensor, rows: Tensor, packing: Packing, heads: int, probability: float
) -> Tensor:
    """DeBERTa's `self_attention`, in which the distance between two tokens has a query and a key too.

    `distances` is `[distances, 3 * hidden]`, and `rows` says which of them lies between each two places.
    """
    scale = (qkv.shape[1] // heads) ** -0.5
    asking, asked, _ = scale * distances.view(len(distances), 3, heads, -1).permute(1, 2, 3, 0)

    def attend(block: Tensor, mask: Tensor) -> Tensor:
        (query, key, value), between = block, rows[: mask.shape[1], : mask.shape[1]].expand(len(mask), heads, -1, -1)
        bias = (query @ asked).gather(-1, between) + (key @ asking).gather(-1, between.mT).mT
        bias = bias.masked_fill_(~mask[:, None, None], -1e4)
        return functional.scaled_dot_product_attention(query, key, value, bias, probability, scale=scale)

    return _by_block(attend, qkv, packing, heads)


def absorbed_attention(
    queries: Tensor, key: nn.Linear, value: nn.Linear, memory: Tensor, mask: Tensor, probability: float
) -> Tensor:
    """What a few `queries [batch, spans, heads, size]` find in `memory [batch, length, hidden]`, in their own shape.

    No token's key or value is computed. The key's matrix is applied to the queries instead, and the value's to the
    weighted sums, which for three spans of 70 tokens is a sixth of the arithmetic.
    """
    batch, spans, heads, size = queries.shape
    keys, values = (one.weight.to(memory.dtype).view(heads, size, -1) for one in (key, value))
    key_bias, value_bias = (one.bias.to(memory.dtype).view(heads, size) for one in (key, value))
    probes = torch.einsum("bshe,hed->bshd", queries, keys).flatten(1, 2)
    # The key's bias changes no weight, but distributed training refuses a parameter that is unused.
    offsets = torch.where(mask, 0.0, -1e4).to(memory.dtype)[:, None] + 0 * key_bias.sum()
    weights = dropout(torch.baddbmm(offsets, probes, memory.mT, alpha=size**-0.5).softmax(-1), probability)
    found = torch.einsum("bshd,hed->bshe", (weights @ memory).view(batch, spans, heads, -1), values)
    return found + value_bias * weights.sum(-1).view(batch, spans, heads, 1)


def _by_block(attend: Callable[[Tensor, Tensor], Tensor], qkv: Tensor, packing: Packing, heads: int) -> Tensor:
    """`attend` takes a padded block `[3, rows, heads, width, size]` and its mask."""
    slots, masks = packing.blocks
    contexts = []
    for block, mask in zip(slots.scatter(qkv).split([mask.numel() for mask in masks]), masks, strict=True):
        context = attend(block.view(*mask.shape, 3, heads, -1).permute(2, 0, 3, 1, 4), mask)
        contexts.append(context.transpose(1, 2).reshape(mask.numel(), -1))
    return slots.gather(torch.cat(contexts) if len(contexts) > 1 else contexts[0])


def _attend_by_row(qkv: Tensor, runs: list[tuple[int, int]], heads: int) -> Tensor:
    """In fp32 the CPU's fused kernel is fast, and it reads the packed tokens where they lie."""
    contexts = []
    for part, run in zip(qkv.split([rows * length for rows, length in runs]), runs, strict=True):
        query, key, value = part.view(*run, 3, heads, -1).permute(2, 0, 3, 1, 4)
        contexts.append(
            functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape(len(part), -1)
        )
    return torch.cat(contexts)


def _flash(qkv: Tensor, bounds: Tensor, longest: int, probability: float) -> Tensor:
    """FlashAttention needs no padding at all. torch's public `varlen_attn` has no dropout."""
    rows = bounds, bounds, longest, longest
    return torch.ops.aten._flash_attention_forward(*qkv.unbind(1), *rows, probability, False, False)[0]


@cache
@torch.no_grad()
def _has_flash(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    """It depends on torch's release, the device, the format and the size, so the test is to run it."""
    qkv = torch.zeros(1, 3, 1, head_size, dtype=dtype, device=device)
    try:
        _flash(qkv, qkv.new_tensor([0, 1], dtype=torch.int32), 1, 0.0)
    except (AttributeError, RuntimeError):
        return False
    return True


def _attend_nearby(qkv: Tensor, band: Tensor, probability: float) -> Tensor:
    """A chunk of tokens attends only to itself and its two neighbours, so time and memory are linear in the length."""
    query, key, value = chunks(qkv, band.shape[1]).unbind(2)
    query, key, value = (one.transpose(1, 2) for one in (query, around(key), around(value)))
    context = functional.scaled_dot_product_attention(query, key, value, band[:, None], probability)
    return context.transpose(1, 2).flatten(2).flatten(0, 1)[: len(qkv)]


def _attend(qkv: Tensor, mask: Tensor, probability: float) -> Tensor:
    mask = mask[:, None, None]
    if not qkv.is_cpu or mask.shape[-1] > _LONGEST_FOR_PRODUCTS:
        query, key, value = qkv
        return functional.scaled_dot_product_attention(query, key, value, mask, probability)
    # In 16 bits and at sentence lengths, plain products beat the CPU's fused kernel, most of all in the backward pass.
    query, key, value = qkv.contiguous()
    scale = query.shape[-1] ** -0.5
    wide_range = qkv.dtype != torch.float16
    if wide_range and not probability and (context := _attend_unshifted(query, key, value, mask, scale)) is not None:
        return context
    scores = torch.add(torch.where(mask, 0.0, -1e4).to(qkv.dtype), query @ key.mT, alpha=scale)
    return dropout(scores.softmax(-1), probability) @ value


def _attend_unshifted(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor | None:
    """Softmax without its passes over short rows, or None if the scores are too large to do without the shift.

    The mask joins the values as one more column, so one product gives the weighted sums and their divisors.
    Padding has zeros for values, and adds to neither.
    """
    factors = query.flatten(0, 1), key.flatten(0, 1).mT
    weights = torch.baddbmm(query.new_zeros(()), *factors, beta=0, alpha=scale / math.log(2)).exp2_()
    value = torch.cat([value, mask.mT.to(value.dtype).expand(*value.shape[:-1], 1)], -1)
    sums, divisors = (weights.unflatten(0, value.shape[:2]) @ value).split(query.shape[-1], -1)
    smallest, largest = divisors.detach().aminmax()
    return sums / divisors if smallest.item() > 1 / _DIVISOR_LIMIT and largest.item() < _DIVISOR_LIMIT else None
