"""The stock `Trainer`, set up for relation extraction."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch.utils.data import Sampler
from transformers import DataCollatorWithPadding, EvalPrediction

from data_scripts import InputError
from data_scripts.metrics.records import relation_scores
from modeling_klue_re import RelationModel, RelationTokenizer

from .adamp import AdamP
from .batches import Examples, StepSampler
from .head_trainer import DIVERGED, HeadTrainer
from .losses import FocalLoss, Taught, balanced_weights
from .settings import Settings
from .vocabulary import active_vocabulary


class Diverged(InputError):
    """It ends a run, but only one trial of a search."""


class RelationTrainer(HeadTrainer):
    def __init__(
        self,
        model: RelationModel,
        tokenizer: RelationTokenizer,
        settings: Settings,
        args: Any,
        train: Examples,
        validation: Examples,
    ) -> None:
        args.remove_unused_columns = False  # the teacher's probabilities are no input of the model
        self.examples = train
        self.negative = model.config.negative_id
        super().__init__(
            settings,
            model,
            args,
            data_collator=DataCollatorWithPadding(tokenizer),
            train_dataset=train,
            eval_dataset=validation,
            processing_class=tokenizer,
            compute_metrics=self._scores,
        )
        self.class_weights = balanced_weights(torch.from_numpy(train.labels), len(model.config.labels))
        self.follow_arguments()

    def follow_arguments(self) -> None:
        settings, args = self.settings, self.args
        self.compute_loss_func = FocalLoss(
            gamma=settings.focal_gamma if settings.loss == "focal" else 0.0,
            smoothing=args.label_smoothing_factor,
            class_weights=self.class_weights if settings.class_weights == "balanced" else None,
            teacher_weight=settings.teacher_weight,
            temperature=settings.teacher_temperature,
        )
        adam = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
        self.optimizer_cls_and_kwargs = (AdamP, adam) if settings.optimizer == "adamp" else None

    def train(self, *args: Any, **kwargs: Any) -> Any:
        searching = self.model_init is not None  # it makes its own models
        with nullcontext() if searching else self.active_vocabulary(self.model):
            return super().train(*args, **kwargs)

    def active_vocabulary(self, model: Any) -> AbstractContextManager[None]:
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            return nullcontext()
        return active_vocabulary(model.encoder, torch.from_numpy(np.unique(np.concatenate(self.examples.ids))).long())

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if "teacher" in inputs:
            inputs["labels"] = Taught(inputs["labels"], inputs.pop("teacher"))
        return super().compute_loss(model, inputs, *args, **kwargs)

    def train_sampler(self) -> Sampler[int] | None:
        args = self.args
        if args.train_sampling_strategy not in ("group_by_length", "random"):
            return None
        batch_rows = self.rows_per_batch * args.world_size
        return StepSampler(
            self.examples.lengths * (args.train_sampling_strategy == "group_by_length"),
            step_rows=batch_rows * args.gradient_accumulation_steps,
            multiple=batch_rows if args.world_size > 1 and not args.dataloader_drop_last else 1,
            seed=args.seed if args.data_seed is None else args.data_seed,
            epoch=lambda: int(self.state.epoch or 0),
        )

    def _scores(self, prediction: EvalPrediction) -> dict[str, Any]:
        probabilities = torch.as_tensor(prediction.predictions).float().softmax(-1).numpy()
        if np.isnan(probabilities).any():
            raise Diverged(DIVERGED)
        return relation_scores(prediction.label_ids, probabilities.argmax(1), probabilities, self.negative)
