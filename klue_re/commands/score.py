"""Score predictions against gold labels, and print one JSON object.

Records get micro_f1, auprc and accuracy. Documents get precision, recall and f1, with the counts behind them.
"""

import json
from argparse import ArgumentParser
from collections.abc import Sequence

from data_scripts import InputError, read_documents
from data_scripts.comparison import score_files
from data_scripts.document_reader import holds_documents
from data_scripts.document_scoring import document_scores
from data_scripts.ehealth_scoring import SCENARIOS

from .options import add_gold_and_predicted, read_options


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument(
        "--scenario",
        type=int,
        choices=SCENARIOS,
        help="score documents by eHealth-KD's rules: 1 and 4 count all, 2 entities, 3 relations (default: strictly)",
    )
    add_gold_and_predicted(parser)
    args = parser.parse_args(argv)
    if holds_documents(args.predicted):
        scores = document_scores(read_documents(args.gold), read_documents(args.predicted), args.scenario)
    elif args.scenario:
        raise InputError(f"--scenario is for documents, and {args.predicted} holds none")
    else:
        scores = score_files(args.gold, args.predicted, read_options(args), args.negative_label)
    print(json.dumps(scores))
