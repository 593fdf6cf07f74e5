"""brat standoff in, a document out."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from ...errors import BadRows, InputError, quote
from ...rows.cells import clean
from ...schema import Document, DocumentEntity, Relation, fragments_of, make_entity
from ..offsets import countings
from .lines import Line
from .notes import read_notes
from .roles import USUAL, Roles


def parse_brat(document: Document, files: Mapping[str, str], roles: Roles | None = None) -> Document:
    """`document` with the annotations in `files`, which are given by name. Any faulty line refuses them."""
    bad, lines = BadRows("", unit="line"), []
    for name, annotations in files.items():
        for number, text in enumerate(re.split(r"\r\n?|\n", annotations), 1):
            place = f"{number} of {name}" if len(files) > 1 else number
            try:
                lines += [Line.parse(place, text)] if text.strip() else []
            except InputError as error:
                bad.add(f"line {place}", None, error)
    bad.refuse(len(lines) + bad.count)
    _check_ids(lines, bad)
    entities = _place_entities(document["text"], [line for line in lines if line.kind == "T"], bad)
    bad.refuse(len(lines))

    numbers, roles = {entity["id"]: number for number, entity in enumerate(entities)}, roles or Roles()
    relations: list[Relation] = []
    others = []
    for line in lines:
        if line.kind in "RA*" and all(name in numbers for name in line.references):
            ends = [numbers[name] for name in line.references]
            if line.kind == "A":
                attribute, _, value = map(clean, line.fields)
                entities[ends[0]]["attributes"].append(f"{attribute}={value}" if value else attribute)
                entities[ends[0]].setdefault("attribute_ids", []).append(line.id)
            else:
                relations += _relations(line, ends, len(relations), roles)
        elif line.kind != "T":
            others.append(line)
    document = {**document, "entities": entities, "relations": relations}
    if kept := read_notes(document, others):
        document["other_lines"] = kept
    return document


def _check_ids(lines: Sequence[Line], bad: BadRows) -> None:
    first: dict[str, int | str] = {}
    for line in lines:
        if first.setdefault(line.id, line.number) != line.number and line.kind not in "*#":
            bad.add(f"line {line.number}", None, f"the id {line.id} is already that of line {first[line.id]}")
    for line in lines:
        if dangling := [name for name in line.references if name not in first]:
            bad.add(f"line {line.number}", None, f"{line.id} points to {quote(dangling[0])}, which no line defines")


def _place_entities(text: str, lines: Sequence[Line], bad: BadRows) -> list[DocumentEntity]:
    """Their words settle how the offsets count. If no way fits all, the best one's faults are reported."""
    attempts = []
    for indices in countings(text):
        entities, faults = [], []
        for line in lines:
            try:
                entities.append(_entity(text, line, indices))
            except InputError as fault:
                faults.append((line.number, fault))
        if not faults:
            return entities
        attempts.append(faults)
    for number, error in min(attempts, key=len):
        bad.add(f"line {number}", None, error)
    return []


def _entity(text: str, line: Line, indices: Sequence[int]) -> DocumentEntity:
    entity_type, offsets, words = line.fields
    fragments = [[int(offset) for offset in fragment.split()] for fragment in offsets.split(";")]
    if not all(start <= end < len(indices) for start, end in fragments):
        raise InputError(f"the offsets {offsets} are no span of a text of {len(text):,} characters")
    fragments = [[indices[start], indices[end]] for start, end in fragments]
    found = " ".join(text[start:end] for start, end in fragments)
    if not found.strip() or clean(found).split() != clean(words).split():
        raise InputError(f"{line.id} is {quote(words)}, but the offsets {offsets} hold {quote(found)}")
    entity: DocumentEntity = {**make_entity(text, clean(entity_type), fragments), "id": line.id}
    if fragments != fragments_of(text, entity):
        entity["fragments"] = fragments
    return entity


def _relations(line: Line, ends: Sequence[int], count: int, known: Roles) -> list[Relation]:
    label = clean(line.fields[0])
    if line.kind == "*":
        return [
            {"subject": one, "object": other, "label": label, "symmetric": True, "id": f"*{count}"}
            for one, other in combinations(ends, 2)
        ]
    written = [line.fields[1], line.fields[3]]
    roles = known.order(label, written)
    subject, object_ = ends if roles == written else ends[::-1]
    relation: Relation = {"subject": subject, "object": object_, "label": label, "id": line.id}
    if roles != USUAL:
        relation["roles"] = list(roles)
    return [relation]
