"""Scores predictions of either kind."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .errors import InputError
from .metrics.documents import document_scores, warn_of_facts
from .metrics.facts import fact_scores
from .reading import Data, stream

UNITS = ("mention", "concept")


def score(
    gold: Any, predicted: Any, scenario: int | None = None, *, by: str = "mention", train: Any = None, **options: Any
) -> dict[str, Any]:
    """Compare predictions with gold labels.

    Records get micro-F1, macro-F1, AUPRC and accuracy, from 0 to 100. Documents get precision, recall and F1, from 0
    to 1. Both get figures for each label.

    Args:
        gold: whatever `read` takes.
        predicted: the same. Rows are joined by id.
        scenario: 1 to 4, to score documents by the rules of eHealth-KD.
        by: `"concept"` scores documents by their facts between concepts, as DocRED does.
        train: with `by="concept"`, the documents that the model was trained on, for DocRED's Ign F1.
        options: those of `read`.
    """
    if by not in UNITS:
        raise InputError(f"by is {by!r}; choose from {' and '.join(UNITS)}")
    if by == "concept" and scenario:
        raise InputError("--scenario scores mentions, so it does not go with --by concept")
    if by != "concept" and train is not None:
        raise InputError("the training data is for Ign F1, which needs --by concept")
    gold = stream(gold, **options)
    predicted = open_predicted(gold, predicted, scenario)
    if by == "concept":
        return _by_concept(gold, predicted, None if train is None else stream(train, **options))
    if predicted.kind == "documents":
        truth, found = list(gold.documents()), list(predicted.documents())
        warn_of_facts(found)
        return document_scores(truth, found, scenario)

    from .metrics.joining import join_files  # NumPy is slow to load

    return join_files(gold, predicted).scores()


def _by_concept(gold: Data, predicted: Data, train: Data | None) -> dict[str, Any]:
    for data in gold, predicted, train:
        if data and data.kind != "documents":
            raise InputError(f"--by concept is for annotated documents, and {data} holds {data.kind}")
    return fact_scores(list(gold.documents()), list(predicted.documents()), train.documents() if train else None)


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
        advice = "Predict into a .jsonl file, or to score records, convert the gold with --to records"
        raise InputError(f"{predicted} holds no documents. {advice}")
    if gold.kind == "records" and predicted.kind == "documents" and not predicted.is_empty:
        raise InputError(f"the predictions are documents, but the gold is records: {gold}")
    return predicted
