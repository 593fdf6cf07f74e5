"""Bootstrap intervals, and whether two systems differ by more than chance."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from data_scripts import InputError

from ..progress import progress

ROUNDS = 1000
# Resampling fewer shows too little of the noise to rule it out.
_FEWEST_SENTENCES = 20

Measure = Callable[[np.ndarray], Mapping[str, float | None]]
"""Scores, from how many times each sentence counts."""


def bootstrap(measures: Sequence[Measure], sentences: int) -> dict[str, Any]:
    """Each score with its 95% interval. A second system meets the same draws, which gives their difference's too."""
    if not sentences:
        raise InputError("the gold file has no text")
    draws = np.random.default_rng(0)
    whole = [measure(np.ones(sentences)) for measure in measures]
    names = [name for name in whole[0] if all(scores[name] is not None for scores in whole)]
    rounds = []
    for _ in progress(range(ROUNDS), "resampling", unit="rounds"):
        weights = np.bincount(draws.integers(sentences, size=sentences), minlength=sentences).astype(float)
        rounds.append([measure(weights) for measure in measures])

    def summary(value: Callable[[Sequence[Any]], float]) -> dict[str, Any]:
        return {"score": value(whole), "interval": np.percentile(list(map(value, rounds)), [2.5, 97.5]).tolist()}

    def results(name: str) -> dict[str, Any]:
        first = summary(lambda scores: scores[0][name])
        if len(measures) == 1:
            return first
        difference = summary(lambda scores: scores[1][name] - scores[0][name])
        low, high = difference["interval"]
        difference["exceeds_noise"] = sentences >= _FEWEST_SENTENCES and (low > 0 or high < 0)
        return first | {"second": summary(lambda scores: scores[1][name]), "difference": difference}

    return {name: results(name) for name in names}
