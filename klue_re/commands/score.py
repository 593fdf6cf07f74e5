"""Score predictions against gold labels, and print micro_f1, auprc and accuracy as one JSON object."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts.comparison import score_files

from .options import add_negative_label, add_read_options, read_options


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("gold", type=Path, help="a labelled file")
    parser.add_argument("predicted", type=Path, help="predictions, as .jsonl or as the competition's .csv")
    add_negative_label(parser)
    add_read_options(parser)
    args = parser.parse_args(argv)
    print(json.dumps(score_files(args.gold, args.predicted, read_options(args), args.negative_label)))
