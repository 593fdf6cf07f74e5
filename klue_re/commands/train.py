"""Train a model. Give a recipe, flags, or a recipe and flags that override it. With neither, run the quick start."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import fields
from pathlib import Path
from typing import Any

from data_scripts import InputError
from data_scripts.errors import suggest

from ..recipes import recipe_flags
from ..training.settings import Settings
from .options import add_negative_label, add_read_options, key_and_value, read_options

_EPILOG = "Any flag of transformers.TrainingArguments works too, such as --output_dir, --learning_rate and --seed."


def main(argv: Sequence[str], prog: str) -> None:
    settings, arguments = parse(argv, prog)

    from ..training.run import train

    with redirect_stdout(sys.stderr):  # `Trainer` prints its logs
        scores = train(settings, arguments)
    if arguments.process_index == 0:
        print(json.dumps(scores))


def parse(argv: Sequence[str], prog: str = "klue-re train") -> tuple[Settings, Any]:
    """Our settings, and the `TrainingArguments`."""
    parser = _parser(prog)
    argv = list(argv) or ["quickstart"]
    flags = argv if argv[0].startswith("-") else [*recipe_flags(argv[0]), *argv[1:]]
    own, rest = parser.parse_known_args(flags)
    own.read_options, own.type_words = read_options(own), dict(own.type_words)
    settings = Settings(**{field.name: getattr(own, field.name) for field in fields(Settings)})

    from transformers import HfArgumentParser

    from ..training.arguments import RelationTrainingArguments

    stock = HfArgumentParser(RelationTrainingArguments, prog=prog, usage=parser.usage, allow_abbrev=False)  # type: ignore[arg-type]
    values, unknown = stock.parse_known_args(rest)
    if unknown:
        flag = unknown[0].partition("=")[0]
        known = [*parser._option_string_actions, *stock._option_string_actions]
        raise InputError(f"unknown option {flag}{suggest(flag, known)}")
    try:
        return settings, RelationTrainingArguments(**vars(values))
    except ValueError as error:
        raise InputError(str(error)) from None


def _parser(prog: str) -> ArgumentParser:
    usage = f"{prog} [RECIPE] [--flag value ...]"
    parser = ArgumentParser(prog, usage, description=__doc__, epilog=_EPILOG, allow_abbrev=False)
    kinds: dict[object, dict[str, Any]] = {
        bool: {"action": "store_true"},
        int | None: {"type": int, "metavar": "N"},
        float: {"type": float, "metavar": "X"},
        Path | None: {"type": Path, "metavar": "FILE"},
        dict[str, str]: {"type": key_and_value, "nargs": "+", "metavar": "KEY=VALUE", "default": []},
    }
    for field in fields(Settings):
        if field.metadata:
            options = {"default": field.default, **kinds.get(field.type, {}), **field.metadata}
            if isinstance(options["default"], str | float):
                options["help"] += " (default: %(default)s)"
            parser.add_argument(f"--{field.name}", **options)
    add_negative_label(parser)
    add_read_options(parser)
    return parser
