"""Runs a CPU's batches side by side. Cores that share one batch wait for each other after every small operator."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from math import ceil
from threading import Thread, main_thread

import torch

from .batching import token_batches

_MOST_THREADS = 4  # they take turns at the interpreter
_THREAD_TOKENS = 2048  # less work than this does not repay a thread's wait for the others

type BatchWork = Callable[[list[int]], object]
"""It gets the numbers of a batch's rows."""


def threads_for(lengths: Sequence[int]) -> int:
    """How many batches to run at once, each on an equal share of torch's cores."""
    if not main_thread().is_alive():  # pools take no more work, though other threads may run on
        return 1
    cores, most = torch.get_num_threads(), min(sum(lengths) // _THREAD_TOKENS, _MOST_THREADS)
    return max((count for count in range(2, most + 1) if cores % count == 0), default=1)


def side_by_side(work: BatchWork, lengths: Sequence[int], threads: int) -> None:
    """In inference mode, and in batches of such a size that the threads get about equally many."""
    count = threads * ceil(sum(lengths) / (_THREAD_TOKENS * threads))
    batches = token_batches(lengths, ceil(sum(lengths) / count) + max(lengths))
    context, run = copy_context(), torch.inference_mode()(work)
    list(_pool(threads, torch.get_num_threads(), os.getpid()).map(lambda rows: context.copy().run(run, rows), batches))


@cache
def _pool(threads: int, cores: int, process: int) -> ThreadPoolExecutor:
    """A thread keeps its kernels for the next call. A forked `process` inherits no threads, so it gets its own."""
    return ThreadPoolExecutor(threads, "batch", _limit_own_cores, (cores // threads, cores))


def _limit_own_cores(own: int, default: int) -> None:
    """torch's setter also changes the default for threads yet to start, so a spare thread changes that back."""
    torch.get_num_threads()  # a thread's first use would otherwise apply the default
    torch.set_num_threads(own)
    (spare := Thread(target=torch.set_num_threads, args=(default,))).start()
    spare.join()
