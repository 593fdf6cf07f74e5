"""Settings of the whole process. Only the command line makes them, before torch is imported."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare_process() -> None:
    _use_every_core()
    _keep_freed_memory()


def _use_every_core() -> None:
    """`accelerate launch` limits even a lone process to one thread. Undo that, unless the user asked for it."""
    launched_alone = "ACCELERATE_MIXED_PRECISION" in os.environ and "LOCAL_RANK" not in os.environ
    if not launched_alone or os.environ.get("OMP_NUM_THREADS") != "1":
        return
    import psutil

    launcher = psutil.Process(os.getppid())
    if "OMP_NUM_THREADS" not in launcher.environ() and not any("cpu_threads" in arg for arg in launcher.cmdline()):
        del os.environ["OMP_NUM_THREADS"]


def _keep_freed_memory() -> None:
    """glibc hands large freed blocks back to the kernel, and each batch would then fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
