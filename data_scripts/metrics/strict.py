"""Exact-match scores for documents, from 0 to 1."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from .alignment import LinePair, TextLine

KINDS = ("entities", "relations", "attributes")


class Fact(NamedTuple):
    """An entity, a relation or an attribute, in a form that is equal just where the two are the same."""

    kind: str
    name: str
    place: Hashable


class Where(NamedTuple):
    """`number` is an entity's index in its document, or a relation's in its line."""

    line: int
    kind: str
    number: int
    attribute: str = ""


def strict_scores(pairs: Sequence[LinePair], kinds: Sequence[str] = KINDS) -> dict[str, Any]:
    """Entities and relations together, then each of `kinds`, with each of its types.

    An entity is right if its spans and type are. A relation or an attribute is right only on right entities.
    """
    counts = _tally(pairs)
    by_key = {key: figures(*(side[key] for side in counts)) for key in sorted(counts[0] + counts[1])}

    def together(kinds: Collection[str]) -> dict[str, Any]:
        parts = [part for (kind, _), part in by_key.items() if kind in kinds]
        totals = (sum(part[name] for part in parts) for name in ("gold", "predicted", "correct"))
        return {**figures(*totals), "macro_f1": macro_f1(parts)}

    results = together(set(kinds) - {"attributes"})
    for kind in kinds:
        results[kind] = {**together([kind]), "by_type": {key[1]: one for key, one in by_key.items() if key[0] == kind}}
    return results


def figures(gold: int, predicted: int, correct: int, *, scale: int = 1) -> dict[str, Any]:
    scaled = {name: scale * rate for name, rate in rates(correct, predicted, gold).items()}
    return {"gold": gold, "predicted": predicted, "correct": correct, **scaled}


def macro_f1(parts: Sequence[dict[str, Any]]) -> float:
    return sum(part["f1"] for part in parts) / max(len(parts), 1)


def rates(correct: float, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "f1": 2 * correct / max(predicted + gold, 1),
    }


def facts_of(pairs: Sequence[LinePair]) -> list[dict[Where, Fact]]:
    """The gold facts and the predicted ones."""
    return [dict(chain.from_iterable(side)) for side in _sides(pairs)]


def _tally(pairs: Sequence[LinePair]) -> list[Counter[tuple[str, str]]]:
    """The gold, the predicted and the correct facts, each counted by kind and name."""
    counts: list[Counter[tuple[str, str]]] = [Counter(), Counter(), Counter()]
    for gold, predicted in _comparable(pairs):
        for count, facts in zip(counts, (gold, predicted, gold & predicted), strict=True):
            count.update(fact[:2] for fact in facts)
    return counts


def _comparable(pairs: Sequence[LinePair]) -> Iterator[list[set[Fact]]]:
    """The facts of both sides, a line at a time: keeping all would make each cost more as the text grows."""
    undirected: list[set[Fact]] = [set(), set()]  # they come last, since either end's line may hold one
    for sides in zip(*_sides(pairs), strict=True):
        for waiting, side in zip(undirected, sides, strict=True):
            waiting.update(fact for _, fact in side if isinstance(fact.place, frozenset))
        yield [{fact for _, fact in side if not isinstance(fact.place, frozenset)} for side in sides]
    yield undirected


def _sides(pairs: Sequence[LinePair]) -> list[Iterator[list[tuple[Where, Fact]]]]:
    """Only the gold says which labels have no direction."""
    symmetric = {one["label"] for gold, _ in pairs for one in gold.relations if one.get("symmetric")}
    return [_facts([pair[side] for pair in pairs], symmetric) for side in (0, 1)]


def _facts(lines: Sequence[TextLine], symmetric: Collection[str]) -> Iterator[list[tuple[Where, Fact]]]:
    """Those of each line."""

    @cache
    def homes() -> dict[tuple[int, int], int]:
        return {(id(line.document), index): number for number, line in enumerate(lines) for index in line.entities}

    def entity(number: int, index: int) -> Fact:
        one = lines[number].entities[index]
        return Fact("entities", one["type"], (number, lines[number].relative(one["spans"])))

    for number, line in enumerate(lines):
        own, facts = {index: entity(number, index) for index in line.entities}, []
        for index, fact in own.items():
            facts.append((Where(number, "entities", index), fact))
            for name in line.entities[index]["attributes"]:
                facts.append((Where(number, "attributes", index, name), Fact("attributes", name, fact)))
        for index, relation in enumerate(line.relations):
            at = relation["object"]
            ends = own[relation["subject"]], own.get(at) or entity(homes()[id(line.document), at], at)
            place = frozenset(ends) if relation["label"] in symmetric else ends
            facts.append((Where(number, "relations", index), Fact("relations", relation["label"], place)))
        yield facts
