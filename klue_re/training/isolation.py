"""Undoes what `Trainer` does to the whole process."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from accelerate.state import AcceleratorState, GradientState, PartialState
from transformers.utils import logging as transformers_logging

# What --full_determinism and --tf32 set.
_SWITCHES = (
    (torch.backends.cudnn, "deterministic"),
    (torch.backends.cudnn, "benchmark"),
    (torch.backends, "fp32_precision"),
)


@contextmanager
def isolated() -> Iterator[None]:
    """Seeds, the environment, the log level, and the settings of torch and accelerate are afterwards as before."""
    shared: list[Any] = [os.environ, *(one._shared_state for one in (PartialState, AcceleratorState, GradientState))]
    copies, verbosity = list(map(dict, shared)), transformers_logging.get_verbosity()
    python_state, numpy_state = random.getstate(), np.random.get_state()
    strictness = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    switches = [(owner, name, getattr(owner, name)) for owner, name in _SWITCHES]
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        if torch.are_deterministic_algorithms_enabled() != strictness[0]:
            torch.use_deterministic_algorithms(strictness[0], warn_only=strictness[1])
        for owner, name, value in switches:
            setattr(owner, name, value)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        transformers_logging.set_verbosity(verbosity)
        for mapping, copy in zip(shared, copies, strict=True):
            for key in mapping.keys() - copy.keys():
                del mapping[key]
            mapping.update(copy)
