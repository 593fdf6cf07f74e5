"""Attention and dropout, each by the fastest route on the device."""

import torch
from torch import Tensor
from torch.nn import functional

from .packing import Packing


def dropout(states: Tensor, probability: float) -> Tensor:
    """On a CPU, drawing the mask is most of the cost, so one 64-bit draw serves four elements."""
    if not probability or not states.is_cpu or states.numel() % 4:
        return functional.dropout(states, probability) if probability else states
    draws = torch.empty(states.numel() // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    kept = draws.view_as(states) >= round(probability * 2**16) - 2**15
    return states * kept.view(torch.uint8).to(states.dtype) / (1 - probability)


def self_attention(qkv: Tensor, packing: Packing, heads: int, probability: float) -> Tensor:
    """Attention within each sentence, from packed `[tokens, 3 * hidden]` to packed `[tokens, hidden]`."""
    blocks = packing.slots.scatter(qkv).split([mask.numel() for mask in packing.masks])
    contexts = []
    for block, mask in zip(blocks, packing.masks, strict=True):
        context = _attend(block.view(*mask.shape, 3, heads, -1).permute(2, 0, 3, 1, 4), mask, probability)
        contexts.append(context.transpose(1, 2).reshape(mask.numel(), -1))
    return packing.slots.gather(torch.cat(contexts) if len(contexts) > 1 else contexts[0])


def _attend(qkv: Tensor, mask: Tensor, probability: float) -> Tensor:
    mask = mask[:, None, None]
    if not qkv.is_cpu:
        query, key, value = qkv
        return functional.scaled_dot_product_attention(query, key, value, mask, probability)
    # At sentence lengths, plain products beat the CPU's fused kernel, most of all in the backward pass.
    query, key, value = qkv.contiguous()
    bias = torch.where(mask, 0.0, -1e4).to(qkv.dtype)
    scores = torch.add(bias, query @ key.mT, alpha=query.shape[-1] ** -0.5)
    return dropout(scores.softmax(-1), probability) @ value
