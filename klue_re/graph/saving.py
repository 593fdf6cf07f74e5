"""Chooses a graph's format by its file's name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from data_scripts import InputError
from data_scripts.output import check_output, whole_file

from .neo4j import FILES, write_neo4j
from .schema import Edges, Nodes

_MODULES = {".graphml": "graphml", ".ttl": "turtle", ".html": "page"}


def writer_for(path: Path, *inputs: Path | None, is_folder: bool = False) -> Callable[[Nodes, Edges], None]:
    """What can be checked is checked at once, before any long work. The `inputs` come to no harm."""
    if is_folder or not path.suffix:
        if path.is_file():
            raise InputError(f"the output folder {path} is a file")
        for name in FILES:
            check_output(path / name, inputs)
        return lambda nodes, edges: write_neo4j(nodes, edges, path)
    if path.suffix.lower() not in _MODULES:
        raise InputError(f"{path} must end in {', '.join(_MODULES)}. For Neo4j's two CSV files, give a folder")
    check_output(path, inputs)
    pieces = import_module(f"{__package__}.{_MODULES[path.suffix.lower()]}").pieces

    def write(nodes: Nodes, edges: Edges) -> None:
        with whole_file(path) as file:
            file.writelines(pieces(nodes, edges))

    return write
