"""What a report is made from, whether the predictions are of records or of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from data_scripts.metrics.records import Ranking

from .page import Section

MISTAKES_SHOWN = 30
SCORE_TITLES = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "auprc": "AUPRC",
    "accuracy": "Accuracy",
    "f1": "Strict F1, entities and relations",
    "entity_f1": "Strict F1, entities",
    "relation_f1": "Strict F1, relations",
}


class Outcome(NamedTuple):
    """What the gold and the prediction say of one place, which is None for a side that says nothing."""

    gold: str | None
    predicted: str | None
    score: float | None = None


@dataclass
class Findings:
    """How predictions compare with gold. All but the `scores` describe the first predictions.

    Attributes:
        scores: the headline scores, with their intervals. They run from 0 to `scale`.
        outcomes: of each kind of thing that is predicted, such as entities.
        sections: those that only this kind of data has.
        rankings: each class's, where there are scores for more than the predicted class.
        titles: of the scores that `SCORE_TITLES` does not name rightly.
    """

    scores: Mapping[str, Any]
    scale: int
    outcomes: Mapping[str, Sequence[Outcome]]
    sections: Sequence[Section]
    rankings: Mapping[str, Ranking] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    given_entities: bool = False
