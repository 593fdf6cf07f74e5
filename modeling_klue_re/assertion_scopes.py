"""Which words each cue of a sentence governs, and what that makes of a relation."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from .assertion_cues import Cue, Grammar, Reach
from .assertion_english import ENGLISH
from .assertion_korean import KOREAN
from .assertion_spanish import SPANISH
from .schema import Assertion, Span

GRAMMARS = {"en": ENGLISH, "es": SPANISH, "ko": KOREAN}

# Limits, in words. They also keep the work linear in a sentence's length.
_LONGEST_SCOPE, _LONGEST_ASIDE, _LONGEST_ITEM = 60, 15, 6
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese, taken letter by letter
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
_UNSEEN = re.compile(rf"[{_INVISIBLE}]|-\r?\n[ >]*")  # inside a word
_WORD = re.compile(
    rf"\d{{1,20}}(?:[.,]\d+)+|\w{{0,8}}[nN]['’][tT]\b|{_LETTER}(?:{_LETTER}|{_UNSEEN.pattern}){{0,40}}"
    rf"|[^\s>{_INVISIBLE}]"
)
_PLAIN_DENIALS = {
    "no",
    "not",
    "never",
    "nobody",
    "none",
    "neither",
    "sin",
    "nunca",
    "jamás",
    "nadie",
    "nada",
    "ni",
    "ningún",
    "ninguna",
    "ninguno",
}
_HEADLINE_WORD = re.compile("an?|and|as|at|but|by|for|from|in|into|of|on|or|over|s|the|to|with")
_OPTIONAL_ACCENTS = str.maketrans({marked: f"[{marked}{bare}]" for marked, bare in zip("áéíóú", "aeiou", strict=True)})


class Words:
    """A sentence's words and marks, cut also at the edges of its entities. `plain` is what patterns match."""

    def __init__(self, text: str, entities: Sequence[Span]) -> None:
        edges = sorted({0, len(text), *(edge for span in entities for edge in span)})
        found = [word for start, end in pairwise(edges) for word in _WORD.finditer(text, start, end)]
        self.starts, self.ends = [word.start() for word in found], [word.end() for word in found]
        written = [unicodedata.normalize("NFC", _UNSEEN.sub("", word[0])).replace("’", "'") for word in found]
        self.plain = _without_names(written, map(self.within, entities))

    def within(self, span: Span) -> range:
        return range(bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1]))


class _Found(NamedTuple):
    cue: Cue
    words: range


