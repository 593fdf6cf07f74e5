"""Export a model to ONNX. Nothing is left unless its outputs agree with the original's."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from .options import add_read_options, read_keywords


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("model", help="a trained model: a folder, or a name on the Hub")
    parser.add_argument("--output_dir", type=Path, required=True, help="where to save the export")
    parser.add_argument("--int8", action="store_true", help="quantize the weights: about a quarter of the size")
    parser.add_argument(
        "--validation_file", type=Path, help="rows or texts to compare on (default: the bundled sample's)"
    )
    parser.add_argument("--overwrite_output_dir", action="store_true", help="replace an earlier export")
    add_read_options(parser)
    args = parser.parse_args(argv)

    from ..exporting import export

    options = {"int8": args.int8, "overwrite": args.overwrite_output_dir, **read_keywords(args)}
    print(json.dumps(export(args.model, args.output_dir, args.validation_file, **options)))
