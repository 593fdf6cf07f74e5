"""One trained model through each way in, on one row and on many. No row is met twice, and no option is set."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from transformers import pipeline

import klue_re
from modeling_klue_re import PairPipeline

from .job import Job, command
from .race import in_fresh_process, print_table, timed
from .serving import ask, served

_SINGLES = 21

type Times = tuple[float, float]
"""The seconds for a call with one row, and for all rows: in one call, or from the server's many clients."""


def _times(job: Job, predict: Callable[[list[Any]], object], singles: int = _SINGLES) -> Times:
    def seconds(rows: list[Any]) -> float:
        lap = timed(len(rows), partial(predict, rows))
        return lap.end - lap.start

    rows = job.read("input.jsonl")
    return median(seconds([row]) for row in rows[-singles:]), seconds(rows[: job.rows])


def _python(job: Job) -> Times:
    return _times(job, klue_re.load(job.model).predict)


def _pipeline(job: Job) -> Times:
    if job.data.suffix == ".txt":
        return _times(job, pipeline("relation-extraction", job.model))  # type: ignore[call-overload]
    return _times(job, pipeline("text-classification", job.model, pipeline_class=PairPipeline))


def _server(job: Job) -> Times:
    with served(job.model) as (_, port):
        return _times(job, lambda rows: ask(port, rows, []))


def _command(job: Job) -> Times:
    found = job.folder / "found.jsonl"
    return _times(job, lambda rows: command("predict", job.model, job.write("own.jsonl", rows), output_file=found), 1)


def run(job: Job) -> None:
    if len(rows := job.inputs()) < job.rows + _SINGLES:
        raise SystemExit(f"{job.data} has enough for --rows {len(rows) - _SINGLES}")
    job.write("input.jsonl", rows)
    ways = {"klue_re.load": _python, "pipeline": _pipeline, "klue-re serve": _server, "klue-re predict": _command}
    table = []
    for name, way in ways.items():
        one, many = map(min, zip(*(in_fresh_process(way, job) for _ in range(job.rounds)), strict=True))
        table.append([f"`{name}`", f"{1000 * one:,.0f}", f"{job.rows / many:,.1f}"])
    print_table(["Interface", "One row, ms", "Many, rows/s"], table)
