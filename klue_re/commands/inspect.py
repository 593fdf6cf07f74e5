"""Describe a labelled file: its labels, type pairs, token lengths, duplicates and conflicts."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from .options import INPUT_HELP, add_read_options, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("data", type=Path, help=INPUT_HELP)
    parser.add_argument("other", type=Path, nargs="?", help="a second file, whose overlap with the first is counted")
    parser.add_argument(
        "--model_name_or_path", nargs="+", default=[], metavar="BACKBONE", help="count tokens as each of these would"
    )
    parser.add_argument(
        "--max_length", type=int, metavar="N", help="list the rows that it cuts (default: as in training)"
    )
    parser.add_argument("--marker_style", help="as in training")
    parser.add_argument("--pair_prefix", help="as in training")
    parser.add_argument("--output_file", type=Path, help="also write an .html page, with plots")
    add_read_options(parser)
    args = parser.parse_args(argv)

    from ..pages.inspection import inspect
    from ..pages.page import print_tables

    options = {name: getattr(args, name) for name in ("max_length", "marker_style", "pair_prefix", "output_file")}
    print_tables(inspect(args.data, args.other, backbones=args.model_name_or_path, **options, **read_keywords(args)))
