"""The words that deny or doubt, and those that shape a clause, in each language that can be checked.

A pattern is a regular expression over a sentence's words and marks, in lower case and with one space between them.
It matches whole words, and each of its lines is an alternative. `_` is a word of a name, and `~` is up to three words
of any kind. An accent is optional unless its letter is written as an escape.
"""

from enum import Enum, auto
from typing import NamedTuple

from .schema import Assertion


class Reach(Enum):
    NOTHING = auto()
    WORD = auto()
    PHRASE = auto()
    CLAUSE = auto()
    SENTENCE = auto()


class Cue(Enum):
    """What a pattern's words say of those before and after them."""

    LOOKALIKE = "affirmed", Reach.NOTHING, Reach.NOTHING
    DENIES_WORD = "negated", Reach.NOTHING, Reach.WORD
    DENIES_PHRASE = "negated", Reach.NOTHING, Reach.PHRASE
    DENIES = "negated", Reach.NOTHING, Reach.CLAUSE
    DENIES_WORD_BEFORE = "negated", Reach.WORD, Reach.NOTHING
    DENIES_BEFORE = "negated", Reach.CLAUSE, Reach.NOTHING
    DENIES_AROUND = "negated", Reach.CLAUSE, Reach.CLAUSE
    DOUBTS_PHRASE = "uncertain", Reach.NOTHING, Reach.PHRASE
    DOUBTS = "uncertain", Reach.NOTHING, Reach.CLAUSE
    DOUBTS_BEFORE = "uncertain", Reach.CLAUSE, Reach.NOTHING
    DOUBTS_AROUND = "uncertain", Reach.CLAUSE, Reach.CLAUSE
    ASKS = "uncertain", Reach.SENTENCE, Reach.NOTHING

    def __init__(self, assertion: Assertion, before: Reach, after: Reach) -> None:
        self.assertion, self.before, self.after = assertion, before, after


class Grammar(NamedTuple):
    """Where several `cues` match at one word, the first counts.

    Attributes:
        stop: starts another clause.
        verb: shows that a phrase is a clause.
        joiner: joins the items of a list, or two clauses.
        opener: is followed by two things or a whole clause, which a scope takes in.
        relative: starts a clause inside another, and ends just before a cue of that clause.
        aside: follows the comma that opens a remark.
        adjunct: ends a noun phrase.
        filler: may stand between a cue and the word that it governs.
        belonging: makes one noun phrase of two names. It must match the second name too.
        naming: joins a thing to its example or its other name.
    """

    cues: dict[Cue, str]
    stop: str
    verb: str = ""
    joiner: str = ""
    opener: str = ""
    relative: str = ""
    aside: str = ""
    adjunct: str = ""
    filler: str = ""
    belonging: str = ""
    naming: str = ""
