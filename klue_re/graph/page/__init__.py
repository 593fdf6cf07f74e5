"""One HTML file that holds the graph, Cytoscape.js to draw it, and the script that browses it."""

from collections.abc import Iterable, Iterator
from importlib.resources import files

from ..schema import Edges, Nodes, as_json


def pieces(nodes: Nodes, edges: Edges) -> Iterator[str]:
    folder = files(__name__)
    yield folder.joinpath("page.html").read_text("utf-8")
    yield f"<style>\n{folder.joinpath('page.css').read_text('utf-8')}</style>\n"
    yield from _data("node-data", ({"id": name, **node} for name, node in nodes))
    yield from _data("edge-data", ({"from": subject, "to": object_, **edge} for subject, object_, edge in edges))
    for script in "cytoscape.min.js", "page.js":
        yield f"<script>\n{folder.joinpath(script).read_text('utf-8')}</script>\n"


def _data(name: str, rows: Iterable[object]) -> Iterator[str]:
    """Without any `<`, no text can end the element."""
    yield f'<script type="application/json" id="{name}">[\n'
    yield from ("," * bool(at) + as_json(row).replace("<", r"\u003c") + "\n" for at, row in enumerate(rows))
    yield "]</script>\n"
