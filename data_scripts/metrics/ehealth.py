"""The eHealth-KD challenge's scores, from 0 to 1. They forgive partial matches, and skip unannotated sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..schema import fragments_of
from .alignment import LinePair, TextLine
from .strict import rates

# Task A is entities, and Task B relations.
SCENARIOS = {1: "AB", 2: "A", 3: "B", 4: "AB"}
_OUTCOMES = {"A": ("correct", "incorrect", "partial", "spurious", "missing"), "B": ("correct", "spurious", "missing")}
_SAME_AS = "same-as"


class _Phrase(NamedTuple):
    number: int
    type: str
    fragments: tuple[tuple[int, int], ...]


class _Link(NamedTuple):
    label: str
    origin: int
    destination: int


def ehealth_scores(pairs: Sequence[LinePair], scenario: int) -> dict[str, float]:
    """The organisers' counts, with precision, recall and F1."""
    counts = _counts(pairs, scenario)
    return {**counts, **rates(*_totals(counts))}


def ehealth_totals(pairs: Sequence[LinePair], scenario: int) -> tuple[float, int, int]:
    """The credit earned, and the numbers of predicted and of gold items."""
    return _totals(_counts(pairs, scenario))


def _counts(pairs: Sequence[LinePair], scenario: int) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for gold, predicted in pairs:
        if gold.entities:
            matches: dict[int, int] = {}
            for group in _overlapping(_phrases(gold), _phrases(predicted)):
                matches |= _match_entities(*group, counts)
            _match_relations(_links(gold), _links(predicted), matches, counts)
    names = (f"{outcome}_{task}" for task in SCENARIOS[scenario] for outcome in _OUTCOMES[task])
    return {name: counts[name] for name in names}


def _totals(counts: dict[str, int]) -> tuple[float, int, int]:
    def total(*outcomes: str) -> int:
        return sum(count for name, count in counts.items() if name.startswith(outcomes))

    matched = total("correct", "incorrect", "partial")
    return total("correct") + total("partial") / 2, matched + total("spurious"), matched + total("missing")


def _phrases(line: TextLine) -> list[_Phrase]:
    text, phrases = line.document["text"], []
    for number, entity in line.entities.items():
        fragments = sorted(fragments_of(text, entity))
        if len(fragments) == 1:
            fragments = [list(word.span()) for word in re.compile("[^ ]+").finditer(text, *fragments[0])]
        phrases.append(_Phrase(number, entity["type"], line.relative(fragments)))
    return sorted(phrases, key=lambda phrase: list(zip(*phrase.fragments, strict=True)))


def _links(line: TextLine) -> list[_Link]:
    """Of an equivalence line, the organisers count only the links from its first entity."""
    origins = {one["id"]: one["subject"] for one in reversed(line.relations) if one.get("id", "").startswith("*")}
    counted = (one for one in line.relations if origins.get(one.get("id", "")) in (None, one["subject"]))
    links = (_Link(one["label"], one["subject"], one["object"]) for one in counted)
    return [link for link in dict.fromkeys(links) if link.destination in line.entities]


def _overlapping(gold: list[_Phrase], predicted: list[_Phrase]) -> list[tuple[list[_Phrase], list[_Phrase]]]:
    """Only phrases that overlap can match, so a long line is matched a group at a time."""
    groups: list[tuple[list[_Phrase], list[_Phrase]]] = []
    sides, end = [(phrase, side) for side, phrases in enumerate((gold, predicted)) for phrase in phrases], -1
    for phrase, side in sorted(sides, key=lambda one: one[0].fragments[0][0]):
        if phrase.fragments[0][0] > end:
            groups.append(([], []))
        groups[-1][side].append(phrase)
        end = max(end, *(stop for _, stop in phrase.fragments))
    return groups


def _starts_inside(one: _Phrase, other: _Phrase) -> bool:
    return any(first <= start < end for start, _ in one.fragments for first, end in other.fragments)


_PASSES: dict[str, Callable[[_Phrase, _Phrase], bool]] = {
    "correct": lambda one, other: one[1:] == other[1:],
    "incorrect": lambda one, other: one.fragments == other.fragments,
    "partial": lambda one, other: one.type == other.type and (_starts_inside(one, other) or _starts_inside(other, one)),
}


def _match_entities(gold: list[_Phrase], predicted: list[_Phrase], counts: Counter[str]) -> dict[int, int]:
    """The gold entity that each correct or partial one stands for. Matched entities leave the lists."""
    matches = {}
    for outcome, fits in _PASSES.items():
        for guess in list(predicted):
            if match := next((phrase for phrase in gold if fits(guess, phrase)), None):
                gold.remove(match)
                predicted.remove(guess)
                counts[f"{outcome}_A"] += 1
                if outcome != "incorrect":
                    matches[guess.number] = match.number
    counts.update(spurious_A=len(predicted), missing_A=len(gold))
    return matches


def _match_relations(gold: list[_Link], predicted: list[_Link], matches: dict[int, int], counts: Counter[str]) -> None:
    classes = {end: frozenset([end]) for link in gold for end in link[1:]}
    for link in gold:
        if link.label == _SAME_AS:
            joined = classes[link.origin] | classes[link.destination]
            classes |= dict.fromkeys(joined, joined)

    def exact(link: _Link) -> object:
        return (link.label, frozenset(link[1:])) if link.label == _SAME_AS else link

    def loose(link: _Link) -> object:
        return link.label, classes.get(link.origin), classes.get(link.destination)

    missing, alike = set(gold), defaultdict(list)
    for link in gold:
        for form in exact, loose:
            alike[form, form(link)].append(link)
    for label, origin, destination in predicted:
        guess = _Link(label, matches.get(origin, -1), matches.get(destination, -1))
        match = next((link for form in (exact, loose) for link in alike[form, form(guess)] if link in missing), None)
        missing.discard(match)
        counts["correct_B" if match else "spurious_B"] += 1
    counts["missing_B"] += len(missing)
