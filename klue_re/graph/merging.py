"""Decides which mentions are the same thing.

A mention has a name, and its document may tie it to a fuller name or to a concept. A name that is always tied to the
same thing means that thing everywhere. One that is tied to two things joins neither, so it never joins them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter

from data_scripts.schema import Row

from .abbreviations import Definition, abbreviated, definitions
from .keys import ALIAS_RANK, CONCEPT_RANK, PRONOUN_RANK, TITLED_RANK, Key, is_person, key_of, lone_words
from .names import folded, is_caseless, spelling
from .schema import Node

type Ties = dict[Key, set[Key]]
type Pairs = Iterable[tuple[int, int]]


class Merger:
    """Takes all documents through `add`, and then gives the `nodes`."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._numbers: dict[Key, int] = {}
        # By the key's number, the spelling and the type.
        self._mentions: dict[tuple[int, str, str], int] = defaultdict(int)
        self._ties: Ties = defaultdict(set)
        self._links: dict[Key, list[Key]] = defaultdict(list)  # where links led each mention of a name
        self._bearers: Ties = defaultdict(set)  # people whose names have a word, and names linked to it
        self._key = lru_cache(2**19)(partial(key_of, aliases))

    def add(self, document: Row, place: str, links: Collection[tuple[int, int]], different: Pairs) -> list[int]:
        """A number for each entity. The document says that `links` are pairs of the same, and `different` are not."""
        entities = document["entities"]
        spellings = [spelling(_part(entity) if "part" in entity else entity["text"]) for entity in entities]
        named = [self._key(words, entity["type"]) for words, entity in zip(spellings, entities, strict=True)]
        keys, own = list(named), _own_concepts(document)
        for at, entity in enumerate(entities):
            if concept := entity.get("concept"):
                keys[at] = Key(CONCEPT_RANK, concept, place=place if concept in own else "")
            elif named[at].rank == PRONOUN_RANK:
                keys[at] = named[at]._replace(place=f"{place} {entity['spans']}")
        if defined := list(definitions(document["text"], entities)):
            different = list(different)
            apart = {frozenset(folded(spellings[at]) for at in ends) for ends in different}
            defined = [one for one in defined if {folded(one.short), folded(one.long)} not in apart]
        _follow_links(keys, list(self._expand(keys, entities, defined)))
        for one in defined:  # a definition holds elsewhere, even if no entity here is the abbreviation
            if one.entity is not None and (short := self._key(one.short, entities[one.entity]["type"])).type:
                named.append(short)
                keys.append(keys[one.entity])
        keys = self._tied(named, keys, different)
        if links:
            self._link(keys, links, spellings, place)

        numbers = []
        for entity, words, key in zip(entities, spellings, keys, strict=False):
            if not key.place and is_person(key.type) and (" " not in key.name or key.rank == TITLED_RANK):
                key = key._replace(place=place)
            numbers.append(number := self._numbers.setdefault(key, len(self._numbers)))
            self._mentions[number, words, entity["type"]] += 1
        return numbers

    def nodes(self, different: Pairs) -> tuple[list[int], Iterator[Node]]:
        """For each number that `add` gave, its node's position among the nodes. `different` are pairs of those."""
        for name in self._synonyms():
            self._ties[name].update(self._links[name])
        keys, positions = list(map(self._widened, self._numbers)), dict[Key, int]()
        meant = _meanings(self._ties, keys, different)
        homes = [positions.setdefault(meant.get(key, key), len(positions)) for key in keys]
        mentions = sorted(
            ((homes[number], -count, words, kind) for (number, words, kind), count in self._mentions.items()),
            key=itemgetter(0, 1),
        )
        groups = (list(group) for _, group in groupby(mentions, itemgetter(0)))
        return homes, map(self._node, list(positions), groups)

    def _expand(self, keys: list[Key], entities: Sequence[Row], defined: list[Definition]) -> Iterator[tuple[int, int]]:
        """Links each abbreviation to the mention of its long form. Where there is none, it takes that form's key."""
        for at, one in abbreviated(entities, defined):
            if keys[at].rank == ALIAS_RANK and keys[at].name != folded(one.short):
                continue  # the user says that it means something else
            if one.entity is None:
                keys[at] = max(keys[at], self._key(one.long, entities[at]["type"]))
            else:
                yield at, one.entity

    def _tied(self, named: Sequence[Key], keys: list[Key], different: Pairs) -> list[Key]:
        """The keys once a document's ties hold for all its mentions. Those that may hold elsewhere are kept."""
        groups = _own_groups(named, keys)
        ties: Ties = defaultdict(set)
        for name, key in zip(named, keys, strict=True):
            if name != key and name.rank != PRONOUN_RANK:
                ties[name].add(key)
                if key not in groups:
                    self._ties[name].add(key)
        present = set(keys)
        for name, key in zip(named, keys, strict=True):
            for word in lone_words(name) if is_person(name.type) else ():
                if word in present:
                    ties[word].add(key)
                if len(bearers := self._bearers[word]) < 2:
                    bearers.add(groups.get(key, key))
        if not (ties or groups):
            return keys
        meant = _meanings(ties, keys, different)
        return [groups.get(final := meant.get(key, key), final) for key in keys]

    def _link(self, keys: list[Key], links: Collection[tuple[int, int]], spellings: Sequence[str], place: str) -> None:
        """Follows a document's links. Two things that are each called an "illness" do not meet in that word."""
        linked = (at for ends in links for at in ends)
        common = {at for at in linked if spellings[at].islower() and keys[at].rank < ALIAS_RANK}
        for at in common:
            if " " not in keys[at].name:
                keys[at] = keys[at]._replace(place=f"{place} {at}")
        for name, key in _follow_links(keys, links, common):
            self._links[name].append(key)
            if key.place and name.rank != PRONOUN_RANK:
                self._bearers[key._replace(place="")].add(name._replace(place=""))

    def _synonyms(self) -> Iterator[Key]:
        """The names whose links hold for their other mentions too. No link makes all "cancer" a lymphoma."""
        names = [key._replace(place="") for key in self._numbers] if self._links else []
        unlinked, common = Counter[Key](), set()
        for (number, words, kind), count in self._mentions.items() if names else ():
            unlinked[names[number]] += count
            if words == words.lower() and not is_caseless(words):
                common.add((folded(words), kind))
        for name, ends in self._links.items():
            is_rarely_linked = is_caseless(name.name) and unlinked[name] > 2 * len(ends)  # no capital marks a name
            if not is_rarely_linked and common.isdisjoint((key.name, key.type) for key in (name, *ends)):
                yield name

    def _widened(self, key: Key) -> Key:
        """A lone word holds everywhere, unless two things bear it."""
        if key.place and TITLED_RANK < key.rank < CONCEPT_RANK:
            everywhere = key._replace(place="")
            return everywhere if len(self._bearers.get(everywhere, ())) < 2 else key
        return key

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
        if key.rank == CONCEPT_RANK:
            node["concept"] = key.name
        return node


