"""What training any new layers on a pretrained encoder shares."""

import logging
from math import ceil
from typing import Any

from transformers import EarlyStoppingCallback, TrainerCallback

from .resumable import ResumableTrainer
from .settings import Settings

logger = logging.getLogger(__name__)

_FEW_STEPS = 50
DIVERGED = "training diverged: the model's outputs are not numbers. Lower --learning_rate or --head_learning_rate"


class HeadTrainer(ResumableTrainer):
    def __init__(self, settings: Settings, *args: Any, **kwargs: Any) -> None:
        self.settings = settings
        patience = settings.early_stopping_patience
        stopping = [EarlyStoppingCallback(patience)] if patience else []
        super().__init__(*args, callbacks=[WarnOfFewSteps(), *stopping], **kwargs)

    def create_optimizer(self, model: Any = None) -> Any:
        """The stock optimizer, in which the new layers have a rate of their own."""
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new:
            rate = self.settings.head_rate(self.args.learning_rate)
            trained: Any = self.model
            pretrained = set(trained.encoder.parameters())
            for group in list(optimizer.param_groups):
                head = [one for one in group["params"] if one not in pretrained]
                group["params"] = [one for one in group["params"] if one in pretrained]
                optimizer.add_param_group({**group, "params": head, "lr": rate})
        return optimizer


class WarnOfFewSteps(TrainerCallback):
    warned = False  # a search begins to train many times

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.max_steps <= 0 and (steps := state.max_steps) < _FEW_STEPS and not self.warned:
            self.warned = True
            advice = f"try --num_train_epochs {ceil(2 * _FEW_STEPS * args.num_train_epochs / steps)}"
            logger.warning(f"warning: the run has only {steps} steps, which is seldom enough to learn from: {advice}")
