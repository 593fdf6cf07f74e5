"""The attributes of nodes and edges."""

import json
from collections.abc import Iterable
from typing import NotRequired, TypedDict


class Node(TypedDict):
    name: str
    type: str
    names: list[str]  # every spelling, the commonest first
    mentions: int
    concept: NotRequired[str]


class Evidence(TypedDict):
    """Offsets count the document's characters, and ends are exclusive."""

    document: str
    sentence: str
    sentence_start: int
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int
    score: float | None
    sentence_spans: NotRequired[list[list[int]]]  # of the pieces of `sentence`, if it leaves out text between them


class Edge(TypedDict):
    label: str  # the relation, with its assertion unless that is `affirmed`
    relation: str
    assertion: str
    symmetric: bool
    count: int
    score: NotRequired[float]
    evidence: list[Evidence]  # the best first


type Nodes = Iterable[tuple[str, Node]]
type Edges = Iterable[tuple[str, str, Edge]]

# For the formats that declare their columns. They hold a list as JSON.
NODE_TYPES = {"name": "string", "type": "string", "concept": "string", "names": "string", "mentions": "int"}
EDGE_TYPES = dict.fromkeys(("label", "relation", "assertion"), "string")
EDGE_TYPES |= {"symmetric": "boolean", "count": "int", "score": "double", "evidence": "string"}

as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return as_json(value) if isinstance(value, list) else str(value)
