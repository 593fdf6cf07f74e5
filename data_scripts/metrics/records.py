"""KLUE-RE's scores, from 0 to 100."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .strict import figures, macro_f1

Scores = dict[str, float | None]

ABSTAINED = -1
"""The class of a row that a model without a negative label did not answer. It costs recall, but no precision."""


class Ranking:
    """Rows by falling score, sorted once for any number of weightings."""

    def __init__(self, is_true: NDArray[np.bool_], scores: NDArray[np.floating]) -> None:
        self.true_rows = np.flatnonzero(is_true)
        # Only the scores of true rows add recall. Each has a bin for the rows above it, and one for its ties.
        levels = np.unique(-scores[is_true])
        self.bins = np.searchsorted(levels, -scores, "left") + np.searchsorted(levels, -scores, "right")
        self.size = 2 * len(levels)

    def curve(self, weights: NDArray[np.floating] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The true rows found, and the precision, just before and at each of their scores."""
        true_weights = None if weights is None else weights[self.true_rows]
        claimed = np.bincount(self.bins, weights, self.size)[: self.size].cumsum()
        found = np.bincount(self.bins[self.true_rows], true_weights, self.size).cumsum()
        return found, np.divide(found, claimed, out=np.ones(self.size), where=claimed > 0)


class Scorer:
    """Micro-F1 without the `negative` class, AUPRC and accuracy. Classes are columns of `probabilities`."""

    def __init__(
        self, gold: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike | None, negative: int | None
    ) -> None:
        gold, predicted = np.asarray(gold), np.asarray(predicted)
        right, is_relation = gold == predicted, gold != negative
        self.columns = np.stack(
            [right, right & is_relation, is_relation, (predicted != negative) & (predicted != ABSTAINED)]
        ).astype(float)
        self.rankings: dict[int, Ranking] = {}
        if probabilities is not None:
            table = np.asarray(probabilities)
            self.rankings = {label: Ranking(gold == label, table[:, label]) for label in np.unique(gold).tolist()}

    def __call__(self, weights: NDArray[np.floating] | None = None) -> Scores:
        """`weights` count each row that many times, as a bootstrap does."""
        right, found, true, claimed = self.columns.sum(1) if weights is None else self.columns @ weights
        # AUPRC is the mean trapezoid area under the classes' curves. An absent class has no recall, and is left out.
        curves = (ranking.curve(weights) for ranking in self.rankings.values())
        areas = [
            np.diff(hits) @ (precision[1:] + precision[:-1]) / 2 / hits[-1] for hits, precision in curves if hits[-1]
        ]
        return {
            "micro_f1": float(200 * found / max(true + claimed, 1)),
            "auprc": float(100 * np.mean(areas)) if areas else None,
            "accuracy": float(100 * right / (self.columns.shape[1] if weights is None else weights.sum())),
        }


def label_scores(
    gold: np.ndarray, predicted: np.ndarray, labels: Sequence[str], negative: int | None
) -> dict[str, Any]:
    """The figures of each label that either side has, and their mean F1 without the `negative` class."""
    true, claimed, correct = (Counter(side.tolist()) for side in (gold, predicted, gold[gold == predicted]))
    present = sorted((true + claimed).keys() - {ABSTAINED})
    by_class = {one: figures(true[one], claimed[one], correct[one], scale=100) for one in present}
    relations = {labels[one]: own for one, own in by_class.items() if one != negative}
    return {
        "macro_f1": macro_f1(list(relations.values())),
        **_semeval_scores(relations),
        "by_label": {labels[one]: own for one, own in by_class.items()},
    }


def _semeval_scores(by_label: dict[str, Any]) -> dict[str, Any]:
    """Its official measure counts both directions of a kind together, though a wrong direction is still a mistake."""
    kinds: dict[str, list[Any]] = {}
    for label, own in by_label.items():
        if not (directed := re.fullmatch(r"(.+)\((e1,e2|e2,e1)\)", label)):
            return {}
        kinds.setdefault(directed[1], []).append(own)
    counts = ([sum(own[name] for own in both) for name in ("gold", "predicted", "correct")] for both in kinds.values())
    return {"semeval_macro_f1": macro_f1([figures(*own, scale=100) for own in counts])} if kinds else {}


def relation_scores(
    gold: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike | None, negative: int | None
) -> Scores:
    return Scorer(gold, predicted, probabilities, negative)()