class Scopes:
    """The cues of one sentence. Entities are given as ranges of its words."""

    def __init__(self, words: Words, language: str) -> None:
        self._plain = words.plain
        self._line = " ".join(self._plain)
        self._offsets = [0, *accumulate(len(word) + 1 for word in self._plain)]
        self._language = language
        self._marked: dict[str, set[int]] = {}
        self._over: dict[int, list[_Found]] = defaultdict(list)  # the cues that govern each word
        self._beside: dict[int, list[_Found]] = defaultdict(list)  # and those that govern it directly
        kinds = list(GRAMMARS[language].cues)
        matches = _cue_pattern(language).finditer(self._line)
        cues = [_Found(kinds[(match.lastindex or 0) - 1], self._matched(match)) for match in matches]
        cues = [found for found in cues if found.cue is not Cue.LOOKALIKE]
        self._asides = dict(self._find_asides()) if cues else {}
        self._asides_back = {last: first for first, last in self._asides.items()}
        for found in cues:
            self._spread(found)

    def of_entity(self, words: range) -> Assertion:
        return _outermost(self._over.get(words.start, []), words.start)

    def of_relation(self, first: range, last: range) -> Assertion:
        """A cue counts if it governs the later end, or governs the earlier one from before or beside it."""
        if not (self._over or self._beside):
            return "affirmed"
        if self._is_taken_for_granted(first, last):
            return "affirmed"
        cues = [*self._over.get(last.start, [])]
        if last.start - first.stop < _LONGEST_SCOPE and first.stop not in self._asides:
            cues += (found for found in self._over.get(first.start, []) if found.words.start < first.start)
            cues += self._beside.get(first.stop - 1, [])
        if last.start - first.stop in (1, 2) and self._is("joiner", first.stop):  # "A and B are not related"
            verbs = (found for at in range(last.stop + 1, last.stop + 4) for found in self._beside.get(at, []))
            cues += (found for found in verbs if found.cue.after is Reach.CLAUSE)
        # An end may be a cue, as "denies" is in "denies pain". One that opens with a cue inside a sentence is a name,
        # or carries the denial in its own words, as in "asthma is [not contagious]".
        names = [end[:-1] for end in (first, last) if end.start]
        return _outermost([one for one in cues if not any(one.words[-1] in name for name in names)], last.start)

    def _is_taken_for_granted(self, first: range, last: range) -> bool:
        """Denying something of "Acme's founder Ann" or of "drugs such as aspirin" leaves that much standing."""
        if last.start - first.stop > _LONGEST_ITEM or not (first and last) or first.start in self._beside:
            return False
        gap = [at for at in range(first.stop, last.start) if self._plain[at] != ","]
        if (words := [at for at in gap if not self._is("filler", at)]) and all(self._is("naming", at) for at in words):
            return True
        return self._plain[first.start] == "_" and all(self._is("belonging", at) for at in [*gap, last.start])

    def _spread(self, found: _Found) -> None:
        before, after = list(self._before(found)), list(self._after(found))
        for at in before + after:
            self._over[at].append(found)
        for side in (after, [] if self._is("stop", found.words[-1]) else before):
            if (nearest := next((at for at in side if not self._is("filler", at)), None)) is not None:
                self._beside[nearest].append(found)

    def _after(self, found: _Found) -> Iterator[int]:
        reach, start = found.cue.after, found.words.stop
        if reach is Reach.NOTHING:
            return
        is_inner = reach is Reach.PHRASE or self._is("relative", found.words.start - 1)
        is_open = self._is("opener", start - 1)  # until a verb comes, commas and joiners end nothing
        at, end = start, min(start + (1 if reach is Reach.WORD else _LONGEST_SCOPE), len(self._plain))
        is_empty = True  # a scope does not end before it holds anything, as in "is not due to"
        while at < end:
            word = self._plain[at]
            if at in self._asides:
                at = self._asides[at] + 1
                continue
            if (self._is("stop", at) and not (is_empty and word.isalpha())) or word == ")" or at in self._asides_back:
                return
            if at > start or (word == "," and found.cue.assertion == "negated"):
                if (word in ",:" or self._is("joiner", at)) and not is_open and not self._continues_a_list(at):
                    return
                is_own_verb = self._is("filler", at - 1) or self._plain[at - 1] == "to"
                if is_inner and self._is("verb", at) and not is_own_verb:
                    return
                if reach is Reach.PHRASE and self._is("adjunct", at):
                    return
            is_open = self._is("opener", at) or (is_open and not self._is("verb", at) and not self._is("joiner", at))
            is_empty = is_empty and (self._is("filler", at) or self._is("stop", at))
            yield at
            at += 1

    def _before(self, found: _Found) -> Iterator[int]:
        reach, start = found.cue.before, found.words.start - 1
        at = -1 if reach is Reach.NOTHING else start
        while at > max(start - (1 if reach is Reach.WORD else _LONGEST_SCOPE), -1):
            if at in self._asides_back:
                at = self._asides_back[at] - 1
                continue
            if self._is("stop", at) or self._plain[at] == "(" or at in self._asides:
                return
            if reach is Reach.CLAUSE and at < start and self._plain[at] == "," and GRAMMARS[self._language].verb:
                return
            yield at
            at -= 1

    def _continues_a_list(self, separator: int) -> bool:
        """Items are short and have no verb, and those after commas lead up to a joiner."""
        length, is_last = 0, False
        for at in range(separator, min(separator + _LONGEST_SCOPE, len(self._plain))):
            if self._is("joiner", at) or self._plain[at] in ",:":
                if length and (is_last or self._is("joiner", at)):
                    return True
                length, is_last = 0, self._is("joiner", at)
            elif self._is("stop", at) or self._plain[at] in ".()":
                break
            elif self._is("verb", at):
                return self._plain[separator] in ("or", "o", "u")  # "does not cause or worsen"
            elif (length := length + 1) > _LONGEST_ITEM:
                return is_last
        return is_last or self._plain[separator] == ":"

    def _find_asides(self) -> Iterator[tuple[int, int]]:
        """The two marks around each remark, which a scope from outside passes over."""
        for at, word in enumerate(self._plain):
            if word == "(" or (word == "," and self._is("aside", at + 1)):
                following, closing = self._plain[at + 1 : at + _LONGEST_ASIDE], ")" if word == "(" else ","
                if closing in following:
                    yield at, at + 1 + following.index(closing)

    def _is(self, role: str, at: int) -> bool:
        if role not in self._marked:
            matches = role_pattern(self._language, role).finditer(self._line)
            self._marked[role] = {at for match in matches for at in self._matched(match)}
        return at in self._marked[role]

    def _matched(self, match: re.Match[str]) -> range:
        return range(bisect_left(self._offsets, match.start()), bisect_left(self._offsets, match.end()))


def _outermost(cues: Sequence[_Found], at: int) -> Assertion:
    """A cue that follows a statement judges all of it, and of the others the earliest does."""
    if not cues:
        return "affirmed"
    return max(cues, key=lambda one: one.words.start if one.words.start > at else -one.words.start).cue.assertion


def _without_names(written: Sequence[str], entities: Iterable[range]) -> list[str]:
    """The words in lower case, with `_` for those that can be no cue, as in "Never Say Never" or "tea without milk"."""
    plain = [word.lower() for word in written]
    if not any(word.islower() and not _HEADLINE_WORD.fullmatch(word) for word in written):
        written = plain[:]  # in a headline, capitals tell nothing
    for at in range(1, len(written)):
        beside = written[at - 1 : at + 2 : 2]
        if written[at].istitle() and written[at - 1] not in ".:;-¿¡" and any(map(str.istitle, beside)):
            plain[at] = "_"
    for entity in filter(None, entities):
        # A common word at an entity's start may still be a cue, as in "No vaccine", and so may a stray one at its end.
        opens_the_sentence = entity.start == 0 and all(written[at].islower() for at in entity[1:])
        is_common = written[entity.start].islower() or (opens_the_sentence and plain[0] in _PLAIN_DENIALS)
        for at in entity[is_common : len(entity) - (written[entity[-1]] in _PLAIN_DENIALS)]:
            plain[at] = "_"
    return plain


@cache
def _cue_pattern(language: str) -> re.Pattern[str]:
    return _whole_words("|".join(f"({_expanded(pattern)})" for pattern in GRAMMARS[language].cues.values()))


@cache
def role_pattern(language: str, role: str) -> re.Pattern[str]:
    grammar: Grammar = GRAMMARS[language]
    return _whole_words(_expanded(getattr(grammar, role)) or "(?!)")


def _expanded(pattern: str) -> str:
    alternatives = "|".join(line.strip() for line in pattern.strip().splitlines())
    uncaptured = re.sub(r"(?<!\\)\((?!\?)", "(?:", alternatives)
    return uncaptured.replace("~", r"(?:\w+ ){0,3}").translate(_OPTIONAL_ACCENTS)


def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")
