"""How predicted labels compare with gold records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from data_scripts import Data, InputError, Record
from data_scripts.metrics.joining import Joined, join_files
from data_scripts.metrics.records import ABSTAINED, Scorer

from .drawing import highlight_pair
from .findings import MISTAKES_SHOWN, Findings, Outcome
from .page import Figure, Section, Table, render
from .uncertainty import Measure, bootstrap

_GROUPS_SHOWN = 50


def record_findings(gold: Data, predicted: Sequence[Data]) -> Findings:
    systems = [join_files(gold, one) for one in predicted]
    first, scorers = systems[0], [system.scorer() for system in systems]
    if first.guids != systems[-1].guids:
        raise InputError(
            f"{predicted[0]} and {predicted[1]} know different labels, so they are scored on different rows"
        )
    by_guid = {record["guid"]: record for record in gold.records(quiet=True)}
    records = [by_guid[guid] for guid in first.guids]
    sentences: dict[str, int] = {}
    sentence_of = np.array([sentences.setdefault(record["sentence"], len(sentences)) for record in records])

    def by_sentence(scorer: Scorer) -> Measure:
        return lambda weights: scorer(weights[sentence_of])

    outcomes = list(_outcomes(first))
    sections = [
        *_by_group("Type pair", records, first, _type_pair),
        *_by_group("Source", records, first, lambda record: record["source"] or ""),
        _mistakes(records, outcomes),
    ]
    rankings = {first.labels[label]: ranking for label, ranking in scorers[0].rankings.items()}
    scores = bootstrap(list(map(by_sentence, scorers)), len(sentences))
    return Findings(scores, 100, {"relations": outcomes}, sections, rankings)


def _outcomes(system: Joined) -> Iterator[Outcome]:
    for row, (gold, guess) in enumerate(zip(system.gold, system.predicted, strict=True)):
        score = None if system.probabilities is None else float(system.probabilities[row, guess])
        yield (
            Outcome(system.labels[gold], None)
            if guess == ABSTAINED
            else Outcome(system.labels[gold], system.labels[guess], score)
        )


def _mistakes(records: Sequence[Record], outcomes: Sequence[Outcome]) -> Section:
    wrong = [(record, one) for record, one in zip(records, outcomes, strict=True) if one.gold != one.predicted]
    shown = sorted(wrong, key=lambda mistake: -(mistake[1].score or 0))[:MISTAKES_SHOWN]
    mistakes = [(record["guid"], highlight_pair(record), one._asdict()) for record, one in shown]
    return Section(
        "The most confident mistakes" if any(one.score for _, one in shown) else "Mistakes",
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
