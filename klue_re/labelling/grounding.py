"""Checks a language model's answer against the text and the schema. It quotes, since it cannot count offsets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from data_scripts.ontology import Ontology, RelationType
from data_scripts.schema import UNTYPED, Row, make_entity
from modeling_klue_re.pair_input import fits
from modeling_klue_re.schema import Span
from modeling_klue_re.text_cuts import find_words
from modeling_klue_re.text_reading import read

from .prompt import Claim, Named, entity_types


class Grounding:
    """For one piece of a text. Offsets count in the whole text, and `dropped` counts what fails, by its cause."""

    def __init__(self, text: str, piece: Span, schema: Ontology, dropped: Counter[str]) -> None:
        self.text, self.offset, self.schema, self.dropped = text, piece[0], schema, dropped
        self.reading = read(text[slice(*piece)])
        self.starts, self.ends = map(set, zip(*find_words(self.reading.text), strict=True))

    def entities(self, named: Sequence[Named]) -> list[Row]:
        """Every mention of each. One inside a longer entity counts only if the name stands nowhere else."""
        types: dict[Span, str] = {}
        for one in sorted(named, key=lambda one: -len(one.text)):
            if one.type not in entity_types(self.schema):
                self.dropped["entities of a type that the schema lacks"] += 1
            elif not (spans := self.places(one.text)):
                self.dropped["entities that are not in the text"] += 1
            elif types.keys().isdisjoint(spans):
                free = [(start, end) for start, end in spans if not any(a < end and start < b for a, b in types)]
                types |= dict.fromkeys(free or spans[:1], one.type)
        return [dict(make_entity(self.text, types[span], [span])) for span in sorted(types)]

    def relations(self, claims: Sequence[Claim], entities: Mapping[int, Row]) -> Iterator[Row]:
        """Each joins the nearest two mentions, within its evidence if the text has that."""
        seen = set()
        for claim in claims:
            ends = (_mentions(name, entities) for name in (claim.subject, claim.object))
            pairs = [(subject, object_) for subject, object_ in product(*ends) if subject != object_]
            if not (kind := self.schema.relations.get(claim.label)):
                self.dropped["relations that the schema lacks"] += 1
            elif not pairs:
                self.dropped["relations that do not join two entities of the text"] += 1
            elif not (pairs := [pair for pair in pairs if _allows(kind, *(entities[end] for end in pair))]):
                self.dropped["relations between types that the schema does not allow"] += 1
            else:
                quoted = self.places(claim.evidence)
                _, subject, object_ = min((_remoteness(entities, pair, quoted), *pair) for pair in pairs)
                if (subject, object_, claim.label) not in seen:
                    seen.add((subject, object_, claim.label))
                    yield {"subject": subject, "object": object_, "label": claim.label, "assertion": claim.assertion}

    def places(self, quotation: str) -> list[Span]:
        """Where it stands as whole words. Spacing may differ, and so may the case if nothing else fits."""
        forms = (unicodedata.normalize(form, read(quotation).text).split() for form in ("NFC", "NFD"))
        pattern = "|".join(r"\s*".join(map(re.escape, words)) for words in forms)
        for flags in re.NOFLAG, re.IGNORECASE:
            found = (match.span() for match in re.finditer(pattern, self.reading.text, flags))
            spans = [self.reading.as_given((a, b)) for a, b in found if a < b and a in self.starts and b in self.ends]
            if spans:
                return [(self.offset + start, self.offset + end) for start, end in spans]
        return []


def _mentions(name: str, entities: Mapping[int, Row]) -> list[int]:
    def folded(words: str) -> str:
        return "".join(unicodedata.normalize("NFC", read(words).text).casefold().split())

    return [number for number, entity in entities.items() if folded(entity["text"]) == folded(name)]


def _allows(kind: RelationType, subject: Row, object_: Row) -> bool:
    """An entity without a type may have any."""
    ends = (subject["type"], kind.subject), (object_["type"], kind.object)
    return all(given == UNTYPED or fits(given, allowed) for given, allowed in ends)


def _remoteness(entities: Mapping[int, Row], pair: tuple[int, int], quoted: Sequence[Span]) -> tuple[bool, int]:
    first, *_, last = sorted(edge for end in pair for span in entities[end]["spans"] for edge in span)
    return not any(start <= first and last <= end for start, end in quoted), last - first
