"""Train a model. Give a recipe, flags, or a recipe and flags that override it. With neither, run the quick start."""

import re
from argparse import ArgumentParser
from collections.abc import Sequence

from ..process import collector_paused, print_result
from ..training.flags import read_command_line
from ..training.settings import Settings

STOCK_FLAGS = "Any flag of transformers.TrainingArguments works too, such as --output_dir, --learning_rate and --seed."


def main(argv: Sequence[str], prog: str) -> None:
    if {"-h", "--help"}.intersection(argv):
        _help(prog).parse_args(["--help"])
    flags = read_command_line(argv or ["quickstart"])

    with collector_paused():  # these imports make a million objects
        from ..training.launch import launch

    print_result(launch(flags).scores)


def _help(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, f"{prog} [RECIPE] [--flag value ...]", __doc__, STOCK_FLAGS)
    for name, field in Settings.model_fields.items():
        default = f" (default: {field.default})" if field.default else ""
        choices = re.findall(r"'(\w+)'", str(field.annotation)) if "Literal" in str(field.annotation) else []
        takes = {"action": "store_true"} if field.annotation is bool else {"metavar": "|".join(choices) or "VALUE"}
        parser.add_argument(f"--{name}", help=f"{field.description}{default}", **takes)  # type: ignore[arg-type]
    return parser
