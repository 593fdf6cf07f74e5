"""KLUE-RE's scores, from 0 to 100."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def relation_scores(
    gold: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike | None, negative: int | None
) -> dict[str, float | None]:
    """Micro-F1 without the `negative` class, AUPRC and accuracy. Classes are columns of `probabilities`."""
    gold, predicted = np.asarray(gold), np.asarray(predicted)
    right = gold == predicted
    claimed_and_true = np.sum(predicted != negative) + np.sum(gold != negative)
    return {
        "micro_f1": float(200 * np.sum(right & (gold != negative)) / max(claimed_and_true, 1)),
        "auprc": None if probabilities is None else _auprc(gold, np.asarray(probabilities)),
        "accuracy": float(100 * right.mean()),
    }


def _auprc(gold: NDArray[np.integer], probabilities: NDArray[np.floating]) -> float:
    """The mean trapezoid area under the classes' curves. A class absent from `gold` has no recall, and is left out."""
    from sklearn.metrics import auc, precision_recall_curve

    curves = (precision_recall_curve(gold == label, probabilities[:, label]) for label in np.unique(gold))
    return float(100 * np.mean([auc(recall, precision) for precision, recall, _ in curves]))
