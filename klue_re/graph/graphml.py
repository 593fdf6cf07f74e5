"""GraphML, an element at a time. networkx's writer would hold the whole tree, and takes no lists."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from data_scripts.formats.items import NOT_IN_XML

from .schema import EDGE_TYPES, NODE_TYPES, Edges, Nodes, as_cell


def pieces(nodes: Nodes, edges: Edges) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, types in ("node", NODE_TYPES), ("edge", EDGE_TYPES):
        for name, kind in types.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    for name, node in nodes:
        yield _legal(f'<node id="{escape(name)}">{_data(node, NODE_TYPES)}</node>')
    for subject, object_, edge in edges:
        yield _legal(f'<edge source="{escape(subject)}" target="{escape(object_)}">{_data(edge, EDGE_TYPES)}</edge>')
    yield "</graph>\n</graphml>\n"


def _data(values: Mapping[str, Any], types: Mapping[str, str]) -> str:
    return "".join(
        [f'<data key="{name}">{escape(as_cell(values[name]), False)}</data>' for name in types if name in values]
    )


def _legal(element: str) -> str:
    return (element if element.isprintable() else NOT_IN_XML.sub("\ufffd", element)) + "\n"
