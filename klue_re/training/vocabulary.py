"""Trains only the embedding rows that the data uses.

KLUE uses one in fifteen of XLM-R's rows, and that table is most of the model. The other rows never get a gradient, so
leaving them out of the backward pass, clipping and the optimizer changes only that weight decay spares them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


class ActiveEmbedding(nn.Module):
    """Stands in for an `nn.Embedding`. Its state dict holds the whole table, so that checkpoints stay ordinary."""

    table: Tensor
    active: Tensor
    slots: Tensor

    def __init__(self, embedding: nn.Embedding, active: Tensor) -> None:
        super().__init__()
        table = embedding.weight.detach()
        active = active.to(table.device)
        slots = active.new_full((len(table),), -1)
        slots[active] = torch.arange(len(active), device=table.device)
        self.weight = nn.Parameter(table[active])
        for name, tensor in {"table": table, "active": active, "slots": slots}.items():
            self.register_buffer(name, tensor, persistent=False)
        padding_slot = -1 if embedding.padding_idx is None else int(slots[embedding.padding_idx])
        self.padding_slot = None if padding_slot < 0 else padding_slot

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        trained = nn.functional.embedding(slots.clamp(min=0), self.weight, self.padding_slot)
        return trained if self.training else torch.where(slots[..., None] < 0, self.table[ids], trained)

    def whole_table(self) -> Tensor:
        return self.table.index_copy_(0, self.active, self.weight.detach())

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        destination[f"{prefix}weight"] = self.whole_table()

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
        self.table.copy_(state_dict[f"{prefix}weight"])
        self.weight.detach().copy_(self.table[self.active])


@contextmanager
def active_vocabulary(encoder: Any, ids: Tensor) -> Iterator[None]:
    """Within the block, training may meet only the distinct token `ids`. Evaluation may meet any."""
    embedding = encoder.get_input_embeddings()
    if type(embedding) is not nn.Embedding or not embedding.weight.requires_grad:
        yield
        return
    stand_in = ActiveEmbedding(embedding, ids)
    encoder.set_input_embeddings(stand_in)
    try:
        yield
    finally:
        embedding.weight.data = stand_in.whole_table()
        encoder.set_input_embeddings(embedding)
