"""KLUE-RE's scores, from 0 to 100."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Scores = dict[str, float | None]


class Ranking:
    """Rows by falling score, sorted once for any number of weightings."""

    def __init__(self, is_true: NDArray[np.bool_], scores: NDArray[np.floating]) -> None:
        self.true_rows = np.flatnonzero(is_true)
        # Only the scores of true rows add recall. Each has a bin for the rows above it, and one for its ties.
        levels = np.unique(-scores[is_true])
        self.bins = np.searchsorted(levels, -scores, "left") + np.searchsorted(levels, -scores, "right")
        self.size = 2 * len(levels)

    def curve(self, weights: NDArray[np.floating] | None = None) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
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
        self.columns = np.stack([right, right & is_relation, is_relation, predicted != negative]).astype(float)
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


def relation_scores(
    gold: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike | None, negative: int | None
) -> Scores:
    return Scorer(gold, predicted, probabilities, negative)()
