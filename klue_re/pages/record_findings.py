"""How predicted labels compare with gold records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from markupsafe import Markup

from data_scripts import Data, InputError, Record
from data_scripts.metrics.joining import Joined, join_files
from data_scripts.metrics.records import ABSTAINED, Scorer

from .drawing import highlight_pair
from .findings import Findings, Outcome, last_place
from .inspection import type_pair
from .page import Figure, Section, Table, render
from .uncertainty import Measure, bootstrap

_GROUPS_SHOWN = 50
_LEGEND = Markup(
    'Each sentence shows its <mark class="subject">subject</mark> and <mark class="object">object</mark>. '
    "Some may be mistakes of the gold labels."
)


def record_findings(gold: Data, predicted: Sequence[Data]) -> Findings:
    systems = [join_files(gold, one) for one in predicted]
    first, scorers = systems[0], [system.scorer() for system in systems]
    if first.guids != systems[-1].guids:
        raise InputError(
            f"{predicted[0]} and {predicted[1]} know different labels, so they are scored on different rows"
        )
    placed = {record["guid"]: (record, last_place(gold)) for record in gold.records(quiet=True)}
    records = [placed[guid][0] for guid in first.guids]
    sentences: dict[str, int] = {}
    sentence_of = np.array([sentences.setdefault(record["sentence"], len(sentences)) for record in records])

    def by_sentence(scorer: Scorer) -> Measure:
        return lambda weights: scorer(weights[sentence_of])

    def draw(outcome: Outcome) -> Markup:
        record, place = placed[outcome.where]
        place += f", id {record['guid']}"
        return render("mistake.html", outcome=outcome, place=place, quoted=highlight_pair(record), drawings=[])

    sections = [
        *_by_group("Type pair", records, first, type_pair),
        *_by_group("Source", records, first, lambda record: record["source"] or ""),
    ]
    rankings = {first.labels[label]: ranking for label, ranking in scorers[0].rankings.items()}
    scores = bootstrap(list(map(by_sentence, scorers)), len(sentences))
    negative = None if first.negative is None else first.labels[first.negative]
    return Findings(scores, 100, {"relations": list(_outcomes(first))}, sections, draw, _LEGEND, negative, rankings)


def _outcomes(system: Joined) -> Iterator[Outcome]:
    for row, (guid, gold, guess) in enumerate(zip(system.guids, system.gold, system.predicted, strict=True)):
        if guess == ABSTAINED:
            yield Outcome(system.labels[gold], None, None, guid)
        else:
            score = None if system.probabilities is None else float(system.probabilities[row, guess])
            yield Outcome(system.labels[gold], system.labels[guess], score, guid)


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
