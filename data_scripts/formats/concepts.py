"""Facts that a corpus states between concepts, as relations between mentions."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product

from ..schema import Row
from .losses import Part
from .tokens import sentence_starts

NO_MENTION = "facts left out, since they do not join two things that the text mentions"


class Concepts:
    """The numbers of a document's entities, by concept. One without a concept stands alone, under its number.

    With `by_name`, it stands under the number of the first such entity that has its words and type.
    """

    def __init__(self, document: Row, *, by_name: bool = False) -> None:
        self.document, self.entities = document, document["entities"]
        firsts: dict[object, int] = {}
        self.keys = [
            one.get("concept") or firsts.setdefault((one["text"], one["type"]) if by_name else number, number)
            for number, one in enumerate(self.entities)
        ]
        self.mentions: dict[str | int, list[int]] = defaultdict(list)
        for number, key in enumerate(self.keys):
            self.mentions[key].append(number)
        self.nearest = cache(self._nearest)

    def _nearest(self, subject: str | int, object_: str | int) -> Row:
        """The mentions that are likeliest to express a fact: the fewest sentences apart, then the fewest letters."""

        def distance(pair: tuple[int, int]) -> tuple[int, ...]:
            one, other = (self.entities[number]["spans"][0][0] for number in pair)
            sentences = abs(bisect(self._starts, one) - bisect(self._starts, other))
            return pair[0] == pair[1], sentences, abs(one - other), one, other

        pair = min(product(self.mentions[subject], self.mentions[object_]), key=distance)
        return {"subject": pair[0], "object": pair[1]}

    def of(self, relation: Row) -> tuple[str | int, str | int]:
        return self.keys[relation["subject"]], self.keys[relation["object"]]

    def moved(self) -> Iterator[Part]:
        """One for each relation that would come back between other mentions."""
        for relation in self.document["relations"]:
            if not self.nearest(*self.of(relation)).items() <= relation.items():
                yield Part.MENTIONS

    @cached_property
    def _starts(self) -> list[int]:
        return sentence_starts(self.document)


def local_concept(document_id: object, number: int) -> str:
    """For mentions that a corpus groups without naming them. No other document's group has it."""
    return f"{document_id}#{number}"


def may_be_composite(entity_type: str) -> bool:
    """The id of a variant, such as p|SUB|V|600|E, has bars of its own."""
    return not re.search("Variant|Mutation", entity_type)


def split_concepts(ids: str, entity_type: str) -> list[str | None]:
    """PubMed's corpora join those of a composite mention, as in "ovarian and breast cancer"."""
    parts = re.split("[|,;]", ids) if may_be_composite(entity_type) else [ids]
    return [None if part.strip() in ("", "-", "-1") else part.strip() for part in parts]
