"""Runs a backbone's own weights over the real tokens of a batch, and none of its padding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from .encoder_bert import Bert  # noqa: F401  # importing a family registers it, and saves it with each model
from .encoder_deberta import Deberta  # noqa: F401
from .encoder_distilbert import DistilBert  # noqa: F401
from .encoder_family import FAMILIES, Block, Rotation
from .encoder_kernels import absorbed_attention, disentangled_attention, rate_of, rotated, self_attention
from .encoder_modernbert import ModernBert  # noqa: F401
from .encoder_packing import Packing, Selection
from .encoder_pass import Pass
from .encoder_projections import Products


def can_pack(config: Any) -> bool:
    return config.model_type in FAMILIES and FAMILIES[config.model_type].fits(config)


def is_bert_shaped(config: Any) -> bool:
    return can_pack(config) and FAMILIES[config.model_type].can_focus


def covers(encoder: Any, mask: Tensor) -> bool:
    """Whether the packed path does just what the backbone would."""
    return (
        can_pack(encoder.config)
        and not (torch.compiler.is_compiling() or torch.jit.is_tracing())
        and not (torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks)
        and not any(map(must_be_called, encoder.modules()))
        # Adapters and quantizers swap these modules, and offloading leaves their weights elsewhere.
        and all(
            type(linear) is nn.Linear and linear.weight.device == mask.device
            for block in FAMILIES[encoder.config.model_type].blocks(encoder)
            for linear in block.linears
        )
        and bool((mask[:, :-1] >= mask[:, 1:]).all())
    )


def must_be_called(module: nn.Module) -> bool:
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
        self.family, ids = FAMILIES[encoder.config.model_type], self.packing.tokens.gather(input_ids.flatten())
        self.states = self.family.embed(encoder, ids[None], self.packing.positions[None])[0]
        self._angles: dict[tuple[Rotation, Packing], tuple[Tensor, Tensor]] = {}

    def last_states(self, wanted: Tensor, layers: int = 1) -> Tensor:
        wanted = self.packing.tokens.gather(wanted.flatten())
        read, top = Selection(wanted.nonzero()[:, 0], len(wanted)), len(self.blocks)
        earlier = [read.gather(self._climb(depth)) for depth in range(max(top - layers + 1, 1), top)]
        # Nothing attends to the last layer's output, so only what the head reads goes on.
        states, block = self._climb(top - 1), self.blocks[-1]
        states = self.finish(block, read.gather(states), read.gather(self._context(block)))
        states = self.family.output(self.encoder, states)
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
        _, key, value = block.qkv
        return absorbed_attention(queries, key, value, memory, mask, rate_of(block.attention_dropout))

    def _climb(self, depth: int) -> Tensor:
        for block in self.blocks[self.depth : depth]:
            self.states = self.finish(block, self.states, self._context(block))
        self.depth = depth
        return self.states

    def _context(self, block: Block) -> Tensor:
        qkv = self.products(block.mix_norm(self.states) if block.norm_first else self.states, *block.qkv)
        if block.rotation:
            if (key := (block.rotation, self.packing)) not in self._angles:
                self._angles[key] = block.rotation(self.states, self.packing.positions[None])
            qkv = rotated(qkv, *self._angles[key])
        heads, rate = self.encoder.config.num_attention_heads, rate_of(block.attention_dropout)
        if block.distances:
            embeddings, rows = block.distances(self.packing.blocks[1][0].shape[1])
            return disentangled_attention(qkv, self.products(embeddings, *block.qkv), rows, self.packing, heads, rate)
        return self_attention(qkv, self.packing, heads, rate, block.window)

    def _padded(self, states: Tensor) -> Tensor:
        return self.packing.tokens.scatter(states).unflatten(0, self.mask.shape)
