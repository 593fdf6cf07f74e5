"""The report on predicted documents."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from data_scripts import Document
from data_scripts.metrics.alignment import LinePair, align
from data_scripts.metrics.ehealth import ehealth_totals
from data_scripts.metrics.records import Ranking
from data_scripts.metrics.strict import KINDS, Fact, Where, facts_of, rates, tally

from .drawing import draw_line, sentence_starts
from .page import Section, render
from .report_parts import MISTAKES_SHOWN, calibration_section, class_table, confusion_section, curves_section
from .uncertainty import Measure, bootstrap, headline

_NONE = "(none)"

Facts = Mapping[Where, Fact]


def document_report(
    gold: Sequence[Document], systems: Sequence[Sequence[Document]], files: Sequence[str], scenario: int | None
) -> tuple[dict[str, Any], list[Section]]:
    """The headline scores, and the page."""
    titles = {
        "scenario_f1": f"F1 by the rules of eHealth-KD's scenario {scenario}",
        "f1": "Strict F1, entities and relations",
        "entity_f1": "Strict F1, entities",
        "relation_f1": "Strict F1, relations",
    }
    results = {}
    if scenario:  # by its rules, a sentence is a line
        lines = [align(gold, predicted) for predicted in systems]
        results = bootstrap([_scenario_measure(pairs, scenario) for pairs in lines], len(lines[0]))
    aligned = [align(gold, predicted, sentence_starts) for predicted in systems]
    if len(aligned[0]) != len(aligned[-1]):
        aligned = [align(gold, predicted) for predicted in systems]
    results |= bootstrap(list(map(_strict_measure, aligned)), len(aligned[0]))
    return results, [headline(results, titles, files, 3), *_details(aligned[0])]


def _scenario_measure(pairs: Sequence[LinePair], scenario: int) -> Measure:
    return _f1_of({"scenario_f1": np.array([ehealth_totals([pair], scenario) for pair in pairs]).T})


def _strict_measure(pairs: Sequence[LinePair]) -> Measure:
    gold, predicted = ({fact: where.line for where, fact in side.items()} for side in facts_of(pairs))
    totals = np.zeros((len(KINDS), 3, len(pairs)))
    for column, side in enumerate(({fact: predicted[fact] for fact in predicted if fact in gold}, predicted, gold)):
        for fact, line in side.items():
            totals[KINDS.index(fact.kind), column, line] += 1
    return _f1_of({"f1": totals[0] + totals[1], "entity_f1": totals[0], "relation_f1": totals[1]})


def _f1_of(counts: Mapping[str, np.ndarray]) -> Measure:
    """Each table has the correct, predicted and gold items of each sentence."""
    return lambda weights: {name: float(rates(*table @ weights)["f1"]) for name, table in counts.items()}


def _details(pairs: Sequence[LinePair]) -> Iterator[Section]:
    gold, predicted = facts_of(pairs)
    true, claimed = set(gold.values()), set(predicted.values())
    counts = tally(true, claimed)
    for kind in KINDS:
        keys = sorted(key for key in counts[0] + counts[1] if key[0] == kind)
        if by_name := {key[1]: (counts[0][key], counts[1][key], counts[2][key]) for key in keys}:
            yield Section(kind.capitalize(), table=class_table("Type", by_name, 1))
    for kind, note in ("entities", "on the same characters"), ("relations", "between the same two right entities"):
        if outcomes := _outcomes(kind, true, claimed):
            yield confusion_section(f"Confusion of {kind}", f"Gold and predicted meet if they are {note}.", outcomes)

    scores = {where: score for where in predicted if (score := _score(pairs[where.line], where)) is not None}
    scored = {predicted[where]: score for where, score in scores.items()}
    rankings = {}
    for key, count in counts[0].items():
        if counts[2][key] and (own := [fact for fact in scored if fact[:2] == key]):
            rankings[key[1]] = Ranking(*_right_and_scores(own, true, scored)), count
    if rankings:
        yield curves_section("A curve ends at the model's threshold, below which the file holds nothing.", rankings)
    for kind in KINDS:
        if own := [fact for fact in scored if fact.kind == kind]:
            yield calibration_section(f"Calibration of {kind}", *_right_and_scores(own, true, scored)[::-1])
    yield _mistakes(pairs, gold, predicted, scores)


def _right_and_scores(facts: Sequence[Fact], true: set[Fact], scores: Mapping[Fact, float]) -> tuple[Any, Any]:
    return np.array([fact in true for fact in facts]), np.array([scores[fact] for fact in facts], float)


def _score(pair: LinePair, where: Where) -> float | None:
    line = pair[1]
    if where.kind == "attributes":
        return None
    return (line.entities[where.number] if where.kind == "entities" else line.relations[where.number]).get("score")


def _outcomes(kind: str, true: set[Fact], claimed: set[Fact]) -> list[tuple[str, str]]:
    outcomes = [(fact.name, fact.name) for fact in true & claimed if fact.kind == kind]
    by_place: dict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, facts in enumerate((true - claimed, claimed - true)):
        for fact in facts:
            if fact.kind == kind:
                by_place[fact.place][side].append(fact.name)
    for missed, spurious in by_place.values():
        outcomes += zip_longest(sorted(missed), sorted(spurious), fillvalue=_NONE)
    return sorted(outcomes)


def _mistakes(pairs: Sequence[LinePair], gold: Facts, predicted: Facts, scores: Mapping[Where, float]) -> Section:
    wrong: dict[int, tuple[list[Where], list[Where]]] = defaultdict(lambda: ([], []))
    for side, (own, other) in enumerate(((gold, set(predicted.values())), (predicted, set(gold.values())))):
        for where, fact in own.items():
            if fact not in other:
                wrong[where.line][side].append(where)

    def severity(line: int) -> tuple[float, int]:
        return max((scores.get(where, 0) for where in wrong[line][1]), default=0), sum(map(len, wrong[line]))

    cards = []
    for line in sorted(wrong, key=severity, reverse=True)[:MISTAKES_SHOWN]:
        drawings = []
        for text, faults in zip(pairs[line], wrong[line], strict=True):
            relations = {where.number for where in faults if where.kind == "relations"}
            drawings.append(draw_line(text, {where.number for where in faults if where.kind != "relations"}, relations))
        cards.append(render("comparison.html", name=pairs[line][0].document["id"], drawings=drawings))
    note = f"{len(cards):,} of the {len(wrong):,} sentences with a mistake. Red marks what the other side lacks."
    return Section("The most confident mistakes" if scores else "Mistakes", note, pictures=cards)
