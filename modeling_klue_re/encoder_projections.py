"""The packed encoder's linear layers: live ones, and on a CPU copies that are laid out for inference."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoder_onednn import Projection, gains_by_prepacking, prepacked, quantized, works

type Builder = Callable[[Tensor, Tensor, torch.dtype, bool], Projection]

# Kept beside the layers, not in them, so that a model still copies and saves as an ordinary one.
_copies: WeakKeyDictionary[nn.Module, tuple[object, Tensor, Projection]] = WeakKeyDictionary()
_held: ContextVar[dict[object, Projection]] = ContextVar("held")
_copying = Lock()


@contextmanager
def unchanging_weights() -> Iterator[None]:
    """A promise that spares inference from reading all weights again for each batch."""
    token = _held.set(_held.get({}))
    try:
        yield
    finally:
        _held.reset(token)


class Products(NamedTuple):
    """Runs linear layers in `dtype`, or for inference in `int8`."""

    dtype: torch.dtype
    int8: bool = False

    def __call__(self, states: Tensor, *linears: nn.Linear, gelu: bool = False) -> Tensor:
        """The outputs of these `linears`, joined."""
        if torch.is_grad_enabled() or linears[-1].training:
            _copies.pop(linears[-1], None)
            return _build(_plain, linears, self.dtype, gelu)(states)
        held, key = _held.get({}), (linears, self)
        if key not in held:
            with _copying:  # or each batch's thread would make its own copy
                held[key] = held.get(key) or self._for_inference(linears, gelu)
        return held[key](states)

    def _for_inference(self, linears: Sequence[nn.Linear], gelu: bool) -> Projection:
        if self.int8 and works(quantized, self.dtype):
            return _copy(quantized, linears, self.dtype, gelu)
        if self.int8:
            warnings.warn(f"this build of torch has no int8 kernels, so the model runs in {self.dtype}", stacklevel=1)
        if linears[0].weight.is_cpu and gains_by_prepacking(self.dtype):
            return _copy(prepacked, linears, self.dtype, gelu)
        return _build(_plain, linears, self.dtype, gelu)


def _copy(builder: Builder, linears: Sequence[nn.Linear], dtype: torch.dtype, gelu: bool) -> Projection:
    fingerprint, copy = _fingerprint(linears), _copies.get(linears[-1])
    if not (copy and copy[0] == (builder, dtype) and copy[1].equal(fingerprint)):
        copy = _copies[linears[-1]] = (builder, dtype), fingerprint, _build(builder, linears, dtype, gelu)
    return copy[2]


def _fingerprint(linears: Sequence[nn.Linear]) -> Tensor:
    """Each layer's answer to a random input. Version counters would miss edits through `.data` or NumPy."""
    return torch.cat([_bias(one).addmv(one.weight, _probe(one.in_features).to(one.weight)) for one in linears])


@cache
def _probe(size: int) -> Tensor:
    return torch.rand(size, generator=torch.Generator().manual_seed(0), device="cpu") + 1


def _build(builder: Builder, linears: Sequence[nn.Linear], dtype: torch.dtype, gelu: bool) -> Projection:
    if len(linears) == 1:
        return builder(linears[0].weight, _bias(linears[0]), dtype, gelu)
    return builder(torch.cat([one.weight for one in linears]), torch.cat([*map(_bias, linears)]), dtype, gelu)


def _bias(linear: nn.Linear) -> Tensor:
    return linear.weight.new_zeros(linear.out_features) if linear.bias is None else linear.bias


def _plain(weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool) -> Projection:
    weight, bias = weight.to(dtype), bias.to(dtype)

    def project(states: Tensor) -> Tensor:
        states = functional.linear(states.to(dtype), weight, bias)
        return functional.gelu(states) if gelu else states

    return project
