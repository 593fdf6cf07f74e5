"""Runs a BERT-shaped backbone's own weights over the real tokens of a batch, and none of its padding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from .encoder_bert import Bert  # noqa: F401  # importing a family registers it, and saves it with each model
from .encoder_distilbert import DistilBert  # noqa: F401
from .encoder_family import FAMILIES
from .encoder_kernels import dropout, self_attention
from .encoder_packing import Packing, Selection
from .encoder_projections import projections


def is_bert_shaped(config: Any) -> bool:
    return config.model_type in FAMILIES and FAMILIES[config.model_type].fits(config)


def covers(encoder: Any, mask: Tensor) -> bool:
    """Whether the packed path does just what the backbone would."""
    return (
        is_bert_shaped(encoder.config)
        and not (torch.compiler.is_compiling() or torch.jit.is_tracing())
        and not (torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks)
        and not any(map(_must_be_called, encoder.modules()))
        # Adapters and quantizers swap these modules, and offloading leaves their weights elsewhere.
        and all(
            type(linear) is nn.Linear and linear.weight.device == mask.device
            for block in FAMILIES[encoder.config.model_type].blocks(encoder)
            for linear in block.linears
        )
        and bool((mask[:, :-1] >= mask[:, 1:]).all())
    )


def _must_be_called(module: nn.Module) -> bool:
    """For gradient checkpointing, or for hooks. Those that `transformers` leaves behind do nothing unless asked."""
    return bool(
        (module.training and vars(module).get("gradient_checkpointing"))
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or any(getattr(hook, "__name__", "") != "output_capturing_hook" for hook in module._forward_hooks.values())
    )


def encode_packed(
    encoder: Any, input_ids: Tensor, mask: Tensor, wanted: Tensor, dtype: torch.dtype, *, int8: bool, layers: int = 1
) -> Tensor:
    """The last `layers` hidden states, joined as `[batch, length, layers * hidden]`, with zeros where not `wanted`.

    Products run in `dtype`, or in `int8` for inference. The residual stream keeps the weights' type, since its
    rounding errors would add up.
    """
    family, packing = FAMILIES[encoder.config.model_type], Packing(mask)
    wanted_tokens = packing.tokens.gather(wanted.flatten())
    read = Selection(wanted_tokens.nonzero()[:, 0], len(wanted_tokens))
    heads, blocks = encoder.config.num_attention_heads, family.blocks(encoder)

    positions = torch.arange(mask.shape[1], device=mask.device).repeat(len(mask))
    states = family.embed(encoder, *(packing.tokens.gather(one)[None] for one in (input_ids.flatten(), positions)))[0]
    earlier = []
    for depth, (block, layer) in enumerate(zip(blocks, projections(encoder, blocks, dtype, int8), strict=True)):
        if depth > len(blocks) - layers:
            earlier.append(read.gather(states))
        context = self_attention(layer.qkv(states), packing, heads, _rate(block.attention_dropout))
        if depth == len(blocks) - 1:  # nothing attends to this layer's output, so only what the head reads goes on
            states, context = read.gather(states), read.gather(context)
        states = block.mix_norm(states + dropout(layer.mix(context), _rate(block.mix_dropout)))
        update = layer.contract(layer.expand(states))
        states = block.contract_norm(states + dropout(update, _rate(block.contract_dropout)))
    states = torch.cat([*earlier, states], -1) if earlier else states
    return packing.tokens.scatter(read.scatter(states)).unflatten(0, mask.shape)


def _rate(module: nn.Dropout | None) -> float:
    return module.p if module and module.training else 0.0
