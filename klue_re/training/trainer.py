"""What training any new layers on a pretrained encoder shares."""

import logging
from math import ceil
from typing import Any

from transformers import EarlyStoppingCallback, TrainerCallback

from data_scripts import InputError

from .resumable import ResumableTrainer

logger = logging.getLogger(__name__)

_FEW_STEPS = 50


class Diverged(InputError):
    """It ends a run, but only one trial of a search."""

    def __str__(self) -> str:
        return "training diverged: the model's outputs are not numbers. Lower --learning_rate or --head_learning_rate"


class HeadTrainer(ResumableTrainer):
    """`head_rate` is the learning rate of the new layers. `patience` evaluations without a better score end the run."""

    def __init__(self, model: Any, args: Any, *, head_rate: float, patience: int | None, **stock: Any) -> None:
        self.head_rate = head_rate
        args.remove_unused_columns = False  # a batch holds more than the model's inputs
        args.prediction_loss_only, args.eval_do_concat_batches = False, True  # the scores need the predictions
        stopping = [EarlyStoppingCallback(patience)] if patience else []
        try:
            super().__init__(model, args, callbacks=[WarnOfFewSteps(), *stopping], **stock)
        except RuntimeError as error:  # a --report_to that is not installed
            raise InputError(str(error)) from None

    def create_optimizer(self, model: Any = None) -> Any:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new:
            trained: Any = self.model
            pretrained = set(trained.encoder.parameters())
            for group in list(optimizer.param_groups):
                head = [one for one in group["params"] if one not in pretrained]
                group["params"] = [one for one in group["params"] if one in pretrained]
                optimizer.add_param_group({**group, "params": head, "lr": self.head_rate})
        return optimizer


class WarnOfFewSteps(TrainerCallback):
    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.max_steps <= 0 and (steps := state.max_steps) < _FEW_STEPS:
            advice = f"try --num_train_epochs {ceil(2 * _FEW_STEPS * args.num_train_epochs / steps)}"
            logger.warning(f"warning: the run has only {steps} steps, which is seldom enough to learn from: {advice}")
