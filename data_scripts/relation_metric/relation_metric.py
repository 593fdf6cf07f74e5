"""KLUE-RE's scores as an `evaluate` metric."""

import datasets
import evaluate
import numpy as np

from data_scripts.metrics.records import relation_scores

_INPUTS = """
Args:
    predictions: each row's softmax probabilities.
    references: each row's gold class.
    negative_label: the class that micro-F1 leaves out, or None. It is 0 for `no_relation` in KLUE.
Returns:
    micro_f1, auprc and accuracy, from 0 to 100.
"""


class RelationMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        features = {"predictions": datasets.Sequence(datasets.Value("float64")), "references": datasets.Value("int64")}
        return evaluate.MetricInfo(
            description="Micro-F1 without the negative class, mean area under the precision-recall curves, accuracy.",
            citation="Park et al., KLUE: Korean Language Understanding Evaluation, 2021",
            inputs_description=_INPUTS,
            features=datasets.Features(features),
        )

    def _compute(
        self, predictions: list[list[float]], references: list[int], negative_label: int | None = 0
    ) -> dict[str, float | None]:
        probabilities = np.asarray(predictions)
        if probabilities.min() < 0 or not np.allclose(probabilities.sum(1), 1, atol=0.02):
            raise ValueError("predictions must be probabilities that sum to 1 in each row: apply softmax to logits")
        return relation_scores(references, probabilities.argmax(1), probabilities, negative_label)
