"""KLUE-RE's scores, for `Trainer`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import EvalPrediction

from data_scripts.metrics.records import relation_scores

from ..trainer import Diverged

SCORES = ("micro_f1", "auprc", "accuracy")


@dataclass(frozen=True)
class RelationMetric:
    """A `compute_metrics` for `Trainer`: micro-F1, AUPRC and accuracy, from 0 to 100.

    Args:
        negative_id: the class that micro-F1 leaves out.
        unreached: per row, the gold relations that no row holds. Micro-F1 counts them as missed.
    """

    negative_id: int | None
    unreached: float = 0.0

    def __call__(self, prediction: EvalPrediction) -> dict[str, Any]:
        probabilities = torch.as_tensor(prediction.predictions).float().softmax(-1).numpy()
        if np.isnan(probabilities).any():
            raise Diverged
        return self.scores(np.asarray(prediction.label_ids), probabilities)

    def scores(self, gold: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
        predicted = probabilities.argmax(1)
        scores: dict[str, Any] = relation_scores(gold, predicted, probabilities, self.negative_id)
        if self.unreached:
            relations = int(np.sum(np.stack([gold, predicted]) != self.negative_id))
            scores["micro_f1"] *= relations / (relations + self.unreached * len(gold))
        return scores
