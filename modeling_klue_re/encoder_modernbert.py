"""ModernBERT."""

from functools import partial
from typing import Any

from torch import Tensor, nn

from .encoder_family import Block, Family


class ModernBert(Family):
    model_types = ("modernbert",)
    can_focus = False

    @staticmethod
    def fits(config: Any) -> bool:
        # Some other kinds of rotation depend on the padded length.
        rotations = {config.rope_parameters[kind]["rope_type"] for kind in config.layer_types}
        return config.hidden_activation == "gelu" and rotations == {"default"}

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        return encoder.embeddings(input_ids=ids)

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        config = encoder.config
        rotations = {kind: partial(encoder.rotary_emb, layer_type=kind) for kind in set(config.layer_types)}
        return [
            Block(
                query=layer.attn.Wqkv,
                key=None,
                value=None,
                attention_dropout=_dropout(layer.attn.out_drop),  # the two have one rate
                mix=layer.attn.Wo,
                mix_dropout=_dropout(layer.attn.out_drop),
                mix_norm=layer.attn_norm,
                expand=layer.mlp.Wi,
                contract=layer.mlp.Wo,
                contract_dropout=None,
                contract_norm=layer.mlp_norm,
                norm_first=True,
                gated=True,
                expand_dropout=layer.mlp.drop,
                rotation=rotations[kind],
                window=config.sliding_window if kind == "sliding_attention" else None,
            )
            for layer, kind in zip(encoder.layers, config.layer_types, strict=True)
        ]

    @staticmethod
    def output(encoder: Any, states: Tensor) -> Tensor:
        return encoder.final_norm(states)


def _dropout(module: nn.Module) -> nn.Dropout | None:
    return module if isinstance(module, nn.Dropout) else None
