"""Make a soft vote of trained models into one model, or of prediction files into one file."""

import logging
import math
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError
from data_scripts.labels import load_label_order
from data_scripts.voting import vote_files

logger = logging.getLogger(__name__)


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

    weights = args.weights or [1.0] * len(args.members)
    if len(weights) != len(args.members) or not all(0 < weight < math.inf for weight in weights):
        raise InputError(f"--weights needs {len(args.members)} numbers above 0, one for each member")
    if args.output_file:
        vote_files(list(map(Path, args.members)), weights, args.output_file, load_label_order(args.label_order))
        return
    if file := next((name for name in args.members if Path(name).is_file()), None):
        raise InputError(f"{file} is a file, not a model: for prediction files, give --output_file")

    from ..ensembles import build_ensemble
    from ..training.run_folder import RunFolder, check_apart, read_summary

    check_apart(args.output_dir, args.members)
    folder = RunFolder(args.output_dir, {"members": args.members, "weights": weights})
    folder.check(overwrite=args.overwrite_output_dir)
    ensemble = build_ensemble(args.members, weights)
    folder.begin()
    folder.finish(*ensemble, {"korean": read_summary(Path(args.members[0])).get("korean", False)})
    logger.info(f"Saved the ensemble in {args.output_dir}.")
