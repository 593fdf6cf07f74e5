"""The two CSV files that `neo4j-admin database import` takes."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from data_scripts.output import whole_file

from .schema import EDGE_TYPES, NODE_TYPES, Edges, Nodes, as_cell

FILES = ("nodes.csv", "edges.csv")


def write_neo4j(nodes: Nodes, edges: Edges, folder: Path) -> None:
    with whole_file(folder / FILES[0]) as node_file, whole_file(folder / FILES[1]) as edge_file:
        writer = csv.writer(node_file)
        writer.writerow(["id:ID", ":LABEL", *_header(NODE_TYPES)])
        # A semicolon would part two labels.
        writer.writerows([name, node["type"].replace(";", "_"), *_cells(node, NODE_TYPES)] for name, node in nodes)
        writer = csv.writer(edge_file)
        writer.writerow([":START_ID", ":END_ID", ":TYPE", *_header(EDGE_TYPES)])
        writer.writerows([*ends, edge["label"], *_cells(edge, EDGE_TYPES)] for *ends, edge in edges)


def _header(types: Mapping[str, str]) -> Iterator[str]:
    return (f"{name}:{kind}" for name, kind in types.items())


def _cells(values: Mapping[str, Any], types: Mapping[str, str]) -> list[str]:
    return [as_cell(values.get(name, "")) for name in types]
