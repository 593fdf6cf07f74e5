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


@contextmanager
def isolated() -> Iterator[None]:
    """Seeds, the environment, the log level and accelerate's shared state are afterwards as they were before."""
    shared: list[Any] = [os.environ, *(one._shared_state for one in (PartialState, AcceleratorState, GradientState))]
    copies, verbosity = list(map(dict, shared)), transformers_logging.get_verbosity()
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        transformers_logging.set_verbosity(verbosity)
        for mapping, copy in zip(shared, copies, strict=True):
            for key in mapping.keys() - copy.keys():
                del mapping[key]
            mapping.update(copy)
