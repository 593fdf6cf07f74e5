"""The stock `Trainer`, set up for extractors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from transformers import EarlyStoppingCallback
from transformers.trainer_utils import EvalLoopOutput

from data_scripts import InputError
from modeling_klue_re import Extractor
from modeling_klue_re.words import Example

from ..resumable import ResumableTrainer
from ..settings import Settings
from ..trainer import DIVERGED
from .validation import Validation


class ExtractorTrainer(ResumableTrainer):
    """A batch is a list of examples: the model builds its own tensors."""

    def __init__(
        self,
        model: Extractor,
        tokenizer: Any,
        settings: Settings,
        args: Any,
        train: Sequence[Example],
        validation: Sequence[Example],
    ) -> None:
        if args.metric_for_best_model != "micro_f1":
            raise InputError(f"{settings.architecture} chooses its checkpoint by F1: drop --metric_for_best_model")
        args.metric_for_best_model, args.train_sampling_strategy = "f1", "random"
        args.remove_unused_columns = False
        args.ddp_find_unused_parameters = True  # a batch may have no pair, attribute or discontinuous entity
        self.settings = settings
        self.validation = Validation(validation, model)
        self.mask_id = tokenizer.mask_token_id
        patience = settings.early_stopping_patience
        super().__init__(
            model,
            args,
            data_collator=_collate,
            train_dataset=train,
            eval_dataset=validation,
            processing_class=tokenizer,
            callbacks=[EarlyStoppingCallback(patience)] if patience else [],
        )
        self.extractor = model
        optimizer, options = self.get_optimizer_cls_and_kwargs(args, model)
        self.optimizer_cls_and_kwargs = optimizer, options | {"params": self._parameter_groups()}

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        examples = inputs["examples"]
        if (share := self.settings.mask_share) and self.mask_id is not None:
            examples = [replace(example, ids=self._masked(example.ids, share)) for example in examples]
        loss = model(examples, int(self.state.epoch or 0))["loss"]
        if loss.isnan().any():
            raise InputError(DIVERGED)
        return loss

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> EvalLoopOutput:
        return EvalLoopOutput(np.empty(0), None, self._metrics(), len(self.validation.examples))

    def _final_metrics(self) -> dict[str, float]:
        self.validation.tune()
        return self._metrics()

    def _metrics(self) -> dict[str, float]:
        return {f"eval_{name}": score for name, score in self.validation.scores().items()}

    def _masked(self, ids: list[int], share: float) -> list[int]:
        hidden = (torch.rand(len(ids) - 2) < share).tolist()
        return [ids[0], *(self.mask_id if hide else one for one, hide in zip(ids[1:], hidden, strict=False)), ids[-1]]

    def _parameter_groups(self) -> list[dict[str, Any]]:
        """New layers have a rate of their own."""
        decayed = set(self.get_decay_parameter_names(self.extractor))
        groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
        for name, parameter in self.extractor.named_parameters():
            if parameter.requires_grad:
                own_rate = None if name.startswith("encoder.") else self.settings.head_learning_rate
                key = own_rate or self.args.learning_rate, self.args.weight_decay * (name in decayed)
                groups.setdefault(key, []).append(parameter)
        return [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]


def _collate(examples: list[Example]) -> dict[str, Any]:
    return {"examples": examples}
