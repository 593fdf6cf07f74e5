"""What a report is made from, whether the predictions are of records or of documents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markupsafe import Markup

from data_scripts import Data
from data_scripts.metrics.records import Ranking

from .page import Section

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
    score: float | None
    where: Any  # what `Findings.draw` needs in order to find it again


@dataclass
class Findings:
    """How predictions compare with gold. All but the `scores` describe the first predictions.

    Attributes:
        scores: the headline scores, with their intervals. They run from 0 to `scale`.
        outcomes: of each kind of thing that is predicted, such as entities.
        sections: those that only this kind of data has.
        draw: shows a mistake with its place in the gold file, in the way that `legend` explains.
        negative: the label that means no relation.
        rankings: each class's, where there are scores for more than the predicted class.
        titles: of the scores that `SCORE_TITLES` does not name rightly.
    """

    scores: Mapping[str, Any]
    scale: int
    outcomes: Mapping[str, Sequence[Outcome]]
    sections: Sequence[Section]
    draw: Callable[[Outcome], Markup]
    legend: str
    negative: str | None = None
    rankings: Mapping[str, Ranking] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    given_entities: bool = False


def last_place(data: Data) -> str:
    """Of the row that was read last, as messages about the file name it."""
    return f"Row {data.place}" if isinstance(data.place, int) else data.place
