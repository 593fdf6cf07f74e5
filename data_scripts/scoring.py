"""Scores predictions of either kind."""

from collections.abc import Iterator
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
    source = list(source) if isinstance(source, Iterator) else source
    predicted = stream(source, predicted=True, **vars(replace(gold.options, columns={})))
    shared = {field: column for field, column in gold.options.columns.items() if column in predicted.first_row}
    if shared and predicted is not source:
        predicted = Data(source, replace(gold.options, columns=shared), predicted=True)
    gold.options = replace(gold.options, negative_label=predicted.options.negative_label)
    if predicted.kind != "documents" and scenario:
        raise InputError(f"--scenario is for documents, and {predicted} holds none")
    if gold.kind == "documents" and predicted.kind in ("records", "texts"):
        raise InputError(f"{predicted} holds no documents. To score records, convert the gold with --to records")
    if gold.kind == "records" and predicted.kind == "documents" and not predicted.is_empty:
        raise InputError(f"the predictions are documents, but the gold is records: {gold}")
    return predicted
