"""A document in, brat standoff out."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from math import comb

from ...schema import Document, fragments_of
from .lines import Line
from .notes import word, write_notes
from .roles import USUAL


def format_brat(document: Document) -> str:
    """The `.ann` file. Ids that came from one are kept."""
    text, entities, relations = document["text"], document.get("entities", []), document.get("relations", [])
    others = [Line.parse(0, line) for line in document.get("other_lines", [])]
    ids = _Ids(document, others)
    names = [ids.take("T", entity.get("id")) for entity in entities]

    lines = []
    for name, entity in zip(names, entities, strict=True):
        fragments = fragments_of(text, entity)
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        words = " ".join(part for start, end in fragments for part in text[start:end].splitlines())
        lines.append(f"{name}\t{word(entity['type'])} {offsets}\t{words}")
    for name, entity in zip(names, entities, strict=True):
        known = iter(entity.get("attribute_ids", []))
        for attribute in entity.get("attributes") or []:
            key, _, value = word(attribute).partition("=")
            lines.append(f"{ids.take('A', next(known, None))}\t{key} {name} {value}".rstrip())

    equivalences: dict[tuple[object, str], list[tuple[str, str]]] = defaultdict(list)
    relation_names = []
    for number, relation in enumerate(relations):
        label, subject, object_ = word(relation["label"]), names[relation["subject"]], names[relation["object"]]
        relation_names.append("*" if relation.get("symmetric") else ids.take("R", relation.get("id")))
        if relation.get("symmetric"):
            equivalences[relation.get("id", number), label].append((subject, object_))
        else:
            first, second = map(word, relation.get("roles", USUAL))
            lines.append(f"{relation_names[-1]}\t{label} {first}:{subject} {second}:{object_}")
    for (_, label), pairs in equivalences.items():
        members = list(dict.fromkeys(name for pair in pairs for name in pair))
        is_whole = len(pairs) == comb(len(members), 2)  # a line says that each member is equivalent to each other
        lines += [f"*\t{label} {' '.join(group)}" for group in ([members] if is_whole else pairs)]
    lines += [f"{ids.take(kind, None)}\t{note}" for kind, note in write_notes(document, names, relation_names, others)]
    return "".join(f"{line}\n" for line in (*lines, *_still_attached(others, ids.written)))


class _Ids:
    """Hands out each id once. A new one is none that the document mentions."""

    def __init__(self, document: Document, others: list[Line]) -> None:
        entities = document.get("entities", [])
        self.mentioned = {
            *(entity.get("id") for entity in entities),
            *(name for entity in entities for name in entity.get("attribute_ids", [])),
            *(relation.get("id") for relation in document.get("relations", [])),
            *(name for line in others for name in (line.id, *line.references)),
        }
        self.written: set[str] = set()
        self.numbers = {kind: count(1) for kind in "TARN#"}

    def take(self, kind: str, name: str | None) -> str:
        if not name or name in self.written or name[0].replace("M", "A") != kind or name != word(name):
            fresh: Iterator[str] = (f"{kind}{number}" for number in self.numbers[kind])
            name = next(one for one in fresh if one not in self.mentioned)
        self.written.add(name)
        return name


def _still_attached(lines: list[Line], written: set[str]) -> list[str]:
    """Without the notes on what is gone, as a relation is once a model has replaced it."""
    while True:
        defined = written | {line.id for line in lines}
        attached = [line for line in lines if defined.issuperset(line.references)]
        if len(attached) == len(lines):
            return [line.text for line in lines]
        lines = attached
