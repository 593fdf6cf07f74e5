"""The stock `Trainer`, set up for the models that label pairs."""

import logging
from contextlib import nullcontext
from math import ceil
from typing import Any

import numpy as np
import torch
from torch.utils.data import Sampler
from transformers import EvalPrediction

from ..batches import Examples, StepSampler
from ..losses import Taught
from ..trainer import HeadTrainer
from ..vocabulary import active_vocabulary
from .calibration import label_offsets
from .shortcuts import all_logits, describe, measure_shortcuts

logger = logging.getLogger(__name__)

_TOKENS_AT_ONCE = 1536
_WIDE = 768


class PairTrainer(HeadTrainer):
    model: Any
    train_dataset: Any
    eval_dataset: Any
    compute_loss_func: Any
    compute_metrics: Any

    def __init__(self, *args: Any, calibration: Examples | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.calibration = calibration

    def train(self, *args: Any, **kwargs: Any) -> Any:
        used = torch.from_numpy(np.unique(np.concatenate(self.train_dataset.ids))).long()
        with nullcontext() if self.is_deepspeed_enabled else active_vocabulary(self.model.encoder, used):
            return super().train(*args, **kwargs)

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """A CPU gains nothing from a large batch, so it takes one in pieces, which bounds its memory."""
        step = super().training_step
        if not self.args.use_cpu or self.args.world_size > 1:
            return step(model, inputs, *args, **kwargs)
        # Each piece casts the weights and adds up their gradients anew. A wide backbone's do not fit the cache.
        tokens = _TOKENS_AT_ONCE * (2 if self.model.encoder.config.hidden_size >= _WIDE else 1)
        count = ceil(int(inputs["attention_mask"].sum()) / tokens)
        pieces = zip(*(column.chunk(count) for column in inputs.values()), strict=True)
        return sum(step(model, dict(zip(inputs, piece, strict=True)), *args, **kwargs) for piece in pieces)

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if "teacher" in inputs:
            inputs["labels"] = Taught(inputs["labels"], inputs.pop("teacher"))
        if self.model.training and self.model.config.exits:
            inputs["output_exits"] = True
        return super().compute_loss(model, inputs, *args, **kwargs)

    def final_metrics(self) -> dict[str, float]:
        """With the calibration and the shortcut that `predict` will use."""
        config, rows, calibration = self.model.config, self.eval_dataset, self.calibration
        if not (config.exits or calibration):
            return super().final_metrics()
        if calibration:
            logits = self._logits(calibration)
            config.label_offsets = [label_offsets(own, calibration.labels, config.negative_id) for own in logits]
            logits += np.array(config.label_offsets)[:, None]
        if config.exits:
            if calibration is not rows:
                logits = self._logits(rows)
            config.shortcuts = measure_shortcuts(self.model, self.processing_class, rows, logits)
            logger.info(describe(self.model))
        return self._scores(logits[-1]) if calibration is rows and not config.exits else self.evaluate()

    def _scores(self, logits: np.ndarray) -> dict[str, float]:
        """What `evaluate` would find and report, from the validation rows' logits."""
        labels = self.eval_dataset.labels
        loss = self.compute_loss_func({"logits": torch.from_numpy(logits)}, torch.as_tensor(labels)).item()
        scores = {"loss": loss, **self.compute_metrics(EvalPrediction(logits, labels))}
        self.log(metrics := {f"eval_{name}": value for name, value in scores.items()})
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def _logits(self, rows: Examples) -> np.ndarray:
        return all_logits(self.model, self.processing_class, rows, range(len(rows)), "reading the validation data")

    def train_sampler(self) -> Sampler[int] | None:
        args = self.args
        if args.train_sampling_strategy not in ("group_by_length", "random"):
            return None
        batch_rows = self.rows_per_batch * args.world_size
        return StepSampler(
            self.train_dataset.lengths * (args.train_sampling_strategy == "group_by_length"),
            step_rows=batch_rows * args.gradient_accumulation_steps,
            multiple=batch_rows if args.world_size > 1 and not args.dataloader_drop_last else 1,
            seed=args.seed if args.data_seed is None else args.data_seed,
            epoch=lambda: int(self.state.epoch or 0),
        )
