"""What a mention is known by, before anything ties it to another."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from modeling_klue_re.text_pronouns import PRONOUNS

from .names import folded

_PERSON = re.compile(r"(?i)per|pers|person[ae]?|peop|people|ps|human|인물|사람")
# These name somebody only in their own document.
_TITLED = re.compile(r"(mr|mrs|ms|miss|dra?|prof|sra?|srta|señora?|doctora?)\.? \S+|\w ?(모 ?)?씨|\w")


class Key(NamedTuple):
    """Of two keys, the greater says more.

    Attributes:
        rank: a name's length. Concepts and the alias table's names rank higher, and "Dr. Lee" and pronouns lower.
        name: folded, or a concept's id.
        type: empty for a concept and for a name in the alias table, which hold across types.
        place: for a name that may hold only in one document or at one mention, which one.
    """

    rank: int
    name: str
    type: str = ""
    place: str = ""


PRONOUN_RANK, TITLED_RANK, ALIAS_RANK, CONCEPT_RANK = -2, -1, 2**30, 2**31


def key_of(aliases: Mapping[str, str], words: str, entity_type: str) -> Key:
    name = folded(words)
    if name in aliases:
        return Key(ALIAS_RANK, folded(aliases[name]))
    is_titled = is_person(entity_type) and _TITLED.fullmatch(name)
    return Key(PRONOUN_RANK if words in PRONOUNS else TITLED_RANK if is_titled else len(name), name, entity_type)


@lru_cache
def is_person(entity_type: str) -> bool:
    return bool(_PERSON.fullmatch(entity_type))


def lone_words(person: Key) -> list[Key]:
    """The first and the last word of a full name."""
    words = person.name.split(" ")
    is_full = len(words) > 1 and person.rank > TITLED_RANK
    return [Key(len(word), word, person.type) for word in (words[0], words[-1])] if is_full else []
