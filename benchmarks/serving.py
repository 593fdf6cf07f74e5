"""`klue-re serve` with many clients, each of which sends one row at a time, against `klue-re predict` on a file."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from statistics import quantiles
from time import time
from typing import Any

import psutil

from .job import SMALL_BACKBONE, Job
from .prediction import predict_file
from .race import print_table

CLIENTS = 32


@contextmanager
def served(model: str) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "klue_re", "serve", model, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or []:
                print(line, end="", file=sys.stderr)
                if found := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    yield psutil.Process(server.pid), int(found[1])
                    return
            sys.exit("the server did not start")
        finally:
            server.terminate()


def _client(port: int, rows: Iterator[Any]) -> list[float]:
    """The seconds that each answer took."""
    waits = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for row in rows:
            start = time()
            connection.request("POST", "/predict", json.dumps({"rows": [row]}), {"Content-Type": "application/json"})
            if "results" not in (answer := json.load(connection.getresponse())):
                raise RuntimeError(answer)
            waits.append(time() - start)
    return waits


def ask(port: int, rows: list[Any], waits: list[float]) -> None:
    with ThreadPoolExecutor(CLIENTS) as clients:
        for own in clients.map(partial(_client, port), [iter(rows)] * CLIENTS):  # they share the rows
            waits += own


def run(job: Job) -> None:
    rows = job.inputs()
    job.write("warm_up.jsonl", warm_up := rows[-CLIENTS:])
    job.write("input.jsonl", rows := rows[: job.rows])
    model = str(job.untrained_model()) if job.model == SMALL_BACKBONE else job.model
    waits: list[float] = []
    with served(model) as (server, port):
        ask(port, warm_up, [])
        predict_file(job, model, "warm_up.jsonl")
        contenders = {
            "predict": (psutil.Process(), partial(predict_file, job, model, "input.jsonl")),
            f"serve, {CLIENTS} clients": (server, partial(ask, port, rows, waits)),
        }
        laps: dict[str, list[tuple[float, float]]] = {name: [] for name in contenders}
        for name, (process, work) in [*contenders.items()] * job.rounds:
            start, used = time(), sum(process.cpu_times()[:2])
            work()
            laps[name].append((len(rows) / (time() - start), (sum(process.cpu_times()[:2]) - used) / len(rows)))
    best = {name: max(own) for name, own in laps.items()}
    print_table(
        ["Contender", "Rows/s", "Share of predict", "CPU time a row, ms"],
        (
            [name, f"{rate:,.1f}", f"{rate / best['predict'][0]:.0%}", f"{1000 * cpu:.1f}"]
            for name, (rate, cpu) in best.items()
        ),
    )
    percentiles = quantiles(waits, n=100)
    print(f"Half of the answers came within {percentiles[49]:.2f} s, and 99% within {percentiles[98]:.2f} s.")
