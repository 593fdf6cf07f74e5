"""Make a soft vote of trained models into one model, or of prediction files into one file."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts.labels import load_label_order
from data_scripts.voting import vote_files


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("members", nargs="+", metavar="MEMBER", help="trained models, or prediction files")
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument("--output_dir", type=Path, help="for models: where to save the ensemble")
    output.add_argument("--output_file", type=Path, help="for prediction files: a .jsonl or .csv file")
    parser.add_argument("--weights", nargs="+", type=float, help="one for each member (default: equal)")
    parser.add_argument("--label_order", metavar="ORDER", help="klue, boostcamp or a file: the order of CSV probs")
    parser.add_argument("--overwrite_output_dir", action="store_true", help="replace a model that is there")
    args = parser.parse_args(argv)

    if args.output_file:
        vote_files(list(map(Path, args.members)), args.weights, args.output_file, load_label_order(args.label_order))
    else:
        from ..ensembles import save_ensemble

        save_ensemble(args.members, args.output_dir, args.weights, overwrite=args.overwrite_output_dir)
