"""Decides which mentions are the same thing.

A mention has a name, and its document may tie it to a fuller name or to a concept. A name that is always tied to the
same thing means that thing everywhere. One that is tied to two things joins neither, so it never joins them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from data_scripts.schema import Row

from .abbreviations import Definition, abbreviated, definitions
from .names import folded, spelling
from .schema import Node

_PERSON = re.compile(r"(?i)per|pers|person[ae]?|peop|people|ps|human|인물|사람")
# These name somebody only in their own document.
_TITLED = re.compile(r"(mr|mrs|ms|miss|dra?|prof|sra?|srta|señora?|doctora?)\.? \S+|\w ?(모 ?)?씨|\w")
_PRONOUNS = """
    he him his she her it its they them their we our you this that these those who which
    él ella ellos ellas lo le les su sus este esta esto estos estas ese esa eso 그 그녀 그들 이 이것 그것
"""
_PRONOUN = frozenset(form for word in _PRONOUNS.split() for form in (word, word.capitalize()))


class Key(NamedTuple):
    """What a mention is known by. Of two keys, the greater says more.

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


_PRONOUN_RANK, _TITLED_RANK, _ALIAS_RANK, _CONCEPT_RANK = -2, -1, 2**30, 2**31

type Ties = dict[Key, set[Key]]


class Merger:
    """Takes all documents through `add`, and then gives the `nodes`."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._numbers: dict[Key, int] = {}
        self._mentions = Counter[tuple[int, str, str]]()  # by the key's number, the spelling and the type
        self._ties: Ties = defaultdict(set)
        self._bearers: Ties = defaultdict(set)  # up to two people whose names have each word
        self._key = lru_cache(2**17)(self._key_of)

    def add(self, document: Row, place: str, links: Iterable[tuple[int, int]]) -> list[int]:
        """A number for each entity. `links` are the pairs of entities that the document says are the same."""
        entities = document["entities"]
        spellings = [spelling(entity["text"]) for entity in entities]
        named = [self._key(words, entity["type"]) for words, entity in zip(spellings, entities, strict=True)]
        keys = list(named)
        for at, entity in enumerate(entities):
            if concept := entity.get("concept"):
                keys[at] = Key(_CONCEPT_RANK, concept)
            elif named[at].rank == _PRONOUN_RANK:
                keys[at] = named[at]._replace(place=f"{place} {entity['spans']}")
        defined = list(definitions(document["text"], entities))
        _follow_links(keys, [*links, *self._expand(keys, entities, defined)])
        for one in defined:  # a definition holds elsewhere, even if no entity here is the abbreviation
            if one.entity is not None and (short := self._key(one.short, entities[one.entity]["type"])).type:
                named.append(short)
                keys.append(keys[one.entity])

        numbers = []
        for entity, words, key in zip(entities, spellings, self._tied(named, keys, document["id"]), strict=False):
            if not key.place and _is_person(key.type) and (" " not in key.name or key.rank == _TITLED_RANK):
                key = key._replace(place=place)
            numbers.append(number := self._numbers.setdefault(key, len(self._numbers)))
            self._mentions[number, words, entity["type"]] += 1
        return numbers

    def nodes(self) -> tuple[list[int], Iterator[Node]]:
        """For each number that `add` gave, its node's position among the nodes."""
        meant, positions = _meanings(self._ties), dict[Key, int]()
        homes = [positions.setdefault(self._final(key, meant), len(positions)) for key in self._numbers]
        mentions = sorted(
            ((homes[number], -count, words, kind) for (number, words, kind), count in self._mentions.items()),
            key=itemgetter(0, 1),
        )
        groups = (list(group) for _, group in groupby(mentions, itemgetter(0)))
        return homes, map(self._node, list(positions), groups)

    def _key_of(self, words: str, entity_type: str) -> Key:
        name = folded(words)
        if name in self._aliases:
            return Key(_ALIAS_RANK, folded(self._aliases[name]))
        is_titled = _is_person(entity_type) and _TITLED.fullmatch(name)
        return Key(_PRONOUN_RANK if words in _PRONOUN else _TITLED_RANK if is_titled else len(name), name, entity_type)

    def _expand(self, keys: list[Key], entities: Sequence[Row], defined: list[Definition]) -> Iterator[tuple[int, int]]:
        """Links each abbreviation to the mention of its long form. Where there is none, it takes that form's key."""
        for at, one in abbreviated(entities, defined):
            if keys[at].rank == _ALIAS_RANK and keys[at].name != folded(one.short):
                continue  # the user says that it means something else
            if one.entity is None:
                keys[at] = max(keys[at], self._key(one.long, entities[at]["type"]))
            else:
                yield at, one.entity

    def _tied(self, named: Sequence[Key], keys: Sequence[Key], document_id: str) -> list[Key]:
        """The keys once a document's ties hold for all its mentions. Those that may hold elsewhere are kept."""
        groups = _own_groups(named, keys, document_id)
        ties: Ties = defaultdict(set)
        for name, key in zip(named, keys, strict=True):
            if name != key and name.rank != _PRONOUN_RANK:
                ties[name].add(key)
                if key not in groups:
                    self._ties[name].add(key)
        for word, bearer in _bearers(named, keys):
            ties[word].add(bearer)
            if len(self._bearers[word]) < 2:
                self._bearers[word].add(groups.get(bearer, bearer))
        meant = _meanings(ties)
        return [groups.get(final := meant.get(key, key), final) for key in keys]

    def _final(self, key: Key, meant: Mapping[Key, Key]) -> Key:
        if key.place and key.rank > _TITLED_RANK:
            everywhere = key._replace(place="")
            key = everywhere if len(self._bearers.get(everywhere, ())) < 2 else key
        return meant.get(key, key)

    def _node(self, key: Key, mentions: Sequence[tuple[int, int, str, str]]) -> Node:
        """It goes by the user's name for it, or else by the commonest spelling of its fullest name or its concept."""
        names, types = dict[str, int](), dict[str, int]()
        for _, count, words, kind in mentions:
            names[words], types[kind] = names.get(words, 0) - count, types.get(kind, 0) - count
        spellings = sorted(names, key=names.__getitem__, reverse=True)
        name = next((words for words in spellings if folded(words) == key.name), spellings[0])
        if self._aliases:
            name = next(filter(None, (self._aliases.get(folded(words)) for words in spellings)), name)
        node = Node(name=name, type=max(types, key=types.__getitem__), names=spellings, mentions=sum(names.values()))
        if key.rank == _CONCEPT_RANK:
            node["concept"] = key.name
        return node


