"""Search for training settings, and write the best as a recipe. Any option of `klue-re train` may follow."""

from argparse import ArgumentParser
from collections.abc import Sequence

from data_scripts import InputError

from ..process import print_result
from ..training.flags import read_command_line
from .options import require_extra


def main(argv: Sequence[str], prog: str) -> None:
    epilog = "--output_dir gets the study, which the same command resumes, and best.yaml."
    parser = ArgumentParser(
        prog, f"{prog} [RECIPE] [--trials N] [--flag value ...]", __doc__, epilog, allow_abbrev=False
    )
    parser.add_argument("--trials", type=int, default=20, metavar="N", help="in all (default: %(default)s)")
    own, rest = parser.parse_known_args(argv)
    if own.trials < 1:
        raise InputError("--trials must be at least 1")
    require_extra("tune", "optuna")

    from ..training.tuning import tune

    print_result(tune(read_command_line(rest or ["quickstart"]), own.trials))
