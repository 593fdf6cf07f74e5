"""Label the entity pairs in a file."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import read_records
from data_scripts.output import check_output
from data_scripts.predictions import SUFFIXES, write_json_lines, write_predictions

from ..progress import progress
from .options import add_read_options, read_options


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("model", help="a trained model: a folder, or a name on the Hub")
    parser.add_argument("input", type=Path, help="a JSON, JSON Lines, Parquet, CSV, TSV or xlsx file")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--output_file", type=Path, help="a .jsonl or .csv file (default: JSON Lines on stdout)")
    output.add_argument("--output_dir", type=Path, help="a folder to write predictions.jsonl in")
    parser.add_argument("--with_input", action="store_true", help="add each row's sentence and entities")
    parser.add_argument(
        "--precision",
        choices=("auto", "fp32", "bf16", "int8"),
        default="auto",
        help="auto is bf16 where the hardware has it, else fp32; int8 is for CPUs",
    )
    parser.add_argument("--use_cpu", action="store_true", help="even if there is a GPU")
    add_read_options(parser)
    args = parser.parse_args(argv)

    options = read_options(args)
    path = args.output_dir / "predictions.jsonl" if args.output_dir else args.output_file
    if path:
        check_output(path, [args.input, args.label_order], SUFFIXES)

    from ..prediction import Predictor

    predictor = Predictor.load(args.model, precision=args.precision, use_cpu=args.use_cpu)
    # A first pass finds faulty rows in seconds, rather than after the model has run for an hour.
    checked = read_records(args.input, options, labels="ignored", check=predictor.check)
    total = sum(1 for _ in progress(checked, "checking"))
    records = read_records(args.input, options, labels="ignored", check=predictor.check, quiet=True)
    rows = progress(predictor.predict(records), "predicting", total)
    if not predictor.state.is_main_process:
        for _ in rows:
            pass
    elif path:
        write_predictions(path, rows, predictor.labels, options.label_order, with_input=args.with_input)
    else:
        write_json_lines(sys.stdout, rows, predictor.labels, with_input=args.with_input)
    predictor.state.destroy_process_group()
