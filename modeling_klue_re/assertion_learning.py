"""Cues that the rules lack or get wrong, learned from a user's labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from .schema import Assertion
from .text_languages import UNDETERMINED

_FOLDS, _MOST_CUES, _LEAST_GAIN = 5, 50, 3
_NEAR, _LONGEST_GAP = 4, 20  # words
# Text in a language without rules is known by its commonest words, and by finding most of its denials.
_COMMON_WORDS, _LEAST_COMMON_SHARE, _LEAST_RECALL = 100, 0.25, 0.9


class Case(NamedTuple):
    """A relation: its sentence's `words`, those of its two ends, and what the rules and the user say of it."""

    words: Sequence[str]
    first: range
    last: range
    language: str | None
    ruled: Assertion | None
    label: Assertion | None


class Corrections(TypedDict):
    """The first of the `cues` that a relation has decides. `words` are those by which its language is known."""

    cues: list[tuple[str, Assertion]]
    words: list[str]


type Learned = dict[str, Corrections]


def corrected(case: Case, learned: Learned) -> Assertion | None:
    if not (corrections := learned.get(case.language or UNDETERMINED)):
        return case.ruled
    features, otherwise = set(_features(case)), case.ruled
    if not otherwise and (near := _plain_words(case)):
        is_known = sum(map(set(corrections["words"]).__contains__, near)) >= _LEAST_COMMON_SHARE * len(near)
        otherwise = "affirmed" if is_known else None
    return next((assertion for cue, assertion in corrections["cues"] if cue in features), otherwise)


def learn(sentences: Sequence[Sequence[Case]]) -> Learned:
    """Keeps a language's cues if, on sentences that they were not learned from, they mend twice what they break."""
    by_language = defaultdict(list)
    for cases in sentences:
        by_language[cases[0].language or UNDETERMINED].append(cases)
    learned: Learned = {}
    for language, own in by_language.items():
        outcomes = list(_cross_validated(own))
        mended = sum(_default(case) != _truth(case) == guess for case, guess in outcomes)
        broken = sum(_default(case) == _truth(case) != guess for case, guess in outcomes)
        if mended >= 2 * broken + _LEAST_GAIN:
            caught = [guess != "affirmed" for case, guess in outcomes if _truth(case) != "affirmed"]
            may_affirm = language == UNDETERMINED and sum(caught) >= _LEAST_RECALL * len(caught)
            counts = Counter(word for cases in own for word in dict.fromkeys(_plain_words(cases[0])) if may_affirm)
            words = [word for word, count in counts.most_common(_COMMON_WORDS) if count >= _LEAST_GAIN]
            learned[language] = {"cues": _best_cues(own), "words": words}
    return learned


def _cross_validated(sentences: Sequence[Sequence[Case]]) -> Iterator[tuple[Case, Assertion]]:
    for fold in range(_FOLDS):
        cues = _best_cues([cases for at, cases in enumerate(sentences) if at % _FOLDS != fold])
        for case in (case for cases in sentences[fold::_FOLDS] for case in cases):
            features = set(_features(case))
            yield case, next((assertion for cue, assertion in cues if cue in features), _default(case))


def _best_cues(sentences: Sequence[Sequence[Case]]) -> list[tuple[str, Assertion]]:
    """A decision list. Each step takes the cue that mends most sentences among the relations still undecided."""
    holders = defaultdict(list)
    for number, cases in enumerate(sentences):
        for case in cases:
            for feature in set(_features(case)):
                holders[feature].append((number, case))
    decided: set[int] = set()

    def gain(cue: tuple[str, Assertion]) -> int:
        changed = [(at, case) for at, case in holders[cue[0]] if id(case) not in decided and _default(case) != cue[1]]
        mended = {at for at, case in changed if _truth(case) == cue[1]}
        return len(mended) - 2 * len({at for at, case in changed if _truth(case) != cue[1]})

    wrong = (case for cases in sentences for case in cases if _truth(case) != _default(case))
    candidates = sorted({(feature, _truth(case)) for case in wrong for feature in _features(case)})
    cues: list[tuple[str, Assertion]] = []
    while len(cues) < _MOST_CUES and (candidates := [cue for cue in candidates if gain(cue) >= _LEAST_GAIN]):
        cues.append(max(candidates, key=gain))
        decided.update(id(case) for _, case in holders[cues[-1][0]])
    return cues


def _default(case: Case) -> Assertion:
    return case.ruled or "affirmed"


def _truth(case: Case) -> Assertion:
    """Corpora leave many denials unmarked, so only a label can speak against the rules."""
    return case.label or _default(case)


def _places(case: Case) -> dict[str, Sequence[str]]:
    words, first, last = case[:3]
    return {
        "before": words[max(first.start - _NEAR, 0) : first.start],
        "between": words[max(first.stop, last.start - _LONGEST_GAP) : last.start],
        "after": words[last.stop : last.stop + _NEAR],
    }


def _plain_words(case: Case) -> list[str]:
    return [word for words in _places(case).values() for word in words if word[0].isalpha()]


def _features(case: Case) -> Iterator[str]:
    """Such as `negated between: no`. A cue corrects one verdict of the rules, and leaves their others alone."""
    for place, words in _places(case).items():
        yield from (f"{_default(case)} {place}: {word}" for word in words if word[0].isalpha())
