"""DeBERTa-v3."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .encoder_family import Block, Family


class Deberta(Family):
    model_types = ("deberta-v2",)
    can_focus = False

    @staticmethod
    def fits(config: Any) -> bool:
        return (
            config.hidden_act == "gelu"
            and config.relative_attention
            and getattr(config, "share_att_key", False)
            and sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
            and not getattr(config, "conv_kernel_size", 0)
        )

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        return encoder.embeddings(input_ids=ids, position_ids=positions)

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        return [
            Block(
                query=layer.attention.self.query_proj,
                key=layer.attention.self.key_proj,
                value=layer.attention.self.value_proj,
                attention_dropout=layer.attention.self.dropout,
                mix=layer.attention.output.dense,
                mix_dropout=layer.attention.output.dropout,
                mix_norm=layer.attention.output.LayerNorm,
                expand=layer.intermediate.dense,
                contract=layer.output.dense,
                contract_dropout=layer.output.dropout,
                contract_norm=layer.output.LayerNorm,
                distances=partial(_distances, encoder.encoder, layer.attention.self.pos_dropout),
            )
            for layer in encoder.encoder.layer
        ]


def _distances(stack: Any, dropout: nn.Dropout, length: int) -> tuple[Tensor, Tensor]:
    """The backbone's own code takes all 512 embeddings through each layer, of which a sentence needs a fifth."""
    table = stack.get_rel_embedding()
    rows = stack.get_rel_pos(torch.empty(length, 0))[0].add(len(table) // 2).clamp(0, len(table) - 1)
    first, last = int(rows[0, -1]), int(rows[-1, 0])
    return dropout(table[first : last + 1]), (rows - first).to(table.device)
