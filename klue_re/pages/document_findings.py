"""How predicted documents compare with gold ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from data_scripts import Data, InputError
from data_scripts.metrics.alignment import LinePair, align
from data_scripts.metrics.documents import has_given_entities, scenario_for
from data_scripts.metrics.ehealth import ehealth_totals
from data_scripts.metrics.strict import KINDS, Fact, Where, facts_of, rates
from modeling_klue_re.schema import ASSERTIONS

from .drawing import draw_line, sentence_starts
from .findings import MISTAKES_SHOWN, Findings, Outcome
from .page import UNCHECKED, Section, Table, render
from .uncertainty import Measure, bootstrap

type Facts = Mapping[Where, Fact]


def document_findings(gold_data: Data, predicted: Sequence[Data], scenario: int | None) -> Findings:
    gold, *systems = (list(data.documents()) for data in (gold_data, *predicted))
    if (given := has_given_entities(systems[0])) != has_given_entities(systems[-1]):
        raise InputError(f"{predicted[0]} and {predicted[1]} cannot be compared: only one was given the entities")
    scores, lines = {}, [align(gold, system) for system in systems] if scenario else []
    if scenario := scenario_for(scenario, given=given):  # by its rules, a sentence is a line
        scores = bootstrap([_scenario_measure(pairs, scenario) for pairs in lines], len(lines[0]))
    aligned = [align(gold, system, sentence_starts) for system in systems]
    if len(aligned[0]) != len(aligned[-1]):
        aligned = [align(gold, system) for system in systems]
    scores |= bootstrap([_strict_measure(pairs, given=given) for pairs in aligned], len(aligned[0]))

    pairs = aligned[0]
    true, claimed = facts_of(pairs)
    confidence = {fact: _item(pairs, 1, where).get("score") for where, fact in claimed.items()}
    kinds = ["relations"] if given else KINDS
    outcomes = {kind: list(_outcomes(kind, set(true.values()), confidence)) for kind in kinds}
    sections = [*_assertions(pairs, true, claimed), _mistakes(pairs, true, claimed, confidence)]
    titles = {"scenario_f1": f"F1 by the rules of eHealth-KD's scenario {scenario}"}
    titles |= {"relation_f1": "Strict F1, relations between given entities"} if given else {}
    return Findings(scores, 1, outcomes, sections, titles=titles, given_entities=given)


def _scenario_measure(pairs: Sequence[LinePair], scenario: int) -> Measure:
    return _f1_of({"scenario_f1": np.array([ehealth_totals([pair], scenario) for pair in pairs]).T})


def _strict_measure(pairs: Sequence[LinePair], *, given: bool) -> Measure:
    gold, predicted = ({fact: where.line for where, fact in side.items()} for side in facts_of(pairs))
    totals = np.zeros((len(KINDS), 3, len(pairs)))
    for column, side in enumerate(({fact: predicted[fact] for fact in predicted if fact in gold}, predicted, gold)):
        for fact, line in side.items():
            totals[KINDS.index(fact.kind), column, line] += 1
    of_entities = {} if given else {"f1": totals[0] + totals[1], "entity_f1": totals[0]}
    return _f1_of(of_entities | {"relation_f1": totals[1]})


def _f1_of(counts: Mapping[str, np.ndarray]) -> Measure:
    """Each table has the correct, predicted and gold items of each sentence."""
    return lambda weights: {name: float(rates(*table @ weights)["f1"]) for name, table in counts.items()}


def _item(pairs: Sequence[LinePair], side: int, where: Where) -> Mapping[str, Any]:
    """The entity or the relation. An attribute has no fields."""
    line = pairs[where.line][side]
    if where.kind == "attributes":
        return {}
    return line.entities[where.number] if where.kind == "entities" else line.relations[where.number]


def _outcomes(kind: str, true: set[Fact], claimed: Mapping[Fact, float | None]) -> Iterator[Outcome]:
    """What is missed and what is spurious at one place count as confused with each other."""
    wrong: dict[object, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for fact in sorted((fact for fact in true.union(claimed) if fact.kind == kind), key=lambda fact: fact.name):
        if fact in true and fact in claimed:
            yield Outcome(fact.name, fact.name, claimed[fact])
        else:
            wrong[fact.place][fact in claimed].append(fact)
    for sides in wrong.values():
        for missed, spurious in zip_longest(*sides):
            yield Outcome(missed and missed.name, spurious and spurious.name, claimed.get(spurious))


def _assertions(pairs: Sequence[LinePair], true: Facts, claimed: Facts) -> Iterator[Section]:
    gold, predicted = (
        {fact: _item(pairs, side, where).get("assertion") for where, fact in facts.items() if fact.kind == "relations"}
        for side, facts in enumerate((true, claimed))
    )
    if not any(predicted.values()):
        return

    def table(heading: str, names: Mapping[Fact, str]) -> Table:
        counts, columns = Counter((name, predicted[fact]) for fact, name in names.items()), (*ASSERTIONS, None)
        rows = [[name, *(counts[name, one] for one in columns)] for name in sorted(set(names.values()))]
        return Table([heading, *((one or UNCHECKED).capitalize() for one in columns)], rows)

    note = "Whether the text states each predicted relation, denies it or doubts it. No score above depends on this."
    yield Section("Assertions", note, table("Label", {fact: fact.name for fact in predicted}))
    if labelled := {fact: name for fact, name in gold.items() if name and fact in predicted}:
        yield Section("Assertions against the gold's", "For the relations that are right.", table("Gold", labelled))


def _mistakes(pairs: Sequence[LinePair], gold: Facts, predicted: Facts, scores: Mapping[Fact, Any]) -> Section:
    wrong: dict[int, tuple[list[Where], list[Where]]] = defaultdict(lambda: ([], []))
    for side, (own, other) in enumerate(((gold, set(predicted.values())), (predicted, set(gold.values())))):
        for where, fact in own.items():
            if fact not in other:
                wrong[where.line][side].append(where)

    def severity(line: int) -> tuple[float, int]:
        return max((scores[predicted[where]] or 0 for where in wrong[line][1]), default=0), sum(map(len, wrong[line]))

    cards = []
    for line in sorted(wrong, key=severity, reverse=True)[:MISTAKES_SHOWN]:
        drawings = []
        for text, faults in zip(pairs[line], wrong[line], strict=True):
            relations = {where.number for where in faults if where.kind == "relations"}
            drawings.append(draw_line(text, {where.number for where in faults if where.kind != "relations"}, relations))
        cards.append(render("comparison.html", name=pairs[line][0].document["id"], drawings=drawings))
    note = f"{len(cards):,} of the {len(wrong):,} sentences with a mistake. Red marks what the other side lacks."
    note += " A relation that is denied or doubted says so, on a dashed arc."
    return Section("The most confident mistakes" if any(scores.values()) else "Mistakes", note, pictures=cards)
