"""BERT, and the backbones that copied its layers."""

from typing import Any

import torch
from torch import Tensor

from .encoder_family import Block, Family


class Bert(Family):
    model_types = ("bert", "roberta", "xlm-roberta", "camembert", "electra")

    @staticmethod
    def fits(config: Any) -> bool:
        return config.hidden_act == "gelu" and not config.is_decoder

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        first = getattr(encoder.embeddings, "padding_idx", -1) + 1  # RoBERTa counts from just past its padding id
        states = encoder.embeddings(input_ids=ids, position_ids=positions + first, token_type_ids=torch.zeros_like(ids))
        return encoder.embeddings_project(states) if hasattr(encoder, "embeddings_project") else states

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        return [
            Block(
                query=layer.attention.self.query,
                key=layer.attention.self.key,
                value=layer.attention.self.value,
                attention_dropout=layer.attention.self.dropout,
                mix=layer.attention.output.dense,
                mix_dropout=layer.attention.output.dropout,
                mix_norm=layer.attention.output.LayerNorm,
                expand=layer.intermediate.dense,
                contract=layer.output.dense,
                contract_dropout=layer.output.dropout,
                contract_norm=layer.output.LayerNorm,
            )
            for layer in encoder.encoder.layer
        ]
