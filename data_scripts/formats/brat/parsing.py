"""brat standoff in, a document out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...documents import Document, DocumentEntity, Relation, fragments_of, make_entity
from ...errors import BadRows, InputError, quote
from ...rows.cells import clean
from .offsets import countings

ROLES = ["Arg1", "Arg2"]

_OFFSETS = r"[0-9]{1,12} +[0-9]{1,12}"
_SHAPES = {
    "T": (rf"(\S+) +({_OFFSETS}(?: *; *{_OFFSETS})*)(?:\s(.*))?", "T1<tab>Type 0 4<tab>text"),
    "R": (r"(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+)(?:\t.*)?", "R1<tab>label Arg1:T1 Arg2:T2"),
    "*": (r"(\S+)((?: +\S+){2,})", "*<tab>label T1 T2"),
    "A": (r"(\S+) +(\S+)(?: +(\S+))?", "A1<tab>Name T1"),
    "E": (r"[^\s:]+:\S+(?: +[^\s:]+:\S+)*", "E1<tab>Type:T1 Role:T2"),
    "N": (r"\S+ +\S+ +\S+(?:\s.*)?", "N1<tab>Reference T1 Source:id<tab>text"),
    "#": (r".*", "#1<tab>AnnotatorNotes T1<tab>text"),
}


class Line(NamedTuple):
    number: int
    text: str
    id: str
    kind: str
    fields: tuple[str, ...]

    @classmethod
    def parse(cls, number: int, text: str) -> "Line":
        name, body = [*text.split(maxsplit=1), ""][:2]
        kind = name[0].replace("M", "A")  # M is the older name of an attribute
        if kind not in _SHAPES:
            raise InputError(f"{quote(text)} is no brat annotation: an id starts with one of {' '.join(_SHAPES)}")
        pattern, example = _SHAPES[kind]
        if not (match := re.fullmatch(pattern, body.rstrip(), re.DOTALL)):
            raise InputError(f"{quote(text)} is not of the form {example}")
        return cls(number, text, name, kind, match.groups("") or (body,))

    @property
    def references(self) -> list[str]:
        """The ids that the line points to."""
        match self.kind:
            case "R":
                return [self.fields[2], self.fields[4]]
            case "*":
                return self.fields[1].split()
            case "A":
                return [self.fields[1]]
            case "E":
                return [argument.partition(":")[2] for argument in self.fields[0].split()]
            case "N" | "#" if self.id != "#":  # a bare # starts a comment
                return [name for name in self.fields[0].split()[1:2] if re.fullmatch(r"[TREAMN]\d+", name)]
        return []


def parse_brat(name: str, document: Document, annotations: str) -> Document:
    """`document` with the `annotations` of the file `name`. Any faulty line refuses the file."""
    bad = BadRows(name, unit="line")
    texts = {number: text for number, text in enumerate(re.split(r"\r\n?|\n", annotations), 1) if text.strip()}
    lines = []
    for number, text in texts.items():
        try:
            lines.append(Line.parse(number, text))
        except InputError as error:
            bad.add(number, None, error)
    bad.refuse(len(texts))
    _check_ids(lines, bad)
    entities = _place_entities(document["text"], [line for line in lines if line.kind == "T"], bad)
    bad.refuse(len(texts))

    numbers = {entity["id"]: number for number, entity in enumerate(entities)}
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
                relations += _relations(line, ends, len(relations))
        elif line.kind != "T":
            others.append(line.text)
    document = {**document, "entities": entities, "relations": relations}
    if others:
        document["other_lines"] = others
    return document


def _check_ids(lines: Sequence[Line], bad: BadRows) -> None:
    first: dict[str, int] = {}
    for line in lines:
        if first.setdefault(line.id, line.number) != line.number and line.kind not in "*#":
            bad.add(line.number, None, f"the id {line.id} is already that of line {first[line.id]}")
    for line in lines:
        if dangling := [name for name in line.references if name not in first]:
            bad.add(line.number, None, f"{line.id} points to {quote(dangling[0])}, which no line defines")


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
        bad.add(number, None, error)
    return []


def _entity(text: str, line: Line, indices: Sequence[int]) -> DocumentEntity:
    entity_type, offsets, words = line.fields
    fragments = [[int(offset) for offset in fragment.split()] for fragment in offsets.split(";")]
    if not all(start < end < len(indices) for start, end in fragments):
        raise InputError(f"the offsets {offsets} are no span of a text of {len(text):,} characters")
    fragments = [[indices[start], indices[end]] for start, end in fragments]
    found = " ".join(text[start:end] for start, end in fragments)
    if not found.strip() or clean(found).split() != clean(words).split():
        raise InputError(f"{line.id} is {quote(words)}, but the offsets {offsets} hold {quote(found)}")
    entity: DocumentEntity = {**make_entity(text, clean(entity_type), fragments), "id": line.id}
    if fragments != fragments_of(text, entity):
        entity["fragments"] = fragments
    return entity


def _relations(line: Line, ends: Sequence[int], count: int) -> list[Relation]:
    label = clean(line.fields[0])
    if line.kind == "*":
        return [
            {"subject": ends[0], "object": other, "label": label, "symmetric": True, "id": f"*{count}"}
            for other in ends[1:]
        ]
    roles = [line.fields[1], line.fields[3]]
    if roles == ROLES[::-1]:
        roles, ends = ROLES, ends[::-1]
    relation: Relation = {"subject": ends[0], "object": ends[1], "label": label, "id": line.id}
    if roles != ROLES:
        relation["roles"] = roles
    return [relation]
