"""What concerns the whole process. Only the command line changes that."""

import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from data_scripts import InputError


def use_every_core() -> None:
    """`accelerate launch` limits even a lone process to one thread. Undo that, unless the user asked for it."""
    launched_alone = "ACCELERATE_MIXED_PRECISION" in os.environ and "LOCAL_RANK" not in os.environ
    if not launched_alone or os.environ.get("OMP_NUM_THREADS") != "1":
        return
    import psutil

    launcher = psutil.Process(os.getppid())
    if "OMP_NUM_THREADS" not in launcher.environ() and not any("cpu_threads" in arg for arg in launcher.cmdline()):
        del os.environ["OMP_NUM_THREADS"]


def keep_few_kernels() -> None:
    """In bf16, a CPU builds a kernel for each shape, and keeps thousands. Training seldom meets a shape again."""
    for name in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":  # oneDNN's cache, and torch's on top of it
        os.environ.setdefault(name, "64")


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that keeps nearly all it makes. The collector would walk it again and again, more so the more it is."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # all is now in the oldest generation, without the walk that would have taken it there
        gc.enable()


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def launched_processes(*, use_cpu: bool) -> Any:
    """accelerate's state, if `accelerate launch` started several processes."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return None
    import torch
    from accelerate import PartialState

    return PartialState(cpu=use_cpu or not torch.accelerator.is_available())


def leave_process_group() -> None:
    if (torch := sys.modules.get("torch")) and torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def print_result(result: object) -> None:
    if is_first_process():
        print(json.dumps(result))


def import_plugin(path: Path) -> None:
    """Run a user's file, in which architectures, formats and backbone families register themselves."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--plugin {path}: no such .py file")
    sys.path.insert(0, str(path.resolve().parent))
    if not path.samefile(import_module(path.stem).__file__ or ""):
        raise InputError(f"--plugin {path} has the name of another module: rename it")
