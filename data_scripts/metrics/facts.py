"""Scores facts between concepts, as DocRED does, from 0 to 1."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from typing import Any, NamedTuple

from ..equivalence import with_links_as_concepts
from ..formats.concepts import Concepts
from ..formats.tokens import sentence_numbers, sentence_starts
from ..schema import Document
from .alignment import TextLine, align
from .documents import has_given_entities
from .strict import figures, macro_f1

type Key = str | int  # of a concept
type Named = tuple[str, str, str]  # a fact by the words of its mentions: subject, label, object


class Fact(NamedTuple):
    label: str
    ends: Collection[Any]  # a set, if the label has no direction


class Side:
    """A gold or a predicted document. Its mentions are known by their places, which mean the same on both sides."""

    def __init__(self, lines: Sequence[TextLine]) -> None:
        self.document: Any = {"entities": [], "relations": [], **lines[0].document}
        self.concepts = Concepts(self.document, by_name=True)
        self.places: dict[Key, set[Hashable]] = defaultdict(set)
        for number, line in enumerate(lines):
            for index, entity in line.entities.items():
                self.places[self.concepts.keys[index]].add((number, line.relative(entity["spans"])))

    def mentions(self, key: Any) -> list[Any]:
        return [self.document["entities"][number] for number in self.concepts.mentions[key]]

    def type_of(self, key: Key) -> str:
        return Counter(one["type"] for one in self.mentions(key)).most_common(1)[0][0]

    def facts(self, symmetric: Collection[str], renamed: Mapping[Key, Hashable] | None = None) -> dict[Fact, list[Any]]:
        """Each once, with the spans of its evidence."""
        facts: dict[Fact, list[Any]] = defaultdict(list)
        for relation in self.document["relations"]:
            ends = tuple(renamed[key] if renamed else key for key in self.concepts.of(relation))
            label = relation["label"]
            facts[Fact(label, frozenset(ends) if label in symmetric else ends)] += relation.get("evidence") or []
        return dict(facts)

    def named(self, fact: Fact) -> Iterator[Named]:
        """DocRED gives a mention a `name` where that is not just its tokens."""
        ends = [*fact.ends]
        names = [{str(one.get("name", one["text"])) for one in self.mentions(key)} for key in (ends[0], ends[-1])]
        yield from product(names[0], [fact.label], names[1])
        if isinstance(fact.ends, frozenset):
            yield from product(names[1], [fact.label], names[0])


def fact_scores(
    gold: Sequence[Document], predicted: Sequence[Document], train: Iterable[Document] | None = None
) -> dict[str, Any]:
    """A fact is a label between two concepts. It counts once, whichever mentions express it and however often.

    With the documents that the model was trained on, the result also has DocRED's `ign_f1`.
    """
    gold, predicted = (list(map(with_links_as_concepts, side)) for side in (gold, predicted))
    symmetric = {one["label"] for document in gold for one in document.get("relations", []) if one.get("symmetric")}
    known = {one for document in train or () for one in _named_facts(document)}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for _, lines in groupby(align(gold, predicted), lambda pair: id(pair[0].document)):
        truth, guess = map(Side, zip(*lines, strict=True))
        partners, starts = _partners(truth, guess), sentence_starts(truth.document)
        wanted, found = truth.facts(symmetric), guess.facts(symmetric, partners)
        for name, facts in _sets(wanted, found).items():
            for fact in facts:
                labels[fact.label][name] += 1
        tallies["known"]["correct"] += sum(not known.isdisjoint(truth.named(one)) for one in wanted if one in found)

        homes = {key: _sentences(starts, truth.mentions(key)) for key in truth.places}
        for fact in wanted:
            reach = "within_sentence" if set.intersection(*(homes[key] for key in fact.ends)) else "across_sentences"
            tallies[reach].update(gold=1, correct=fact in found)
        tallies["strict"].update(_counts(wanted, guess.facts(symmetric, _exact(partners, truth, guess))))
        if truth.document["text"] == guess.document["text"]:  # else the offsets of the evidence are not comparable
            tallies["evidence"].update(_counts(_supports(wanted, starts), _supports(found, starts)))

    by_type = {label: _figures(counts) for label, counts in sorted(labels.items())}
    scores = _figures(sum(labels.values(), Counter())) | {"macro_f1": macro_f1(list(by_type.values()))}
    if train is not None:
        scores["ign_f1"] = _ign_f1(scores, tallies["known"]["correct"])
    for reach in "within_sentence", "across_sentences":
        scores[reach] = {name: _figures(tallies[reach])[name] for name in ("gold", "correct", "recall")}
    if tallies["evidence"]["gold"]:
        scores["evidence"] = _figures(tallies["evidence"])
    given = {"given_entities": True} if has_given_entities(predicted) else {}
    return given | scores | {"strict": _figures(tallies["strict"]), "by_type": by_type}


def _partners(gold: Side, predicted: Side) -> dict[Key, Hashable]:
    """For each predicted concept, the gold one with which it shares the most mentions, or else a key of its own.

    A model numbers the concepts that it finds as it likes. So an id only tells apart gold concepts that have the very
    same mentions, such as those of "ovarian and breast cancer".
    """
    owners = defaultdict(list)
    for key, places in gold.places.items():
        for place in places:
            owners[place].append(key)

    def partner(key: Key) -> Hashable:
        shared = Counter(owner for place in predicted.places[key] for owner in owners[place])

        def likeness(other: Key) -> tuple[Any, ...]:
            same_type = gold.type_of(other) == predicted.type_of(key)
            return shared[other], -len(gold.places[other]), same_type, other == key, -gold.concepts.mentions[other][0]

        return max(shared, key=likeness, default=(key,))

    return {key: partner(key) for key in predicted.places}


def _exact(partners: Mapping[Key, Any], gold: Side, predicted: Side) -> dict[Key, Hashable]:
    """Only the partners that have the same mentions and the same type."""

    def is_exact(key: Key, other: Key) -> bool:
        return gold.places.get(other) == predicted.places[key] and gold.type_of(other) == predicted.type_of(key)

    return {key: other if is_exact(key, other) else (key,) for key, other in partners.items()}


def _named_facts(document: Any) -> Iterator[Named]:
    side = Side([TextLine(document, 0, "")])
    return (one for fact in side.facts(()) for one in side.named(fact))


def _ign_f1(scores: Mapping[str, Any], known: int) -> float:
    """As in DocRED's script, right facts that the training data also has leave the precision, but not the recall."""
    precision, recall = (scores["correct"] - known) / max(scores["predicted"] - known, 1), scores["recall"]
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def _sentences(starts: Sequence[int], mentions: Iterable[Any]) -> set[int]:
    return set(sentence_numbers(starts, (one["spans"][0] for one in mentions)))


def _supports(facts: Mapping[Fact, list[Any]], starts: Sequence[int]) -> set[tuple[Fact, int]]:
    return {(fact, number) for fact, spans in facts.items() for number in sentence_numbers(starts, spans)}


def _sets[T](gold: Iterable[T], predicted: Iterable[T]) -> dict[str, set[T]]:
    return {"gold": set(gold), "predicted": set(predicted), "correct": set(gold).intersection(predicted)}


def _counts[T](gold: Iterable[T], predicted: Iterable[T]) -> dict[str, int]:
    return {name: len(items) for name, items in _sets(gold, predicted).items()}


def _figures(counts: Counter[str]) -> dict[str, Any]:
    return figures(counts["gold"], counts["predicted"], counts["correct"])
