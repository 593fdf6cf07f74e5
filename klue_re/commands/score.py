"""Score predictions against gold labels, and print one JSON object.

Records get micro_f1, auprc and accuracy. Documents get precision, recall and f1, with the counts behind them.
"""

import json
from argparse import ArgumentParser
from collections.abc import Sequence

from data_scripts import read_documents
from data_scripts.metrics.documents import document_scores
from data_scripts.metrics.joining import join_files

from .options import add_gold_and_predicted, read_options, scores_documents


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_gold_and_predicted(parser)
    args = parser.parse_args(argv)
    if scores_documents(args):
        gold, predicted = (read_documents(path, read_options(args)) for path in (args.gold, args.predicted))
        scores = document_scores(gold, predicted, args.scenario)
    else:
        scores = join_files(args.gold, args.predicted, read_options(args), args.negative_label).scorer()()
    print(json.dumps(scores))
