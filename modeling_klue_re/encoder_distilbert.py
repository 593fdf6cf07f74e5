"""DistilBERT."""

from typing import Any

from torch import Tensor

from .encoder_family import Block, Family


class DistilBert(Family):
    model_types = ("distilbert",)

    @staticmethod
    def fits(config: Any) -> bool:
        return config.activation == "gelu"

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        return encoder.embeddings(ids, position_ids=positions)

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        return [
            Block(
                query=layer.attention.q_lin,
                key=layer.attention.k_lin,
                value=layer.attention.v_lin,
                attention_dropout=layer.attention.dropout,
                mix=layer.attention.out_lin,
                mix_dropout=None,
                mix_norm=layer.sa_layer_norm,
                expand=layer.ffn.lin1,
                contract=layer.ffn.lin2,
                contract_dropout=layer.ffn.dropout,
                contract_norm=layer.output_layer_norm,
            )
            for layer in encoder.transformer.layer
        ]
