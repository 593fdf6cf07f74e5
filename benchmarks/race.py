"""Runs contenders in turn, each in a fresh process, and prints their ratios."""

import multiprocessing
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from time import time
from typing import NamedTuple

import torch

from modeling_klue_re.encoder_precision import fastest_dtype

from .job import Job

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
DTYPE = fastest_dtype(DEVICE)


class Lap(NamedTuple):
    """`done` units of work took from `start` to `end`. What came before is start-up."""

    done: int
    start: float
    end: float


class Result(NamedTuple):
    rate: float
    start_up: float
    peak_gb: float


def now() -> float:
    if ON_GPU:
        torch.cuda.synchronize()
    return time()


def timed(done: int, work: Callable[[], object]) -> Lap:
    start = now()
    work()
    return Lap(done, start, now())


def _measure(contender: Callable[[], Lap], launched: float) -> Result:
    with redirect_stdout(sys.stderr):
        lap = contender()
    # `ru_maxrss` would include the parent's peak.
    peak_kb = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return Result(lap.done / (lap.end - lap.start), lap.start - launched, peak_kb / 1e6)


def in_fresh_process[T](work: Callable[..., T], *args: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *args).result()


def measure(contender: Callable[[], Lap]) -> Result:
    return in_fresh_process(_measure, contender, time())


def race(job: Job, contenders: Mapping[str, Callable[[], Lap]], unit: str = "Rows/s") -> dict[str, float]:
    """Prints and returns the rates. Ratios are those of the first contender to each."""
    names = [name for name in contenders if not job.only or any(text in name for text in job.only)]
    results: dict[str, list[Result]] = {name: [] for name in names}
    for name in names * job.rounds:
        results[name].append(result := measure(contenders[name]))
        print(f"{name}: {result.rate:,.2f} {unit.lower()}", file=sys.stderr)
    best = {name: max(rounds) for name, rounds in results.items()}
    print_table(
        ["Contender", unit, f"Lead of {names[0]}", "Start-up, s", "Peak memory, GB"],
        (
            [name, f"{rate:,.1f}", f"{best[names[0]].rate / rate:.2f}x", f"{start_up:.1f}", f"{peak_gb:.1f}"]
            for name, (rate, start_up, peak_gb) in best.items()
        ),
    )
    return {name: result.rate for name, result in best.items()}


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
