"""`klue-re predict` against a stock classifier on sorted batches. All read, tokenize, predict and write."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from random import Random
from time import time
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoTokenizer

from klue_re import loading
from klue_re.cli import main
from modeling_klue_re.batching import pad, token_batches

from . import peers
from .job import Job
from .race import ON_GPU, Lap, race, timed

_BATCH_TOKENS = (8192, 32768) * 2 if ON_GPU else (256, 512, 1024, 2048)
_WARM_UP_ROWS = 8
_load_once = cache(loading.load_pretrained)


def predict_file(job: Job, model: object, name: str, *flags: str) -> None:
    """The command. Only its first call loads the model."""
    with patch.object(loading, "load_pretrained", _load_once):
        main(["predict", str(model), str(job.folder / name), f"--output_file={job.folder / 'found.jsonl'}", *flags])


def ours(job: Job, model: Path, *flags: str) -> Lap:
    """Runs as many laps as a peer, all with the command's own batch size."""
    predict_file(job, model, "warm_up.jsonl", *flags)
    return _best_lap(job, lambda name, _: predict_file(job, model, name, *flags))


def peer(job: Job, load: Callable[[Job], peers.Runtime], streams: int = 1) -> Lap:
    """Tries each batch size, and counts the fastest. It runs `streams` batches at once."""
    runtime, tokenizer, pool = load(job), AutoTokenizer.from_pretrained(job.model), ThreadPoolExecutor(streams)

    def predict(name: str, batch_tokens: int) -> None:
        records = job.read(name)
        ids = tokenizer(list(map(peers.marked_text, records)), truncation=True, max_length=512)["input_ids"]
        probabilities = np.empty((len(records), len(peers.LABELS)), np.float32)

        def classify(rows: list[int]) -> None:
            padded = pad([ids[row] for row in rows], torch.device("cpu"), tokenizer.pad_token_id)
            probabilities[rows] = torch.tensor(runtime(*(one.long().numpy() for one in padded))).softmax(-1).numpy()

        list((pool.map if streams > 1 else map)(classify, token_batches(list(map(len, ids)), batch_tokens)))
        job.write("predictions.jsonl", (dict(zip(peers.LABELS, row, strict=True)) for row in probabilities.tolist()))

    predict("warm_up.jsonl", 128)
    return _best_lap(job, predict)


def _best_lap(job: Job, predict: Callable[[str, int], None]) -> Lap:
    """Each lap has its own rows, of like length. The same again would find a kernel ready for every shape."""
    ready = time()
    laps = [timed(job.rows, partial(predict, f"lap_{at}.jsonl", size)) for at, size in enumerate(_BATCH_TOKENS)]
    return Lap(job.rows, ready, ready + min(lap.end - lap.start for lap in laps))


def write_input(job: Job) -> None:
    records = job.records()
    if len(records) < job.rows * (laps := len(_BATCH_TOKENS)):
        raise SystemExit(f"{job.data} has enough for --rows {len(records) // laps}")
    by_length = sorted(records[: job.rows * laps], key=lambda record: len(record["sentence"]))
    for at in range(laps):
        job.write(f"lap_{at}.jsonl", Random(0).sample(by_length[at::laps], job.rows))
    job.write("warm_up.jsonl", records[-_WARM_UP_ROWS:])


def rivals(job: Job) -> dict[str, Callable[[], Lap]]:
    """The stock classifier, in each runtime. In streams, a CPU runs a batch on each core."""
    if ON_GPU:
        compiled = partial(peers.stock, torch_compile=True)
        return {"stock model": partial(peer, job, peers.stock), "stock, compiled": partial(peer, job, compiled)}
    peers.convert(job)
    runtimes: dict[str, Any] = {"stock model": peers.stock, "OpenVINO": peers.openvino}
    runtimes |= {f"ONNX Runtime {kind}": partial(peers.onnx_runtime, name=f"{kind}.onnx") for kind in ("fp32", "int8")}
    return {
        name + " in streams" * (streams > 1): partial(peer, job, partial(load, streams=streams), streams)
        for name, load in runtimes.items()
        for streams in sorted({1, torch.get_num_threads()})
    }


def run(job: Job) -> None:
    write_input(job)
    default = partial(ours, job, job.trained or job.untrained_model())
    contenders: dict[str, Callable[[], Lap]] = {"klue-re": default}
    if job.trained:
        contenders |= {
            f"klue-re, tolerance {points}": partial(default, f"--f1_tolerance={points}") for points in (1, 0)
        }
    contenders |= rivals(job)
    if not ON_GPU:
        contenders["klue-re int8"] = partial(default, "--precision=int8")
    race(job, contenders)
