"""Adapt a backbone to your text by masked-language-model training. The result is a backbone for `klue-re train`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError, read_records
from data_scripts.formats.source import read_lines

from ..process import print_result
from ..training.flags import read_command_line
from ..training.settings import BACKBONE
from .options import add_read_options, read_options
from .train import STOCK_FLAGS


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__, epilog=STOCK_FLAGS, allow_abbrev=False)
    files = {"type": Path, "nargs": "+", "default": [], "metavar": "FILE"}
    for flag, about in ("--train_file", "records, with or without labels"), ("--text_file", "one sentence a line"):
        parser.add_argument(flag, help=about, **files)  # type: ignore[arg-type]
    parser.add_argument("--model_name_or_path", default=BACKBONE, help="default: %(default)s")
    parser.add_argument("--model_revision", help="its branch, tag or commit on the Hub")
    parser.add_argument("--mlm_probability", type=float, default=0.15, help="the share of tokens to mask")
    parser.add_argument("--overwrite_output_dir", action="store_true", help="replace another run's work")
    add_read_options(parser)
    own, rest = parser.parse_known_args(argv)
    if not (own.train_file or own.text_file):
        raise InputError("there is nothing to train on: give --train_file or --text_file")
    options, flags = read_options(own), read_command_line(rest)
    texts = [row["sentence"] for path in own.train_file for row in read_records(path, options, labels="ignored")]
    texts += [line for path in own.text_file for line in read_lines(path)]

    from ..training.pretraining import pretrain

    choices = {"revision": own.model_revision, "mask_share": own.mlm_probability, "overwrite": own.overwrite_output_dir}
    print_result(pretrain(own.model_name_or_path, texts, flags, **choices))
