"""Documents in, a knowledge graph out: a node for each thing, and an edge for each fact, with its evidence."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_scripts import stream

from .building import LINK_LABELS, build
from .saving import writer_for

if TYPE_CHECKING:
    from networkx import MultiDiGraph


def to_graph(
    source: Any,
    *,
    aliases: Any = None,
    same_as: Collection[str] = LINK_LABELS,
    threshold: float = 0,
    trust_unchecked: bool = False,
    **options: Any,
) -> "MultiDiGraph":
    """A `networkx` graph, with a node for each thing and an edge for each fact. An edge's key is its label.

    Args:
        source: documents, labelled records, or predictions with their input, as `read` takes them.
        aliases: a dict from each alias to its name, or a table with the columns `alias` and `name`.
        same_as: the labels of the relations that join two names of one thing.
        threshold: leave out the relations with a lower score.
        trust_unchecked: take a relation for affirmed if its language could not be checked for denials.
        options: those of `read`.
    """
    from networkx import MultiDiGraph

    built = build(stream(source, predicted=True, **options), aliases, same_as, threshold, trust_unchecked)
    graph = MultiDiGraph()
    graph.add_nodes_from(built.nodes)
    for subject, object_, edge in built.edges:
        graph.add_edge(subject, object_, edge["label"], **edge)
    return graph


def write_graph(graph: "MultiDiGraph", path: str | os.PathLike[str]) -> None:
    """Write a graph from `to_graph`, or a part of one.

    Args:
        graph: its nodes and edges must still have their attributes.
        path: a `.graphml`, `.ttl` or `.html` file. A name without an ending is a folder, for Neo4j's two CSV files.
    """
    writer_for(Path(path))(graph.nodes(data=True), graph.edges(data=True))
