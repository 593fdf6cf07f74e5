"""One AdamP step over an encoder's layers, against the `adamp` package."""

from functools import partial

import adamp
import torch
from transformers import AutoModel

from klue_re.training.adamp import AdamP

from .job import Job
from .race import DEVICE, Lap, race, timed

_STEPS = 20


def _steps(job: Job, optimizer_class: type[adamp.AdamP]) -> Lap:
    layers = AutoModel.from_pretrained(job.model).encoder.to(DEVICE)
    for weight in layers.parameters():
        weight.grad = torch.randn_like(weight)
    optimizer = optimizer_class(layers.parameters(), lr=5e-5, weight_decay=0.01)
    optimizer.step()
    return timed(_STEPS, lambda: [optimizer.step() for _ in range(_STEPS)])


def run(job: Job) -> None:
    race(job, {"klue-re": partial(_steps, job, AdamP), "adamp": partial(_steps, job, adamp.AdamP)}, "Steps/s")
