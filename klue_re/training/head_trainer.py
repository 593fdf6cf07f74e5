"""What training any new layers on a pretrained encoder shares."""

from typing import Any

from transformers import EarlyStoppingCallback

from .resumable import ResumableTrainer
from .settings import Settings

DIVERGED = "training diverged: the model's outputs are not numbers. Lower --learning_rate or --head_learning_rate"


class HeadTrainer(ResumableTrainer):
    def __init__(self, settings: Settings, *args: Any, **kwargs: Any) -> None:
        self.settings = settings
        patience = settings.early_stopping_patience
        super().__init__(*args, callbacks=[EarlyStoppingCallback(patience)] if patience else [], **kwargs)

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
