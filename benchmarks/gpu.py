"""Checks a GPU's results against the CPU's, and then times it at the shape of XLM-R large.

All weights are random, so of `--model` only the tokenizer is needed.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from . import prediction, training
from .job import Job, command
from .race import print_table

_ROWS = 24
_FLAGS = "--max_steps=150 --per_device_train_batch_size=24 --learning_rate=1e-3 --head_learning_rate=1e-3"
_FLAGS += " --head_dropout=0 --eval_strategy=no --save_strategy=no"
_CPU = "--use_cpu --bf16=false", "--use_cpu --precision=fp32"
# The flags of training and of prediction, and the least share of the CPU's results that must come out.
_ROUTES = {
    "prediction, fp32": (_CPU[0], "--precision=fp32", 1.0),
    "prediction, default": (_CPU[0], "--precision=auto", 0.95),
    "training, fp32": ("--bf16=false", "--precision=fp32", 0.9),
    "training, default": ("", "--precision=auto", 0.9),
    "training, fp16": ("--fp16", "--precision=auto", 0.9),
}


def _as_document(record: Any) -> dict[str, Any]:
    pair = record["subject_entity"], record["object_entity"]
    entities = [{"type": one["type"], "spans": [[one["start_idx"], one["end_idx"] + 1]]} for one in pair]
    relations = [{"subject": 0, "object": 1, "label": record["label"]}] * (record["label"] != "no_relation")
    return {"text": record["sentence"], "entities": entities, "relations": relations}


def _scores(rows: list[Any]) -> dict[object, float]:
    """Of each record's label, and of each document's entities and relations."""
    scores: dict[object, float] = {(at, row["label"]): row["score"] for at, row in enumerate(rows) if "label" in row}
    for at, row in enumerate(rows):
        names = [str((one["type"], one["spans"])) for one in row.get("entities", ())]
        scores |= {(at, name): row["entities"][index]["score"] for index, name in enumerate(names)}
        for one in row.get("relations", ()):
            scores[at, names[one["subject"]], names[one["object"]], one["label"]] = one["score"]
    return scores


def _compare(job: Job, architecture: str, train: Path, unlabelled: Path, *more: str) -> list[tuple[bool, list[str]]]:
    """Without dropout, every route should learn the same few rows by heart."""

    def fit(flags: str) -> Path:
        folder = job.folder / f"{architecture}{flags}"
        files = {"train_file": train, "validation_file": train, "model_name_or_path": job.model, "output_dir": folder}
        command("train", *_FLAGS.split(), *flags.split(), *more, architecture=architecture, **files)
        return folder

    def predict(route: tuple[Any, ...]) -> dict[object, float]:
        return _scores(command("predict", models[route[0]], unlabelled, *route[1].split()))

    with ThreadPoolExecutor() as pool:
        trainings = {route[0] for route in _ROUTES.values()}
        models = dict(zip(trainings, pool.map(fit, trainings), strict=True))
        expected, *others = pool.map(predict, [_CPU, *_ROUTES.values()])
    rows = []
    for (name, (*_, least)), found in zip(_ROUTES.items(), others, strict=True):
        both, either = expected.keys() & found.keys(), expected | found
        gap = max((abs(expected[key] - found[key]) for key in both), default=1)
        passed = len(both) >= least * max(len(either), _ROWS)
        rows.append((passed, [f"{architecture}, {name}", f"{len(both)} of {len(either)}", f"{gap:.1e}"]))
    return rows


def check(job: Job) -> None:
    records = replace(job, length="short").records()[:_ROWS]
    pairs, documents = job.write("pairs.jsonl", records), job.write("documents.jsonl", map(_as_document, records))
    texts = job.write("texts.jsonl", ({"text": record["sentence"]} for record in records))
    cases: list[tuple[Any, ...]] = [("rbert", pairs, pairs), ("joint", documents, texts, "--mask_share=0")]
    with ThreadPoolExecutor() as pool:
        results = [row for rows in pool.map(lambda case: _compare(job, *case), cases) for row in rows]
    print_table(["On the GPU", "Same results as the CPU", "Largest gap in a score"], (row for _, row in results))
    if failed := [row[0] for passed, row in results if not passed]:
        sys.exit(f"The GPU disagrees with the CPU: {'; '.join(failed)}")


def run(job: Job) -> None:
    if not torch.cuda.is_available():
        sys.exit("This needs a CUDA GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    check(replace(job, model=job.random_backbone(width=128, layers=2, dropout=0)))
    large = replace(job, model=job.random_backbone(width=1024, layers=24))
    training.run(replace(large, rows=4800))
    prediction.run(replace(large, rows=8000))
