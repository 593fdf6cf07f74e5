"""Settings of the whole process. Only the command line makes them, before torch is imported."""

import os


def use_every_core() -> None:
    """`accelerate launch` limits even a lone process to one thread. Undo that, unless the user asked for it."""
    launched_alone = "ACCELERATE_MIXED_PRECISION" in os.environ and "LOCAL_RANK" not in os.environ
    if not launched_alone or os.environ.get("OMP_NUM_THREADS") != "1":
        return
    import psutil

    launcher = psutil.Process(os.getppid())
    if "OMP_NUM_THREADS" not in launcher.environ() and not any("cpu_threads" in arg for arg in launcher.cmdline()):
        del os.environ["OMP_NUM_THREADS"]
