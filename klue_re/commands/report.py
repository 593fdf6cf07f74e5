"""Write one HTML page on how predictions compare with gold, and print its headline scores with their intervals."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from .options import add_gold_and_predicted, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_gold_and_predicted(parser)
    parser.add_argument("second", type=Path, nargs="?", help="other predictions: is the difference more than noise?")
    parser.add_argument("--output_file", type=Path, default=Path("report.html"), help="(default: %(default)s)")
    args = parser.parse_args(argv)

    from ..pages.report import report

    options = {"output_file": args.output_file, "scenario": args.scenario, **read_keywords(args)}
    print(json.dumps(report(args.gold, args.predicted, args.second, **options)))
