"""Runs a BERT-shaped backbone's own weights over the real tokens of a batch, and none of its padding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from .encoder_bert import Bert  # noqa: F401  # importing a family registers it, and saves it with each model
from .encoder_distilbert import DistilBert  # noqa: F401
from .encoder_family import FAMILIES, Block
from .encoder_kernels import absorbed_attention, rate_of, self_attention
from .encoder_packing import Packing, Selection
from .encoder_pass import Pass
from .encoder_projections import Products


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


class PackedPass(Pass):
    """Computes a layer only when its states are asked for.

    The residual stream keeps the weights' type, since its rounding errors would add up.
    """

    def __init__(self, encoder: Any, input_ids: Tensor, mask: Tensor, products: Products) -> None:
        super().__init__(encoder, mask, products.dtype)
        self.products, self.packing, self.depth = products, Packing(mask), 0
        positions = torch.arange(mask.shape[1], device=mask.device).repeat(len(mask))
        inputs = (self.packing.tokens.gather(one)[None] for one in (input_ids.flatten(), positions))
        self.states = FAMILIES[encoder.config.model_type].embed(encoder, *inputs)[0]

    def last_states(self, wanted: Tensor, layers: int = 1) -> Tensor:
        wanted = self.packing.tokens.gather(wanted.flatten())
        read, top = Selection(wanted.nonzero()[:, 0], len(wanted)), len(self.blocks)
        earlier = [read.gather(self._climb(depth)) for depth in range(max(top - layers + 1, 1), top)]
        # Nothing attends to the last layer's output, so only what the head reads goes on.
        states, block = self._climb(top - 1), self.blocks[-1]
        states = self.finish(block, read.gather(states), read.gather(self._context(block)))
        return self._padded(read.scatter(torch.cat([*earlier, states], -1) if earlier else states))

    def states_after(self, depth: int) -> Tensor:
        return self._padded(self._climb(depth))

    def keep(self, rows: Tensor) -> None:
        """Only the rows where this is true go on."""
        kept = self.packing.tokens.gather((self.mask & rows[:, None]).flatten())
        self.states = Selection(kept.nonzero()[:, 0], len(kept)).gather(self.states)
        self.mask = self.mask[rows]
        self.packing = Packing(self.mask)

    def project(self, states: Tensor, linear: nn.Linear, *, gelu: bool = False) -> Tensor:
        return self.products(states, linear, gelu=gelu)

    def attend(self, block: Block, queries: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        return absorbed_attention(queries, block.key, block.value, memory, mask, rate_of(block.attention_dropout))

    def _climb(self, depth: int) -> Tensor:
        for block in self.blocks[self.depth : depth]:
            self.states = self.finish(block, self.states, self._context(block))
        self.depth = depth
        return self.states

    def _context(self, block: Block) -> Tensor:
        qkv = self.products(self.states, block.query, block.key, block.value)
        heads = self.encoder.config.num_attention_heads
        return self_attention(qkv, self.packing, heads, rate_of(block.attention_dropout))

    def _padded(self, states: Tensor) -> Tensor:
        return self.packing.tokens.scatter(states).unflatten(0, self.mask.shape)
