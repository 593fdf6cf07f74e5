"""The packed encoder's linear layers: live ones, and on a CPU copies that are laid out for inference."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoder_family import Block
from .encoder_onednn import Projection, prepacked, quantized, works


class Projections(NamedTuple):
    qkv: Projection
    mix: Projection
    expand: Projection
    contract: Projection


# Kept beside the encoders, not in them, so that a model still copies and saves as an ordinary one.
_copies: WeakKeyDictionary[nn.Module, tuple[object, Tensor, list[Projections]]] = WeakKeyDictionary()
_held: ContextVar[dict[object, list[Projections]]] = ContextVar("held")


@contextmanager
def unchanging_weights() -> Iterator[None]:
    """A promise that spares inference from reading all weights again for each batch."""
    token = _held.set(_held.get({}))
    try:
        yield
    finally:
        _held.reset(token)


def projections(encoder: nn.Module, blocks: Sequence[Block], dtype: torch.dtype, int8: bool) -> list[Projections]:
    if torch.is_grad_enabled() or encoder.training:
        _copies.pop(encoder, None)
        return _build(blocks, _plain, dtype)
    held, key = _held.get({}), (encoder, dtype, int8)
    if key not in held:
        held[key] = _for_inference(encoder, blocks, dtype, int8)
    return held[key]


def _for_inference(encoder: nn.Module, blocks: Sequence[Block], dtype: torch.dtype, int8: bool) -> list[Projections]:
    if int8 and not works(quantized, dtype):
        warnings.warn(f"this build of torch has no int8 kernels, so the model runs in {dtype}", stacklevel=1)
        int8 = False
    if not int8 and not (blocks[0].query.weight.is_cpu and torch.backends.mkldnn.enabled and works(prepacked, dtype)):
        return _build(blocks, _plain, dtype)
    fingerprint, copy = _fingerprint(blocks), _copies.get(encoder)
    if not (copy and copy[0] == (dtype, int8) and copy[1].equal(fingerprint)):
        copy = _copies[encoder] = (dtype, int8), fingerprint, _build(blocks, quantized if int8 else prepacked, dtype)
    return copy[2]


def _fingerprint(blocks: Sequence[Block]) -> Tensor:
    """Each layer's answer to a random input. Version counters would miss edits through `.data` or NumPy."""
    linears = [linear for block in blocks for linear in block.linears]
    return torch.cat([one.bias.addmv(one.weight, _probe(one.in_features).to(one.weight)) for one in linears])


@cache
def _probe(size: int) -> Tensor:
    return torch.rand(size, generator=torch.Generator().manual_seed(0), device="cpu") + 1


def _build(blocks: Sequence[Block], build: Callable[..., Projection], dtype: torch.dtype) -> list[Projections]:
    def one(block: Block) -> Projections:
        *qkv, mix, expand, contract = block.linears
        joined = (torch.cat([getattr(linear, name) for linear in qkv]) for name in ("weight", "bias"))
        rest = (build(linear.weight, linear.bias, dtype, linear is expand) for linear in (mix, expand, contract))
        return Projections(build(*joined, dtype, False), *rest)

    return list(map(one, blocks))


def _plain(weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool) -> Projection:
    weight, bias = weight.to(dtype), bias.to(dtype)

    def project(states: Tensor) -> Tensor:
        states = functional.linear(states.to(dtype), weight, bias)
        return functional.gelu(states) if gelu else states

    return project
