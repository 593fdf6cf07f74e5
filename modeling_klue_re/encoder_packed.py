"""Runs a BERT-shaped backbone's own weights over the real tokens of a batch, and none of its padding."""

from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from .encoder_kernels import dropout, self_attention
from .encoder_packing import Packing, Selection
from .encoder_projections import Projection, can_prepack, plain, prepacked, quantized

_BERT_SHAPED = ("bert", "roberta", "xlm-roberta", "camembert", "electra")

# Kept beside the encoders, not in them, so that a model still copies and saves as an ordinary one.
_frozen_layers: WeakKeyDictionary[nn.Module, tuple[object, list["_Layer"]]] = WeakKeyDictionary()


class _Layer(NamedTuple):
    qkv: Projection
    mix: Projection
    expand: Projection
    contract: Projection


def _linears(block: Any) -> list[nn.Linear]:
    attention = block.attention.self
    rest = block.attention.output.dense, block.intermediate.dense, block.output.dense
    return [attention.query, attention.key, attention.value, *rest]


def _layer(block: Any, build: Callable[..., Projection], dtype: torch.dtype) -> _Layer:
    *qkv, mix, expand, contract = _linears(block)
    return _Layer(build(qkv, dtype), build([mix], dtype), build([expand], dtype, gelu=True), build([contract], dtype))


def is_bert_shaped(config: Any) -> bool:
    return config.model_type in _BERT_SHAPED and config.hidden_act == "gelu" and not config.is_decoder


def covers(encoder: Any, mask: Tensor) -> bool:
    """Whether the packed path computes just what the backbone would."""
    return (
        is_bert_shaped(encoder.config)
        and not (encoder.training and encoder.encoder.layer[0].gradient_checkpointing)
        and not (torch.compiler.is_compiling() or torch.jit.is_tracing())
        # Adapters and quantizers swap these modules, and offloading leaves their weights elsewhere.
        and all(
            type(linear) is nn.Linear and linear.weight.device == mask.device
            for block in encoder.encoder.layer
            for linear in _linears(block)
        )
        and bool((mask[:, :-1] >= mask[:, 1:]).all())
    )


def thaw(encoder: nn.Module) -> None:
    """Forget the copy of the weights that was laid out for inference."""
    _frozen_layers.pop(encoder, None)


def _layers(encoder: Any, dtype: torch.dtype, int8: bool) -> list[_Layer]:
    blocks = encoder.encoder.layer
    if torch.is_grad_enabled() or encoder.training:
        return [_layer(block, plain, dtype) for block in blocks]
    weights = [weight for block in blocks for linear in _linears(block) for weight in (linear.weight, linear.bias)]
    key = dtype, int8, [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in weights]
    if encoder not in _frozen_layers or _frozen_layers[encoder][0] != key:
        build = quantized if int8 else prepacked if can_prepack(weights[0], dtype) else plain
        _frozen_layers[encoder] = key, [_layer(block, build, dtype) for block in blocks]
    return _frozen_layers[encoder][1]


def _embed(encoder: Any, input_ids: Tensor, packing: Packing) -> Tensor:
    # RoBERTa counts positions from just past its padding id.
    first = getattr(encoder.embeddings, "padding_idx", -1) + 1
    positions = torch.arange(first, first + input_ids.shape[1], device=input_ids.device).repeat(len(input_ids))
    ids, positions = (packing.tokens.gather(values)[None] for values in (input_ids.flatten(), positions))
    states = encoder.embeddings(input_ids=ids, position_ids=positions, token_type_ids=torch.zeros_like(ids))[0]
    return encoder.embeddings_project(states) if hasattr(encoder, "embeddings_project") else states


def encode_packed(
    encoder: Any, input_ids: Tensor, mask: Tensor, wanted: Tensor, dtype: torch.dtype, *, int8: bool, layers: int = 1
) -> Tensor:
    """The last `layers` hidden states, joined as `[batch, length, layers * hidden]`, with zeros where not `wanted`.

    Products run in `dtype`, or in `int8` for inference. The residual stream keeps the weights' type, since its
    rounding errors would add up.
    """
    packing = Packing(mask)
    wanted_tokens = packing.tokens.gather(wanted.flatten())
    read = Selection(wanted_tokens.nonzero()[:, 0], len(wanted_tokens))
    heads, blocks = encoder.config.num_attention_heads, encoder.encoder.layer

    def rate(module: nn.Dropout) -> float:
        return module.p if module.training else 0.0

    def add_and_norm(output: Any, states: Tensor, update: Tensor) -> Tensor:
        return output.LayerNorm(states + dropout(update, rate(output.dropout)))

    states = _embed(encoder, input_ids, packing)
    earlier = []
    for depth, (block, layer) in enumerate(zip(blocks, _layers(encoder, dtype, int8), strict=True)):
        if depth > len(blocks) - layers:
            earlier.append(read.gather(states))
        context = self_attention(layer.qkv(states), packing, heads, rate(block.attention.self.dropout))
        if block is blocks[-1]:  # nothing attends to this layer's output, so only what the head reads goes on
            states, context = read.gather(states), read.gather(context)
        states = add_and_norm(block.attention.output, states, layer.mix(context))
        states = add_and_norm(block.output, states, layer.contract(layer.expand(states)))
    states = torch.cat([*earlier, states], -1) if earlier else states
    return packing.tokens.scatter(read.scatter(states)).unflatten(0, mask.shape)
