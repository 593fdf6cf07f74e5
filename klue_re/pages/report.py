"""The report on predictions, of records and of documents alike."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from data_scripts import InputError, stream
from data_scripts.metrics.records import Ranking
from data_scripts.metrics.strict import rates
from data_scripts.output import check_output
from data_scripts.scoring import open_predicted

from . import plots
from .document_findings import document_findings
from .findings import SCORE_TITLES, Findings, Outcome
from .mistakes import MistakesByLabel, most_confident
from .page import Figure, Section, Table, public_names, render, write_page
from .record_findings import record_findings
from .uncertainty import ROUNDS

logger = logging.getLogger(__name__)

_MOST_PLOTTED = 40
_BINS = 10


def report(
    gold: Any,
    predicted: Any,
    second: Any = None,
    *,
    output_file: str | Path = "report.html",
    scenario: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write one page on how predictions compare with gold, and return its headline scores with their intervals.

    It takes what `score` does. With `second` predictions, it also tells whether the two differ by more than noise.
    """
    gold = stream(gold, **options)
    systems = [open_predicted(gold, one, scenario) for one in ([predicted] if second is None else [predicted, second])]
    check_output(Path(output_file), [data.path for data in (gold, *systems)], [".html"])
    if len(kinds := {system.kind == "documents" for system in systems}) > 1:
        raise InputError(f"{systems[0]} and {systems[1]} cannot be compared: only one of them holds documents")
    findings = document_findings(gold, systems, scenario) if kinds.pop() else record_findings(gold, systems)

    gold_name, *names = public_names([data.name for data in (gold, *systems)])
    sections = [_headline(findings, names)]
    mistakes = [MistakesByLabel(kind, findings) for kind, outcomes in findings.outcomes.items() if outcomes]
    sections += [section for own in mistakes for section in _details(own, findings)]
    sections += [*findings.sections, most_confident(findings), *(own.section() for own in mistakes if own.worst)]
    subtitle = f"{' and '.join(names)}, against {gold_name}"
    write_page(Path(output_file), "How the predictions did", subtitle, sections)
    logger.info(f"Wrote {output_file}.")
    return {"given_entities": True, **findings.scores} if findings.given_entities else dict(findings.scores)


def _figure(value: float, scale: int, sign: str = "") -> Figure:
    return Figure(f"{value:{sign}.{1 if scale > 1 else 3}f}")


def _headline(findings: Findings, names: Sequence[str]) -> Section:
    def cell(one: Mapping[str, Any], sign: str = "") -> Figure:
        score, low, high = (_figure(value, findings.scale, sign) for value in (one["score"], *one["interval"]))
        return Figure(f"{score} ({low} to {high})")

    titles, header = {**SCORE_TITLES, **findings.titles}, ["Measure", "Score"]
    rows: list[list[object]] = [[titles[name], cell(one)] for name, one in findings.scores.items()]
    note = f"In brackets are 95% intervals, from {ROUNDS:,} resamplings of the sentences. "
    note += "They leave out the luck of training."
    if findings.given_entities:
        note = f"The model was given the entities, so these are not its scores on raw text. {note}"
    if len(names) > 1:
        header = ["Measure", "First", "Second", "Difference", "Verdict"]
        note = f"The first is {names[0]}, which the sections below describe, and the second is {names[1]}. {note}"
        for row, one in zip(rows, findings.scores.values(), strict=True):
            better = "second" if one["difference"]["score"] > 0 else "first"
            verdict = f"the {better} is better" if one["difference"]["exceeds_noise"] else "within noise"
            row += [cell(one["second"]), cell(one["difference"], "+"), verdict]
    return Section("Scores", note, Table(header, rows))


def _details(mistakes: MistakesByLabel, findings: Findings) -> Iterator[Section]:
    kind, outcomes = mistakes.kind, findings.outcomes[mistakes.kind]
    gold = Counter(one.gold for one in outcomes if one.gold)
    predicted = Counter(one.predicted for one in outcomes if one.predicted)
    correct = Counter(one.gold for one in outcomes if one.gold == one.predicted)
    names, rows = sorted(gold + predicted, key=lambda name: (-gold[name], name)), []
    for name in names:
        scores = rates(correct[name], predicted[name], gold[name]).values()
        figures = (_figure(findings.scale * one, findings.scale) for one in scores)
        rows.append([mistakes.link(name), gold[name], predicted[name], mistakes.count(name), *figures])
    note = "A mistake counts for its gold label, or for the predicted one where the gold has no relation or entity. "
    note += "The worst label is marked. Click a label to see its mistakes."
    header = ["Label", "Gold", "Predicted", "Mistakes", "Precision", "Recall", "F1"]
    yield Section(kind.capitalize(), note, Table(header, rows))
    note = "Gold and predicted meet where they are in the same place. Each row is shaded by its own total."
    yield Section(f"Confusion of {kind}", note, pictures=[_confusion(outcomes)])

    if scored := [one for one in outcomes if one.score is not None]:
        rankings, curves = findings.rankings or _rankings(scored), {}
        for name in [name for name in names if name in rankings][:_MOST_PLOTTED]:
            found, precision = rankings[name].curve()
            curves[name] = found / gold[name], precision
        note = "Each label as its threshold falls."
        if not findings.rankings:
            note += " A curve ends at the model's own threshold, below which the file holds nothing."
        if curves:
            plot = plots.curves(curves, "Recall", "Precision")
            yield Section(f"Precision and recall of {kind}", note, pictures=[plot])
        yield _calibration(f"Calibration of {kind}", *_right_and_scores(scored))


def _confusion(outcomes: Sequence[Outcome]) -> Markup:
    pairs = Counter((one.gold or "(none)", one.predicted or "(none)") for one in outcomes)
    totals = Counter(name for pair in sorted(pairs.elements()) for name in pair)
    names = [name for name, _ in totals.most_common()]
    names = names if len(names) <= _MOST_PLOTTED else [*names[: _MOST_PLOTTED - 1], "(all others)"]
    index, counts = {name: at for at, name in enumerate(names)}, np.zeros((len(names), len(names)), int)
    for (gold, predicted), count in pairs.items():
        counts[index.get(gold, -1), index.get(predicted, -1)] += count
    return render("confusion.html", counts=counts.tolist(), names=names)


def _right_and_scores(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([one.gold == one.predicted for one in outcomes]), np.array([one.score for one in outcomes], float)


def _rankings(outcomes: Sequence[Outcome]) -> dict[Any, Ranking]:
    by_name = defaultdict(list)
    for one in outcomes:
        by_name[one.predicted].append(one)
    sides = {name: _right_and_scores(own) for name, own in by_name.items()}
    return {name: Ranking(right, scores) for name, (right, scores) in sides.items() if right.any()}


def _calibration(title: str, right: np.ndarray, scores: np.ndarray) -> Section:
    bins = (scores * _BINS).astype(int).clip(0, _BINS - 1)
    counts = np.bincount(bins)
    confidence, accuracy = (np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (scores, right))
    gap = np.average(abs(confidence - accuracy), weights=counts[counts > 0])
    note = (
        f"Points below the diagonal are overconfident. The expected calibration error is {gap:.3f}, over {_BINS} bins."
    )
    points = zip(confidence, accuracy, counts[counts > 0].tolist(), strict=True)
    rows = [[_figure(score, 1), _figure(share, 1), count] for score, share, count in points]
    plot = plots.curves({"": (confidence, accuracy)}, "Score", "Share that is right", diagonal=True)
    return Section(title, note, Table(["Mean score", "Share that is right", "Predictions"], rows), [plot])
