"""Scores predictions of either kind."""

from dataclasses import replace
from typing import Any

from .errors import InputError
from .metrics.documents import document_scores
from .reading import Data, stream


def score(gold: Any, predicted: Any, scenario: int | None = None, **options: Any) -> dict[str, Any]:
    """Compare predictions with gold labels.

    Records get micro-F1, macro-F1, AUPRC and accuracy, from 0 to 100. Documents get precision, recall and F1, from 0
    to 1. Both get figures for each label.

    Args:
        gold: whatever `read` takes.
        predicted: the same. Rows are joined by id.
        scenario: 1 to 4, to score documents by the rules of eHealth-KD.
        options: those of `read`.
    """
    gold = stream(gold, **options)
    predicted = open_predicted(gold, predicted, scenario)
    if predicted.kind == "documents":
        return document_scores(list(gold.documents()), list(predicted.documents()), scenario)

    from .metrics.joining import join_files  # NumPy is slow to load

    return join_files(gold, predicted).scores()


def open_predicted(gold: Data, source: Any, scenario: int | None = None) -> Data:
    """With the gold's options, less the names of columns that only the gold has."""
    options = replace(gold.options, columns={})
    predicted = source if isinstance(source, Data) else stream(source, **vars(options))
    if not isinstance(source, Data) and (
        shared := {a: b for a, b in gold.options.columns.items() if b in predicted.first_row}
    ):
        predicted = Data(source, replace(options, columns=shared))
    if predicted.kind != "documents" and scenario:
        raise InputError(f"--scenario is for documents, and {predicted} holds none")
    if predicted.kind != "documents" and gold.kind == "documents" and predicted.kind != "predictions":
        raise InputError(f"{predicted} holds no documents. To score records, convert the gold with --to records")
    return predicted
