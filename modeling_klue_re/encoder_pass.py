"""A batch on its way up a backbone's layers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoder_family import FAMILIES, Block
from .encoder_kernels import dropout, rate_of
from .encoder_precision import autocast_to


class Pass(ABC):
    """States are padded, as `[batch, length, hidden]`. Products run in `dtype`."""

    def __init__(self, encoder: Any, mask: Tensor, dtype: torch.dtype) -> None:
        self.encoder, self.mask, self.dtype = encoder, mask, dtype

    @abstractmethod
    def last_states(self, wanted: Tensor, layers: int = 1) -> Tensor:
        """Those of the last `layers`, joined, which hold only where `wanted` is true. This ends the pass."""

    @abstractmethod
    def states_after(self, depth: int) -> Tensor:
        """Those of all tokens. The `depth` never falls from one call to the next."""

    @abstractmethod
    def project(self, states: Tensor, linear: nn.Linear, *, gelu: bool = False) -> Tensor: ...

    @abstractmethod
    def attend(self, block: Block, queries: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        """What a few `queries [batch, spans, heads, size]` find in `memory`, in their own shape."""

    @cached_property
    def blocks(self) -> list[Block]:
        return FAMILIES[self.encoder.config.model_type].blocks(self.encoder)

    def focus(self, spans: Tensor, states: Tensor, layers: slice) -> Tensor:
        """Takes a few vectors `[batch, spans, hidden]` through these `layers`, in which the tokens stand still.

        They attend to each other, and to the tokens' `states`.
        """
        shape, heads, states = spans.shape, self.encoder.config.num_attention_heads, states.to(self.dtype)
        mask = functional.pad(self.mask, (shape[1], 0), value=True)
        for block in self.blocks[layers]:
            queries = self.project(spans.flatten(0, 1), block.query).view(*shape[:2], heads, -1)
            context = self.attend(block, queries, torch.cat([spans.to(self.dtype), states], 1), mask)
            spans = self.finish(block, spans.flatten(0, 1), context.reshape(-1, shape[2])).view(shape)
        return spans

    def finish(self, block: Block, states: Tensor, context: Tensor) -> Tensor:
        """All of a layer that follows its attention, for `[tokens, hidden]`."""
        states = states + dropout(self.project(context, block.mix), rate_of(block.mix_dropout))
        if block.norm_first:
            return states + self._feed_forward(block, block.contract_norm(states))
        states = block.mix_norm(states)
        return block.contract_norm(states + self._feed_forward(block, states))

    def _feed_forward(self, block: Block, states: Tensor) -> Tensor:
        wide = self.project(states, block.expand, gelu=not block.gated)
        if block.gated:
            wide, gates = wide.chunk(2, -1)
            wide = functional.gelu(wide) * gates
        update = self.project(dropout(wide, rate_of(block.expand_dropout)), block.contract)
        return dropout(update, rate_of(block.contract_dropout))


class StockPass(Pass):
    """By the backbone's own modules, so it suits any backbone, and hooks, adapters and tracing."""

    def __init__(self, encoder: Any, input_ids: Tensor, mask: Tensor, dtype: torch.dtype, *, inner: bool) -> None:
        """`inner` keeps the states of every layer."""
        super().__init__(encoder, mask.bool(), encoder.get_input_embeddings().weight.dtype)
        with autocast_to(dtype, encoder, input_ids.device):
            self.output = encoder(input_ids=input_ids, attention_mask=mask.long(), output_hidden_states=inner)

    def last_states(self, wanted: Tensor, layers: int = 1) -> Tensor:
        return (torch.cat(self.output.hidden_states[-layers:], -1) if layers > 1 else self.output[0]).to(self.dtype)

    def states_after(self, depth: int) -> Tensor:
        return self.output.hidden_states[depth].to(self.dtype)

    def project(self, states: Tensor, linear: nn.Linear, *, gelu: bool = False) -> Tensor:
        return functional.gelu(linear(states)) if gelu else linear(states)

    def attend(self, block: Block, queries: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        by_head = *memory.shape[:2], *queries.shape[2:]
        key, value = (linear(memory).view(by_head).transpose(1, 2) for linear in block.qkv[1:])
        query, rate = queries.transpose(1, 2), rate_of(block.attention_dropout)
        return functional.scaled_dot_product_attention(query, key, value, mask[:, None, None], rate).transpose(1, 2)
