"""Measures on validation data what int8 costs an extractor."""

import logging
from math import sqrt

from data_scripts.metrics.documents import document_scores
from modeling_klue_re.base_config import Shortcut
from modeling_klue_re.base_model import F1_TOLERANCE

from ..int8 import FEWEST_RELATIONS, can_try_int8, in_int8
from .validation import Validation

logger = logging.getLogger(__name__)


def measure_int8(validation: Validation) -> list[Shortcut]:
    """int8 as a shortcut, unless the data is too small to tell."""
    model, raw = validation.extraction.model, validation.raw
    relations = sum(len(document.get("relations", ())) for document in validation.gold)
    if relations < FEWEST_RELATIONS or not (model.trains_encoder and can_try_int8(model)):
        return []
    logger.info("Trying int8.")
    exact = raw.joined(raw.annotated())
    with in_int8(model):
        rounded = raw.joined(raw.annotated())
    before, after = (validation.scores_of(found)["f1"] for found in (exact, rounded))
    # Each item that only one of the two finds moves F1 up or down, by about one part in all that are counted.
    same, counted = document_scores(exact, rounded), document_scores(validation.gold, exact)
    changed = same["gold"] + same["predicted"] - 2 * same["correct"]
    cost = round(100 * max(before - after + sqrt(changed) / (counted["gold"] + counted["predicted"]), 0), 2)
    logger.info(f"It costs up to {cost} points of F1, so a CPU will {'' if cost < F1_TOLERANCE else 'not '}use it.")
    return [Shortcut(thresholds=[], int8=True, work=1.0, f1_cost=cost)]
