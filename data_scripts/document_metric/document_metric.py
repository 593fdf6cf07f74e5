"""The scores for documents as an `evaluate` metric."""

import json
from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

from data_scripts import score

_INPUTS = """
Args:
    predictions: documents.
    references: the gold documents, in the same order.
    scenario: 1, 2, 3 or 4 for eHealth-KD's rules, or None for strict scores.
Returns:
    precision, recall and f1, from 0 to 1, with the counts behind them.
"""


class DocumentMetric(evaluate.Metric):
    """Documents are stored as JSON, since their optional fields fit no fixed schema."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Precision, recall and F1 of the entities and relations in documents.",
            citation="Piad-Morffis et al., Overview of the eHealth Knowledge Discovery Challenge at IberLEF 2020",
            inputs_description=_INPUTS,
            features=datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string"))),
        )

    def add_batch(self, *, predictions: Iterable[Any], references: Iterable[Any]) -> None:
        """Add documents."""
        super().add_batch(predictions=list(map(json.dumps, predictions)), references=list(map(json.dumps, references)))

    def add(self, *, prediction: Any, reference: Any) -> None:
        """Add one document."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, predictions: list[str], references: list[str], scenario: int | None = None) -> dict[str, Any]:
        gold, predicted = (
            [json.loads(row) | {"id": number} for number, row in enumerate(side)] for side in (references, predictions)
        )
        return score(gold, predicted, scenario)
