"""`klue-re train` against the stock `Trainer`. All meet the same tokens in the same length-grouped batches."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import adamp
import numpy as np
import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer import DEFAULT_CALLBACKS

from klue_re.cli import main
from klue_re.training.batches import StepSampler

from .job import MARKER_STYLE, Job
from .peers import compiled
from .race import DTYPE, ON_GPU, Lap, now, race

_BATCH = 32
_WARM_UP_STEPS = 60 if ON_GPU else 2  # a GPU chooses or compiles kernels for each new shape
_WRITE_UP_LENGTH = 132


class _TimeIsUp(Exception):
    pass


def _time_steps(rows: int, train: Any) -> Lap:
    """`train` builds a trainer and runs it. This stops the run once it has trained on `rows`."""
    ends: list[float] = []
    marks = _WARM_UP_STEPS, _WARM_UP_STEPS + max(rows // _BATCH, 1)

    class Clock(TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            ends.append(now() if len(ends) + 1 in marks else 0)  # waiting for a GPU at each step would slow it
            if len(ends) == marks[1]:
                raise _TimeIsUp

    DEFAULT_CALLBACKS.append(Clock)  # type: ignore[arg-type]
    with suppress(_TimeIsUp):
        train()
    return Lap((len(ends) - _WARM_UP_STEPS) * _BATCH, ends[_WARM_UP_STEPS - 1], ends[-1])


def ours(job: Job, *flags: str) -> Lap:
    files = [f"--{name}_file={job.folder / name}.jsonl" for name in ("train", "validation")]
    model = [f"--model_name_or_path={job.model}", f"--marker_style={MARKER_STYLE}"]
    output = [f"--output_dir={job.folder / 'run'}", "--overwrite_output_dir"]
    as_given = "--negative_label=none"  # or data without unrelated pairs would gain rows that the peers never meet
    return _time_steps(job.rows, partial(main, ["train", *files, *model, *output, as_given, *flags]))


def stock_rows(records: list[Any], tokenizer: Any, labels: list[str]) -> list[dict[str, Any]]:
    return [
        {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": labels.index(record["label"])}
        for ids, record in zip(tokenizer(records)["input_ids"], records, strict=True)
    ]


def stock_arguments(folder: Path, *, half: bool = True, **settings: Any) -> TrainingArguments:
    return TrainingArguments(
        str(folder),
        per_device_train_batch_size=_BATCH,
        weight_decay=0.01,
        optim="adamw_torch_fused",
        bf16=torch.bfloat16 == DTYPE and half,
        fp16=torch.float16 == DTYPE and half,
        use_cpu=not ON_GPU,
        logging_nan_inf_filter=False,
        **settings,
    )


class SameBatches(Trainer):
    """The stock one, on klue-re's length-grouped batches."""

    def _get_train_sampler(self, train_dataset: Any = None) -> StepSampler:
        rows: Any = self.train_dataset
        lengths = np.array([len(row["input_ids"]) for row in rows])
        return StepSampler(lengths, _BATCH, 1, self.args.seed, lambda: int(self.state.epoch or 0))


def stock(job: Job, *, write_up: bool = False, torch_compile: bool = False, **model_settings: Any) -> Lap:
    records = job.read("train.jsonl")
    labels = sorted({record["label"] for record in records})
    tokenizer = AutoTokenizer.from_pretrained(job.untrained_model())
    if write_up:
        tokenizer.model_max_length = _WRITE_UP_LENGTH
    args = stock_arguments(job.folder / "run", half=not write_up)
    model = AutoModelForSequenceClassification.from_pretrained(job.model, num_labels=len(labels), **model_settings)
    build = partial(
        SameBatches,
        compiled(model) if torch_compile else model,
        args,
        DataCollatorWithPadding(tokenizer, "max_length" if write_up else True, None, 8 if ON_GPU else None),
        stock_rows(records, tokenizer, labels),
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
    third = AutoConfig.from_pretrained(job.model).num_hidden_layers // 3
    contenders = {
        "klue-re": partial(ours, job),
        "klue-re, with exits": partial(ours, job, f"--validation_file={job.write('large.jsonl', records[:2000])}"),
        f"klue-re --focus_layer {third}": partial(ours, job, f"--focus_layer={third}"),
        "stock, no attention dropout, SDPA": no_dropout,
    }
    if ON_GPU:
        contenders["stock, no attention dropout, compiled"] = partial(no_dropout, torch_compile=True)
    else:
        contenders |= {
            "stock, no attention dropout, eager": partial(no_dropout, attn_implementation="eager"),
            "stock Trainer": partial(stock, job),
            "the write-up's recipe": partial(stock, job, write_up=True),
        }
    race(job, contenders)
