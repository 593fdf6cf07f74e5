"""How predicted documents compare with gold ones."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import starmap, zip_longest
from typing import Any

import numpy as np
from markupsafe import Markup

from data_scripts import Data, InputError
from data_scripts.metrics.alignment import LinePair, TextLine, align
from data_scripts.metrics.documents import has_given_entities, scenario_for, warn_of_facts
from data_scripts.metrics.ehealth import ehealth_totals
from data_scripts.metrics.strict import KINDS, Fact, Where, facts_of, rates
from data_scripts.rows.evidence import Sentences
from data_scripts.schema import line_starts
from modeling_klue_re.schema import ASSERTIONS

from .drawing import draw_line, sentence_starts, support
from .findings import Findings, Outcome, last_place
from .page import UNCHECKED, Section, Table, render
from .uncertainty import Measure, bootstrap

type Facts = Mapping[Where, Fact]

_LEGEND = "Red marks what the other side lacks. A relation that is denied or doubted says so, on a dashed arc."
_PAIR = Markup('<mark class="subject">{}</mark> → <mark class="object">{}</mark>')


def document_findings(gold_data: Data, predicted: Sequence[Data], scenario: int | None) -> Findings:
    placed = [(document, last_place(gold_data)) for document in gold_data.documents()]
    gold, systems = [document for document, _ in placed], [list(data.documents()) for data in predicted]
    if (given := has_given_entities(systems[0])) != has_given_entities(systems[-1]):
        raise InputError(f"{predicted[0]} and {predicted[1]} cannot be compared: only one was given the entities")
    warn_of_facts(systems[0])
    scores, lines = {}, [align(gold, system) for system in systems] if scenario else []
    if scenario := scenario_for(scenario, given=given):  # by its rules, a sentence is a line
        scores = bootstrap([_scenario_measure(pairs, scenario) for pairs in lines], len(lines[0]))
    aligned = [align(gold, system, sentence_starts) for system in systems]
    if len(aligned[0]) != len(aligned[-1]):
        aligned = [align(gold, system) for system in systems]
    scores |= bootstrap([_strict_measure(pairs, given=given) for pairs in aligned], len(aligned[0]))

    pairs = aligned[0]
    true, claimed = facts_of(pairs)
    outcomes = {kind: list(_outcomes(kind, pairs, true, claimed)) for kind in (["relations"] if given else KINDS)}
    sections = list(_assertions(pairs, true, claimed))
    draw = _drawer(pairs, true, claimed, {document["id"]: place for document, place in placed})
    titles = {"scenario_f1": f"F1 by the rules of eHealth-KD's scenario {scenario}"}
    titles |= {"relation_f1": "Strict F1, relations between given entities"} if given else {}
    return Findings(scores, 1, outcomes, sections, draw, _LEGEND, titles=titles, given_entities=given)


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


def _outcomes(kind: str, pairs: Sequence[LinePair], *sides: Facts) -> Iterator[Outcome]:
    """What is missed and what is spurious at one place count as confused with each other."""
    true, claimed = ({fact: where for where, fact in side.items() if fact.kind == kind} for side in sides)

    def outcome(gold: Fact | None, predicted: Any) -> Outcome:
        name = gold.name if gold else None
        if predicted:
            where = claimed[predicted]
            return Outcome(name, predicted.name, _item(pairs, 1, where).get("score"), (1, where))
        return Outcome(name, None, None, gold and (0, true[gold]))

    wrong: dict[object, tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
    for fact in true | claimed:
        if fact in true and fact in claimed:
            yield outcome(fact, fact)
        else:
            wrong[fact.place][fact in claimed].append(fact)
    for missed, spurious in wrong.values():
        yield from starmap(outcome, zip_longest(sorted(missed), sorted(spurious)))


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


def _drawer(
    pairs: Sequence[LinePair], gold: Facts, predicted: Facts, places: Mapping[str, str]
) -> Callable[[Outcome], Markup]:
    """Draws a mistake's sentence as each side has it."""
    wrong: dict[tuple[int, int], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for side, (own, other) in enumerate(((gold, set(predicted.values())), (predicted, set(gold.values())))):
        for where, fact in own.items():
            if fact not in other:
                wrong[where.line, side][where.kind == "relations"].add(where.number)
    sentences = cache(Sentences)

    def draw(outcome: Outcome) -> Markup:
        side, where = outcome.where
        lines = pairs[where.line]
        drawings = {name: draw_line(lines[at], *wrong[where.line, at]) for at, name in enumerate(("Gold", "Predicted"))}
        quoted = _mentions(lines[side], where, sentences)
        place = f"{places[lines[0].document['id']]}, {_place(lines[0])}"
        return render("mistake.html", outcome=outcome, place=place, quoted=quoted, drawings=drawings.items())

    return draw


def _mentions(line: TextLine, where: Where, sentences: Callable[[str], Sentences]) -> Markup:
    entities = line.document["entities"]
    if where.kind != "relations":
        return Markup('<mark class="subject">{}</mark>').format(entities[where.number]["text"])
    relation = line.relations[where.number]
    pair = _PAIR.format(entities[relation["subject"]]["text"], entities[relation["object"]]["text"])
    return Markup("<br>").join(filter(None, [pair, support(line, relation, sentences(line.document["text"]))]))


def _place(line: TextLine) -> str:
    number = bisect(line_starts(line.document["text"]), line.start)
    return f"id {line.document['id']}, line {number} of its text, offset {line.start}"