@lru_cache
def _is_person(entity_type: str) -> bool:
    return bool(_PERSON.fullmatch(entity_type))


def _own_groups(named: Sequence[Key], keys: Sequence[Key], document_id: str) -> dict[Key, Key]:
    """A concept such as `id#3` only groups one document's mentions. Elsewhere, the group goes by its fullest name."""
    names: dict[Key, Key] = {}
    for name, key in zip(named, keys, strict=True):
        if key.rank == _CONCEPT_RANK and key.name.rpartition("#")[0] == document_id:
            names[key] = max(names.get(key, name), name)
    uses = Counter(names.values()) if names else {}
    return {key: name if uses[name] == 1 and name.rank > _TITLED_RANK else key for key, name in names.items()}


def _bearers(named: Sequence[Key], keys: Sequence[Key]) -> Iterator[tuple[Key, Key]]:
    """The first and the last word of each person's full name, with that person."""
    for name, key in zip(named, keys, strict=True):
        if _is_person(name.type) and name.rank > _TITLED_RANK and " " in name.name:
            words = name.name.split(" ")
            for word in words[0], words[-1]:
                yield Key(len(word), word, name.type), key


def _follow_links(keys: list[Key], links: Iterable[tuple[int, int]]) -> None:
    """Linked mentions take the greatest of their keys. No link joins two concepts, or two names of the user's."""
    leaders: dict[int, int] = {}

    def leader(at: int) -> int:
        while at in leaders:
            leaders[at] = at = leaders.get(leaders[at], leaders[at])
        return at

    for ends in links:
        lesser, greater = sorted(map(leader, ends), key=keys.__getitem__)
        if lesser != greater and not _ALIAS_RANK <= keys[lesser].rank == keys[greater].rank:
            leaders[lesser] = greater
    for at in leaders:
        keys[at] = keys[leader(at)]


def _meanings(ties: Ties) -> dict[Key, Key]:
    """For each name whose ties all lead to one thing, that thing."""
    meant: dict[Key, Key] = {}
    for name in sorted(ties, reverse=True):
        if len(ends := {meant.get(key, key) for key in ties[name]}) == 1:
            meant[name] = ends.pop()
    return meant
