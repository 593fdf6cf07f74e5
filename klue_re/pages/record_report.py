"""The report on predicted records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from data_scripts import Record
from data_scripts.metrics.joining import Joined
from data_scripts.metrics.records import Scorer

from .drawing import highlight_pair
from .page import Figure, Section, Table, render
from .report_parts import MISTAKES_SHOWN, calibration_section, class_table, confusion_section, curves_section
from .uncertainty import Measure, bootstrap, headline

_TITLES = {"micro_f1": "Micro-F1", "auprc": "AUPRC", "accuracy": "Accuracy"}
_GROUPS_SHOWN = 50


def record_report(
    records: Sequence[Record], systems: Sequence[Joined], files: Sequence[str]
) -> tuple[dict[str, Any], list[Section]]:
    """The headline scores, and the page. Each of `systems` has its rows in the order of `records`."""
    numbers: dict[str, int] = {}
    sentences = np.array([numbers.setdefault(record["sentence"], len(numbers)) for record in records])
    scorers = [system.scorer() for system in systems]

    def by_sentence(scorer: Scorer) -> Measure:
        return lambda weights: scorer(weights[sentences])

    results = bootstrap(list(map(by_sentence, scorers)), len(numbers))
    return results, [headline(results, _TITLES, files, 1), *_details(records, systems[0], scorers[0])]


def _details(records: Sequence[Record], system: Joined, scorer: Scorer) -> Iterator[Section]:
    labels, right = system.labels, system.gold == system.predicted
    outcomes = [(labels[gold], labels[guess]) for gold, guess in zip(system.gold, system.predicted, strict=True)]
    gold, predicted = Counter(one for one, _ in outcomes), Counter(one for _, one in outcomes)
    correct = Counter(one for one, other in outcomes if one == other)
    counts = {label: (gold[label], predicted[label], correct[label]) for label in gold + predicted}
    yield Section("By label", table=class_table("Label", counts, 100))
    yield confusion_section("Confusion", "", outcomes)
    scores = None
    if system.probabilities is not None:
        scores = system.probabilities[np.arange(len(records)), system.predicted]
        rankings = {labels[label]: (ranking, gold[labels[label]]) for label, ranking in scorer.rankings.items()}
        yield curves_section("Each label against all others, as its threshold falls.", rankings)
        yield calibration_section("Calibration", scores, right)
    yield from _by_group("Type pair", records, system, _type_pair)
    yield from _by_group("Source", records, system, lambda record: record["source"] or "")

    wrong = np.flatnonzero(~right)
    shown = (wrong if scores is None else wrong[np.argsort(-scores[wrong], kind="stable")])[:MISTAKES_SHOWN]
    mistakes = [
        (records[row], highlight_pair(records[row]), *outcomes[row], None if scores is None else scores[row])
        for row in shown
    ]
    yield Section(
        "Mistakes" if scores is None else "The most confident mistakes",
        f"{len(shown):,} of {len(wrong):,}. Some may be mistakes of the gold labels.",
        pictures=[render("mistakes.html", mistakes=mistakes)] if mistakes else [],
    )


def _type_pair(record: Record) -> str:
    types = record["subject_entity"]["type"], record["object_entity"]["type"]
    return " → ".join(name or "none" for name in types) if any(types) else ""


def _by_group(
    heading: str, records: Sequence[Record], system: Joined, key: Callable[[Record], str]
) -> Iterator[Section]:
    groups: dict[str, list[int]] = defaultdict(list)
    for row, record in enumerate(records):
        groups[key(record)].append(row)
    if not any(groups):
        return
    rows = []
    for name, members in sorted(groups.items(), key=lambda item: -len(item[1]))[:_GROUPS_SHOWN]:
        gold, predicted = system.gold[members], system.predicted[members]
        scores, related = Scorer(gold, predicted, None, system.negative)(), int((gold != system.negative).sum())
        f1 = Figure(f"{scores['micro_f1']:.1f}" if related else "–")
        rows.append([name or "none", len(members), related, f1, Figure(f"{scores['accuracy']:.1f}")])
    note = f"The {_GROUPS_SHOWN} largest of {len(groups):,}." if len(groups) > _GROUPS_SHOWN else ""
    yield Section(f"By {heading.lower()}", note, Table([heading, "Rows", "Related", "Micro-F1", "Accuracy"], rows))
