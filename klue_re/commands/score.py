"""Score predictions against gold labels, and print one JSON object.

Records get micro_f1, macro_f1, auprc and accuracy. Documents get precision, recall and f1. Both get each label's.
"""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import score
from data_scripts.scoring import UNITS

from ..process import collector_paused
from .options import add_gold_and_predicted, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_gold_and_predicted(parser)
    parser.add_argument(
        "--by",
        choices=UNITS,
        default="mention",
        help="concept counts each fact of a document once, whichever mentions express it (default: %(default)s)",
    )
    parser.add_argument("--train_file", type=Path, help="with --by concept: the training data, for DocRED's Ign F1")
    args = parser.parse_args(argv)
    with collector_paused():
        keywords = {"by": args.by, "train": args.train_file, **read_keywords(args)}
        print(json.dumps(score(args.gold, args.predicted, args.scenario, **keywords)))
