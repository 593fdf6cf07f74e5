"""Train a small model to imitate a large one or an ensemble. Any option of `klue-re train` may follow."""

from argparse import ArgumentParser
from collections.abc import Sequence

from ..training.settings import SMALL_BACKBONE
from . import train

_DEFAULTS = [f"--model_name_or_path={SMALL_BACKBONE}", "--learning_rate=1.5e-4"]


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(
        prog,
        f"{prog} TEACHER [RECIPE] [--flag value ...]",
        description=__doc__,
        epilog="See there for --unlabelled_file, --teacher_weight and --teacher_temperature.",
    )
    parser.add_argument("teacher", help="a trained model or ensemble")
    teacher = parser.parse_args(argv[:1]).teacher
    flags = train.as_flags(argv[1:]) if argv[1:] else []
    train.main([*flags, f"--teacher={teacher}"], prog, _with_student)


def _with_student(flags: list[str]) -> list[str]:
    names_student = any(flag.partition("=")[0] == "--model_name_or_path" for flag in flags)
    return flags if names_student else [*_DEFAULTS, *flags]
