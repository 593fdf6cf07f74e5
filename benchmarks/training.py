"""`klue-re train` against the stock `Trainer`. All meet the same tokens in the same length-grouped batches."""

from contextlib import suppress
from functools import partial
from time import time
from typing import Any

import adamp
import torch
from transformers import (
    AutoModelForSequenceClassification,
    DataCollatorWithPadding,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer import DEFAULT_CALLBACKS

from data_scripts import read_records
from klue_re.cli import main
from klue_re.loading import has_accelerator
from klue_re.training.batches import Examples, StepSampler
from modeling_klue_re import RelationTokenizer
from modeling_klue_re.encoder_precision import has_native_bf16

from .job import MARKER_STYLE, Job
from .race import Lap, race

_BATCH = 32
_WARM_UP_STEPS = 2
_WRITE_UP_LENGTH = 132


class _TimeIsUp(Exception):
    pass


def _time_steps(rows: int, train: Any) -> Lap:
    """`train` builds a trainer and runs it. This stops the run once it has trained on `rows`."""
    ends: list[float] = []

    class Clock(TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            if has_accelerator():
                torch.accelerator.synchronize()
            ends.append(time())
            if len(ends) == _WARM_UP_STEPS + max(rows // _BATCH, 1):
                raise _TimeIsUp

    DEFAULT_CALLBACKS.append(Clock)  # type: ignore[arg-type]
    with suppress(_TimeIsUp):
        train()
    return Lap((len(ends) - _WARM_UP_STEPS) * _BATCH, ends[_WARM_UP_STEPS - 1], ends[-1])


def ours(job: Job) -> Lap:
    files = [f"--{name}_file={job.folder / name}.jsonl" for name in ("train", "validation")]
    model = [f"--model_name_or_path={job.model}", f"--marker_style={MARKER_STYLE}"]
    output = [f"--output_dir={job.folder / 'run'}", "--overwrite_output_dir"]
    return _time_steps(job.rows, partial(main, ["train", *files, *model, *output]))


def stock(job: Job, *, write_up: bool = False, torch_compile: bool = False, **model_settings: Any) -> Lap:
    records = list(read_records(job.folder / "train.jsonl"))
    labels = sorted({record["label"] or "" for record in records})
    tokenizer = RelationTokenizer.from_pretrained(job.untrained_model())
    if write_up:
        tokenizer.model_max_length = _WRITE_UP_LENGTH
    examples = Examples(records, tokenizer, labels)

    class SameBatches(Trainer):
        def _get_train_sampler(self, train_dataset: Any = None) -> StepSampler:
            return StepSampler(examples.lengths, _BATCH, 1, self.args.seed, lambda: 0)

    device = "cuda" if has_accelerator() else "cpu"
    args = TrainingArguments(
        str(job.folder / "run"),
        per_device_train_batch_size=_BATCH,
        weight_decay=0.01,
        optim="adamw_torch_fused",
        bf16=has_native_bf16(device) and not write_up,
        use_cpu=device == "cpu",
        torch_compile=torch_compile,
    )
    build = partial(
        SameBatches,
        AutoModelForSequenceClassification.from_pretrained(job.model, num_labels=len(labels), **model_settings),
        args,
        DataCollatorWithPadding(tokenizer, "max_length" if write_up else True),
        examples,
        optimizer_cls_and_kwargs=(adamp.AdamP, {"lr": args.learning_rate}) if write_up else None,
    )
    # The write-up's steps all have one shape, so a few of them give its rate.
    return _time_steps(job.rows // 5 if write_up else job.rows, lambda: build().train())


def run(job: Job) -> None:
    records = job.records()
    job.write("train.jsonl", records)
    job.write("validation.jsonl", records[:1])
    job.untrained_model()
    no_dropout = partial(stock, job, attention_probs_dropout_prob=0.0)
    contenders = {
        "klue-re": partial(ours, job),
        "stock Trainer": partial(stock, job),
        "stock, no attention dropout, SDPA": no_dropout,
        "stock, no attention dropout, eager": partial(no_dropout, attn_implementation="eager"),
        "the write-up's recipe": partial(stock, job, write_up=True),
    }
    if has_accelerator():
        contenders["stock, no attention dropout, torch.compile"] = partial(no_dropout, torch_compile=True)
    race(job, contenders)
