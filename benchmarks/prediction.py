"""`klue-re predict` against a stock classifier on sorted batches. All read, tokenize, predict and write."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from time import time
from unittest.mock import patch

import torch
from transformers import AutoTokenizer

from data_scripts.klue_labels import KLUE_ORDER
from data_scripts.predictions import write_predictions
from klue_re import prediction
from klue_re.cli import main
from klue_re.loading import has_accelerator
from modeling_klue_re.batching import token_batches
from modeling_klue_re.encoder_precision import has_native_bf16

from . import peers
from .job import Job
from .race import Lap, race, timed

_CPU_BATCH_TOKENS, _ACCELERATOR_BATCH_TOKENS = (256, 512, 1024, 2048), (8192, 32768)
_WARM_UP_ROWS = 8


def ours(job: Job, *flags: str) -> Lap:
    """Runs as many laps as a peer, all with the command's own batch size."""

    def predict(name: str) -> None:
        output = f"--output_file={job.folder / 'predictions.jsonl'}"
        main(["predict", str(job.untrained_model()), str(job.folder / name), output, *flags])

    with patch.object(
        prediction, "load_on_device", cache(prediction.load_on_device)
    ):  # so that later calls have no start-up
        predict("warm_up.jsonl")
        return _best_lap(job, lambda _: predict("input.jsonl"))


def peer(job: Job, load: Callable[[Job], peers.Runtime]) -> Lap:
    """Tries each batch size, and counts the fastest."""
    runtime, tokenizer = load(job), AutoTokenizer.from_pretrained(job.model)

    def predict(path: Path, batch_tokens: int) -> None:
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        ids = tokenizer(list(map(peers.marked_text, records)), truncation=True, max_length=512)["input_ids"]
        probabilities = torch.empty(len(records), len(KLUE_ORDER))
        for rows in token_batches(list(map(len, ids)), batch_tokens):
            batch = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="np")
            probabilities[rows] = torch.tensor(runtime(batch["input_ids"], batch["attention_mask"])).softmax(-1)
        scored = zip(records, probabilities.tolist(), strict=True)
        write_predictions(job.folder / "predictions.jsonl", scored, KLUE_ORDER)

    predict(job.folder / "warm_up.jsonl", 512)
    return _best_lap(job, partial(predict, job.folder / "input.jsonl"))


def _best_lap(job: Job, predict: Callable[[int], None]) -> Lap:
    ready = time()
    sizes = _ACCELERATOR_BATCH_TOKENS if has_accelerator() else _CPU_BATCH_TOKENS
    laps = [timed(job.rows, partial(predict, size)) for size in sizes]
    return Lap(job.rows, ready, ready + min(lap.end - lap.start for lap in laps))


def run(job: Job) -> None:
    records = job.records()
    job.write("input.jsonl", records[: job.rows])
    job.write("warm_up.jsonl", records[-_WARM_UP_ROWS:])
    job.untrained_model()
    contenders = {"klue-re": partial(ours, job), "stock model": partial(peer, job, peers.stock)}
    if not has_accelerator():
        peers.convert(job)
        contenders |= {
            "OpenVINO": partial(peer, job, peers.openvino),
            "ONNX Runtime fp32": partial(peer, job, partial(peers.onnx_runtime, name="fp32.onnx")),
            "ONNX Runtime int8": partial(peer, job, partial(peers.onnx_runtime, name="int8.onnx")),
            "klue-re int8": partial(ours, job, "--precision=int8"),
        }
        other = "fp32" if has_native_bf16("cpu") else "bf16"  # the one that the default passes over
        contenders[f"klue-re {other}"] = partial(ours, job, f"--precision={other}")
    race(job, contenders)
