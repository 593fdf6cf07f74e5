"""What brat has no field for goes into its notes, which its editor and other programs accept.

#1  Assertion R1     negated
#2  Assertion T1     affirmed same-as T2        an equivalence line has no id
#3  Document T1      {"given_entities": true}   a note must be on something
N1  Reference T1 UMLS:C0004096
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from modeling_klue_re.schema import ASSERTIONS

from ...rows.cells import clean
from ...rows.marks import marked_assertion
from ...schema import Document, travelling_columns
from .lines import Line

_ASSERTION = re.compile(rf"(?i)Assertion\s+(\S+)\s+({'|'.join(ASSERTIONS)})(?:\s+(\S+)\s+(\S+))?")
_DOCUMENT = re.compile(r"Document\s+\S*\s+(\{.*\})")
_NO_SOURCE = "concept:"


def word(name: str) -> str:
    """In brat, space ends a name."""
    return "_".join(name.split())


def read_notes(document: Any, lines: Iterable[Line]) -> list[str]:
    """Puts what they say into the document, and returns the lines that writing it would not bring back."""
    entities = {entity["id"]: entity for entity in document["entities"]}
    names = list(entities)
    relations: dict[tuple[Any, ...], Any] = {}
    for one in document["relations"]:
        key = (names[one["subject"]], one["label"], names[one["object"]]) if one.get("symmetric") else None
        relations[key or (one["id"], None, None)] = one
    kept = []
    for line in lines:
        if line.kind == "#" and (note := _ASSERTION.fullmatch(line.fields[0])):
            if relation := relations.get(note.group(1, 3, 4)):
                relation["assertion"] = note[2].lower()
                continue
        elif line.kind == "#" and (note := _DOCUMENT.fullmatch(line.fields[0])):
            with suppress(ValueError):
                document |= travelling_columns(json.loads(note[1]))
                continue
        elif line.kind == "A" and (relation := relations.get((line.fields[1], None, None))):
            name, value = line.fields[0], line.fields[2].lower() or "true"
            is_named = name.lower() == "assertion" and value in ASSERTIONS
            if assertion := (value if is_named else marked_assertion({name: value})):
                relation.setdefault("assertion", assertion)
        elif line.kind == "N" and (entity := entities.get(line.fields[0].split()[1])):
            entity.setdefault("concept", _concept(line))
        kept.append(line.text)
    return kept


def write_notes(
    document: Document, names: Sequence[str], relation_names: Sequence[str], others: Sequence[Line]
) -> Iterator[tuple[str, str]]:
    """Each line's kind, and its text after the id. `names` are the ids of the entities."""
    present = {(line.fields[0].split()[1], _concept(line)) for line in others if line.kind == "N"}
    for name, entity in zip(names, document.get("entities", []), strict=True):
        if (concept := entity.get("concept")) and (name, concept) not in present:
            is_plain = re.fullmatch(r"[^\s:]+:\S+", concept) and not concept.startswith(_NO_SOURCE)
            reference = concept if is_plain else _NO_SOURCE + quote(concept)
            yield "N", f"Reference {name} {reference}\t{' '.join(concept.split())}"
    for name, relation in zip(relation_names, document.get("relations", []), strict=True):
        if assertion := relation.get("assertion"):
            subject, object_ = names[relation["subject"]], names[relation["object"]]
            on_equivalence = f"{subject}\t{assertion} {word(relation['label'])} {object_}"
            yield "#", f"Assertion {on_equivalence}" if name == "*" else f"Assertion {name}\t{assertion}"
    if fields := travelling_columns(document):
        yield "#", f"Document {names[0] if names else 'text'}\t{json.dumps(fields)}"


def _concept(line: Line) -> str:
    reference = line.fields[0].split()[2]
    return clean(unquote(reference.removeprefix(_NO_SOURCE)) if reference.startswith(_NO_SOURCE) else reference)
