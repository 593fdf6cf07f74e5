"""Score predictions against gold labels, and print one JSON object.

Records get micro_f1, macro_f1, auprc and accuracy. Documents get precision, recall and f1. Both get each label's.
"""

import json
from argparse import ArgumentParser
from collections.abc import Sequence

from data_scripts import score

from ..process import collector_paused
from .options import add_gold_and_predicted, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_gold_and_predicted(parser)
    args = parser.parse_args(argv)
    with collector_paused():
        print(json.dumps(score(args.gold, args.predicted, args.scenario, **read_keywords(args))))
