"""The stock `Trainer`, set up for relation extraction."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch.utils.data import Sampler
from transformers import DataCollatorWithPadding, EarlyStoppingCallback, EvalPrediction, Trainer, TrainerCallback

from data_scripts import InputError
from data_scripts.scoring import relation_scores
from modeling_klue_re import RelationModel, RelationTokenizer

from .adamp import AdamP
from .batches import Examples, StepSampler
from .losses import FocalLoss, balanced_weights
from .settings import Settings
from .vocabulary import active_vocabulary


class RelationTrainer(Trainer):
    def __init__(
        self,
        model: RelationModel,
        tokenizer: RelationTokenizer,
        settings: Settings,
        args: Any,
        train: Examples,
        validation: Examples,
    ) -> None:
        self.examples = train
        labels, negative = model.config.labels, model.config.negative_label
        self.negative = None if negative is None else labels.index(negative)
        weights = balanced_weights(torch.from_numpy(train.labels), len(labels))
        loss = FocalLoss(
            gamma=settings.focal_gamma if settings.loss == "focal" else 0.0,
            smoothing=args.label_smoothing_factor,
            class_weights=weights if settings.class_weights == "balanced" else None,
        )
        adam = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
        patience = settings.early_stopping_patience
        super().__init__(
            model,
            args,
            data_collator=DataCollatorWithPadding(tokenizer),
            train_dataset=train,
            eval_dataset=validation,
            processing_class=tokenizer,
            compute_loss_func=loss,
            compute_metrics=self._scores,
            callbacks=[SaveEachEvaluation(), *([EarlyStoppingCallback(patience)] if patience else [])],
            optimizer_cls_and_kwargs=(AdamP, adam) if settings.optimizer == "adamp" else None,
        )

    def train(self, *args: Any, **kwargs: Any) -> Any:
        model: Any = self.model
        ids = torch.from_numpy(np.unique(np.concatenate(self.examples.ids))).long()
        sharded = self.is_fsdp_enabled or self.is_deepspeed_enabled
        with nullcontext() if sharded else active_vocabulary(model.encoder, ids):
            return super().train(*args, **kwargs)

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if not self.control.should_training_stop:  # a checkpoint that was saved at the last step has nothing left to do
            super()._run_epoch(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler[int] | None:
        args = self.args
        if args.train_sampling_strategy not in ("group_by_length", "random"):
            return super()._get_train_sampler(train_dataset)
        batch_rows = self._train_batch_size * args.world_size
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
            raise InputError("training diverged: the model's outputs are not numbers. Lower --learning_rate")
        return relation_scores(prediction.label_ids, probabilities.argmax(1), probabilities, self.negative)


class SaveEachEvaluation(TrainerCallback):
    """Evaluates, then saves, at most once a step.

    Any evaluated step can then be the best checkpoint, and no checkpoint precedes its own step's evaluation, which a
    resumed run would miss.
    """

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.epoch.is_integer() or control.should_training_stop:
            control.should_evaluate |= args.eval_strategy == "epoch" and args.eval_delay <= state.epoch
            control.should_save |= args.save_strategy == "epoch"
        control.should_save |= control.should_evaluate and args.save_strategy != "no"

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        saved = state.stateful_callbacks.get("TrainerControl", {}).get("args", {})
        control.should_training_stop = bool(state.global_step and saved.get("should_training_stop"))
        control.should_evaluate = control.should_save = False

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_evaluate = control.should_save = False
