"""Train a small model to imitate a large one or an ensemble. Any option of `klue-re train` may follow."""

from argparse import ArgumentParser
from collections.abc import Sequence

from . import train


def main(argv: Sequence[str], prog: str) -> None:
    epilog = "See there for --unlabelled_file, --teacher_weight and --teacher_temperature."
    parser = ArgumentParser(prog, f"{prog} TEACHER [RECIPE] [--flag value ...]", __doc__, epilog)
    parser.add_argument("teacher", help="a trained model or ensemble")
    train.main([*argv[1:], f"--teacher={parser.parse_args(argv[:1]).teacher}"], prog)
