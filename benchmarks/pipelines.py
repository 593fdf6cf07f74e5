"""`pipeline("text-classification")` on our model, against the same call on a stock classifier."""

from functools import partial
from typing import Any

from transformers import AutoTokenizer, pipeline

import modeling_klue_re  # noqa: F401  # registers the model

from . import peers
from .job import Job
from .race import Lap, race, timed


def _time(classify: Any, inputs: list[Any], batch_size: int) -> Lap:
    classify(inputs[-2:], batch_size=batch_size)
    if batch_size == 1:
        return timed(len(inputs), lambda: [classify([one]) for one in inputs])
    return timed(len(inputs), lambda: classify(inputs, batch_size=batch_size))


def ours(job: Job, batch_size: int) -> Lap:
    classify = pipeline("text-classification", model=str(job.untrained_model()))
    return _time(classify, job.read("input.jsonl"), batch_size)


def stock(job: Job, batch_size: int, dtype: str) -> Lap:
    tokenizer = AutoTokenizer.from_pretrained(job.model, model_max_length=512)
    model = peers.classifier(job, dtype=dtype)
    classify = pipeline("text-classification", model=model, tokenizer=tokenizer, truncation=True)
    return _time(classify, list(map(peers.marked_text, job.read("input.jsonl"))), batch_size)


def run(job: Job) -> None:
    job.write("input.jsonl", job.records()[: job.rows])
    job.untrained_model()
    for batch_size, title in (1, "one row"), (32, "batch 32"):
        contenders = {
            f"klue-re, {title}": partial(ours, job, batch_size),
            f"stock, {title}": partial(stock, job, batch_size, "float32"),
            f"stock in bf16, {title}": partial(stock, job, batch_size, "bfloat16"),
        }
        race(job, contenders)
