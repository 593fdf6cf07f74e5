"""Merge the mentions in documents into a knowledge graph, write it, and print its size as one JSON object."""

import json
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from data_scripts import stream

from ..graph.building import LINK_LABELS, build
from ..graph.saving import writer_for
from ..graph.schema import Edges, Nodes
from .options import add_negative_label, add_read_options, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("input", type=Path, help="documents, labelled records, or predictions with their input")
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument("--output_file", type=Path, help="a .graphml, .ttl or .html file")
    output.add_argument("--output_dir", type=Path, help="a folder for nodes.csv and edges.csv, which Neo4j imports")
    parser.add_argument("--aliases", type=Path, metavar="FILE", help="a table with the columns alias and name")
    parser.add_argument(
        "--same_as",
        nargs="*",
        default=LINK_LABELS,
        metavar="LABEL",
        help=f"the relations that join two names of one thing (default: {' '.join(LINK_LABELS)})",
    )
    parser.add_argument("--threshold", type=float, default=0, metavar="P", help="leave out lower-scored relations")
    parser.add_argument(
        "--trust_unchecked",
        action="store_true",
        help="take a relation for affirmed if its language could not be checked for denials",
    )
    add_negative_label(parser)
    add_read_options(parser)
    args = parser.parse_args(argv)

    write = writer_for(args.output_dir or args.output_file, args.input, args.aliases, is_folder=bool(args.output_dir))
    data = stream(args.input, predicted=True, **read_keywords(args))
    built = build(data, args.aliases, args.same_as, args.threshold, args.trust_unchecked)
    counts = Counter(nodes=0, edges=0)

    def nodes() -> Nodes:
        for node in built.nodes:
            counts["nodes"] += 1
            yield node

    def edges() -> Edges:
        for edge in built.edges:
            counts["edges"] += 1
            counts[edge[2]["assertion"]] += 1
            yield edge

    write(nodes(), edges())
    print(json.dumps(counts))
