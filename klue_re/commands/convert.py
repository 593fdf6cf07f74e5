"""Print any supported file as clean JSON Lines."""

import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

from data_scripts import read_records
from data_scripts.output import check_output, json_line, whole_file

from ..progress import progress
from .options import add_read_options, read_options


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("input", type=Path, help="a JSON, JSON Lines, Parquet, CSV, TSV or xlsx file")
    parser.add_argument("--output_file", type=Path, help="a .jsonl file (default: stdout)")
    add_read_options(parser)
    args = parser.parse_args(argv)

    records = progress(read_records(args.input, read_options(args)), "reading")
    lines = map(json_line, records)
    if args.output_file:
        check_output(args.output_file, [args.input, args.label_order], [".jsonl", ".ndjson"])
        with whole_file(args.output_file) as file:
            file.writelines(lines)
        return
    with TemporaryFile("w+", encoding="utf-8") as spool:  # nothing is printed unless the whole file is sound
        spool.writelines(lines)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
