"""The stock `Trainer`, set up for extractors."""

from typing import Any

import numpy as np
from transformers.trainer_utils import EvalLoopOutput

from data_scripts import InputError
from modeling_klue_re import Extractor
from modeling_klue_re.text_words import Example

from ..trainer import Diverged, HeadTrainer
from .int8 import measure_int8
from .noise import Noise
from .validation import Validation


class ExtractorTrainer(HeadTrainer):
    """A batch is a list of examples: the model builds its own tensors."""

    model: Any

    def __init__(self, model: Extractor, args: Any, *, validation: Validation, noise: Noise, **others: Any) -> None:
        if args.metric_for_best_model != "micro_f1":
            raise InputError(f"{model.architecture} chooses its checkpoint by F1: drop --metric_for_best_model")
        args.metric_for_best_model, args.train_sampling_strategy = "f1", "random"
        args.ddp_find_unused_parameters = True  # a batch may have no pair, attribute or discontinuous entity
        self.validation, self.noise = validation, noise
        super().__init__(model, args, data_collator=_collate, eval_dataset=validation.raw.examples, **others)

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        loss = model(list(map(self.noise, inputs["examples"])), int(self.state.epoch or 0))["loss"]
        if loss.isnan().any():
            raise Diverged
        return loss

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> EvalLoopOutput:
        return EvalLoopOutput(np.empty(0), None, self._metrics(), len(self.validation.raw.examples))

    def final_metrics(self) -> dict[str, float]:
        self.model.config.shortcuts = measure_int8(self.validation)  # first, so that the thresholds suit it
        self.validation.tune()
        return self._metrics()

    def _metrics(self) -> dict[str, float]:
        return {f"eval_{name}": score for name, score in self.validation.scores().items()}


def _collate(examples: list[Example]) -> dict[str, Any]:
    return {"examples": examples}