def _part(entity: Row) -> str:
    """Of a composite such as "renal or hepatic toxicity", the words for this entity's concept."""
    part = entity["part"]
    return part if entity.get("concept") and isinstance(part, str) and part.strip() else entity["text"]


def _own_concepts(document: Row) -> set[str]:
    """Those such as `id#3`, which only group its mentions. If its id has changed, `id#0` tells what that was."""
    concepts = {entity["concept"] for entity in document["entities"] if entity.get("concept")}
    ids = {document["id"], *(concept.removesuffix("#0") for concept in concepts if concept.endswith("#0"))}
    return {concept for concept in concepts if "#" in concept and concept.rpartition("#")[0] in ids}


def _own_groups(named: Sequence[Key], keys: Sequence[Key]) -> dict[Key, Key]:
    """Outside its document, a group of mentions goes by its fullest name."""
    names: dict[Key, Key] = {}
    for name, key in zip(named, keys, strict=True):
        if key.rank == CONCEPT_RANK and key.place:
            names[key] = max(names.get(key, name), name)
    uses = Counter(names.values()) if names else {}
    return {key: name if uses[name] == 1 and name.rank > TITLED_RANK else key for key, name in names.items()}


def _follow_links(keys: list[Key], links: Pairs, common: Collection[int] = ()) -> list[tuple[Key, Key]]:
    """Linked mentions take the greatest of their keys. Returns the changes, each as the old key and the new.

    The `common` mentions yield to any name. No link joins two concepts, or two names of the user's.
    """
    leaders: dict[int, int] = {}

    def leader(at: int) -> int:
        while at in leaders:
            leaders[at] = at = leaders.get(leaders[at], leaders[at])
        return at

    def weight(at: int) -> tuple[bool, Key]:
        return at not in common and keys[at].rank != PRONOUN_RANK, keys[at]

    for ends in links:
        lesser, greater = sorted(map(leader, ends), key=weight)
        if lesser != greater and not ALIAS_RANK <= keys[lesser].rank == keys[greater].rank:
            leaders[lesser] = greater
    changes = {at: (keys[at], keys[leader(at)]) for at in leaders}
    for at, (_, key) in changes.items():
        keys[at] = key
    return [(old, new) for old, new in changes.values() if old != new]


def _meanings(ties: Ties, keys: Sequence[Key], different: Pairs) -> dict[Key, Key]:
    """For each name whose ties all lead to one thing, that thing, unless it would join two `different` `keys`."""
    meant: dict[Key, Key] = {}
    for name in sorted(ties, reverse=True):
        if len(ends := {meant.get(key, key) for key in ties[name]}) == 1:
            meant[name] = ends.pop()
    pairs = ((keys[one], keys[other]) for one, other in different) if meant else ()
    for name in {key for a, b in pairs if a != b and meant.get(a, a) == meant.get(b, b) for key in (a, b)}:
        meant.pop(name, None)
    return meant
