"""Shifts a model's logits to suit validation data whose labels come in other shares than the training data's."""

import logging

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from data_scripts import InputError
from data_scripts.metrics.records import relation_scores

from ..corpus import Corpus
from ..int8 import FEWEST_RELATIONS
from ..losses import most_probable

logger = logging.getLogger(__name__)

# The prior's standard deviation. It keeps a label with a handful of rows near where training put it.
_SPREAD = 0.3
_NEGATIVE_STEPS = sorted(np.linspace(-4, 4, 81), key=abs)  # of equals, the smallest wins
_NOTABLE_GAP = 0.15


def check_calibration(corpus: Corpus, *, wanted: bool) -> None:
    """Refuse it where the validation data cannot guide it, and suggest it where it would gain."""
    count, rows, negative = corpus.relations(corpus.calibration), len(corpus.calibration), corpus.negative_label
    if count < FEWEST_RELATIONS:
        lack = f"{FEWEST_RELATIONS} relations in the validation data, which has {count}"
    else:
        lack = f"{negative} rows in the validation data, which has none" if negative and count == rows else ""
    if wanted and lack:
        raise InputError(f"--calibrate needs {lack}")
    share = corpus.relations(corpus.train) / len(corpus.train)
    if not (wanted or lack) and abs(share - count / rows) > _NOTABLE_GAP:
        logger.info(
            f"{share:.0%} of the training rows have a relation, and {count / rows:.0%} of the validation rows. "
            "If those are more like the text to come, add --calibrate."
        )


def label_offsets(logits: np.ndarray, gold: np.ndarray, negative: int | None) -> list[float]:
    """Those that make the `gold` labels likeliest. The negative label's then moves to where micro-F1 is highest."""
    offsets = _likeliest(torch.from_numpy(logits), torch.from_numpy(gold))
    if negative is not None:
        tried = (offsets + step * np.eye(len(offsets))[negative] for step in _NEGATIVE_STEPS)
        offsets = max(tried, key=lambda one: _micro_f1(logits + one, gold, negative))
    return offsets.round(2).tolist()


def _micro_f1(logits: np.ndarray, gold: np.ndarray, negative: int) -> float:
    return relation_scores(gold, logits.argmax(1), None, negative)["micro_f1"] or 0.0


def _likeliest(logits: Tensor, gold: Tensor) -> np.ndarray:
    def loss(moves: Tensor) -> Tensor:
        return cross_entropy(logits + _SPREAD * moves, gold, reduction="sum")

    return _SPREAD * most_probable(loss, torch.zeros(logits.shape[1], dtype=torch.float64)).numpy()
