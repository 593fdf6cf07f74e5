"""The sections that the reports on records and on documents share."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from data_scripts.metrics.records import Ranking
from data_scripts.metrics.strict import rates

from . import plots
from .page import Figure, Section, Table

MISTAKES_SHOWN = 30
MOST_PLOTTED = 40

_BINS = 10
_OTHERS = "(all others)"


def class_table(heading: str, counts: Mapping[str, tuple[int, int, int]], scale: int) -> Table:
    """`counts` are each class's gold, predicted and correct ones. Scores run from 0 to `scale`."""
    rows = []
    for name, (gold, predicted, correct) in sorted(counts.items(), key=lambda item: -item[1][0]):
        scores = (
            Figure(f"{scale * rate:.{1 if scale > 1 else 3}f}") for rate in rates(correct, predicted, gold).values()
        )
        rows.append([name, gold, predicted, *scores])
    return Table([heading, "Gold", "Predicted", "Precision", "Recall", "F1"], rows)


def confusion_section(title: str, note: str, outcomes: Sequence[tuple[str, str]]) -> Section:
    """`outcomes` are gold and predicted names."""
    names = [name for name, _ in Counter(name for outcome in outcomes for name in outcome).most_common()]
    names = names if len(names) <= MOST_PLOTTED else [*names[: MOST_PLOTTED - 1], _OTHERS]
    index, counts = {name: at for at, name in enumerate(names)}, np.zeros((len(names), len(names)), int)
    for (gold, predicted), count in Counter(outcomes).items():
        counts[index.get(gold, -1), index.get(predicted, -1)] += count
    return Section(title, f"Each row is shaded by its own total. {note}", pictures=[plots.confusion(counts, names)])


def curves_section(note: str, rankings: Mapping[str, tuple[Ranking, int]]) -> Section:
    """Each class has its ranking and its number of gold items."""
    curves = {}
    for name, (ranking, gold) in sorted(rankings.items(), key=lambda item: -item[1][1])[:MOST_PLOTTED]:
        found, precision = ranking.curve()
        curves[name] = found / gold, precision
    return Section("Precision and recall", note, pictures=[plots.precision_recall(curves)])


def calibration_section(title: str, scores: np.ndarray, right: np.ndarray) -> Section:
    bins = (scores * _BINS).astype(int).clip(0, _BINS - 1)
    counts = np.bincount(bins)
    confidence, accuracy = (np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (scores, right))
    gap = np.average(abs(confidence - accuracy), weights=counts[counts > 0])
    note = (
        f"Points below the diagonal are overconfident. The expected calibration error is {gap:.3f}, over {_BINS} bins."
    )
    return Section(title, note, pictures=[plots.reliability(confidence, accuracy, counts[counts > 0].tolist())])
