"""Adapt a backbone to your text by masked-language-model training. The result is a backbone for `klue-re train`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError, read_records
from data_scripts.formats.source import read_lines

from ..training.settings import Settings
from .options import add_read_options, read_options
from .trainer_options import EPILOG, results_on_stdout, training_arguments


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__, epilog=EPILOG, allow_abbrev=False)
    files = {"type": Path, "nargs": "+", "default": [], "metavar": "FILE"}
    for flag, about in ("--train_file", "records, with or without labels"), ("--text_file", "one sentence a line"):
        parser.add_argument(flag, help=about, **files)  # type: ignore[arg-type]
    parser.add_argument("--model_name_or_path", default=Settings.model_name_or_path, help="default: %(default)s")
    parser.add_argument("--mlm_probability", type=float, default=0.15, help="the share of tokens to mask")
    parser.add_argument("--overwrite_output_dir", action="store_true", help="replace another run's work")
    add_read_options(parser)
    own, rest = parser.parse_known_args(argv)
    if not (own.train_file or own.text_file):
        raise InputError("there is nothing to train on: give --train_file or --text_file")
    if not 0 < own.mlm_probability < 1:
        raise InputError("--mlm_probability must be between 0 and 1")
    options = read_options(own)
    texts = [row["sentence"] for path in own.train_file for row in read_records(path, options, labels="ignored")]
    texts += [line for path in own.text_file for line in read_lines(path)]

    from ..training.pretraining import pretrain

    # Masks are drawn anew for each evaluation, so the last checkpoint is a safer choice than the best.
    defaults = ["--output_dir=outputs/backbone", "--load_best_model_at_end=false"]
    arguments = training_arguments([*defaults, *rest, "--metric_for_best_model=loss", "--prediction_loss_only"], parser)
    if arguments.take_hub_settings():
        raise InputError("pretrain does not publish: upload its folder with `hf upload`")
    with results_on_stdout(arguments) as results:
        results |= pretrain(
            own.model_name_or_path, texts, arguments, mask_share=own.mlm_probability, overwrite=own.overwrite_output_dir
        )
