"""What the commands that run a `Trainer` share."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from data_scripts import InputError
from data_scripts.errors import suggest

EPILOG = "Any flag of transformers.TrainingArguments works too, such as --output_dir, --learning_rate and --seed."


def training_arguments(flags: Sequence[str], own: ArgumentParser) -> Any:
    """`TrainingArguments` from the flags that the command's `own` parser left over."""
    from transformers import HfArgumentParser

    from ..training.arguments import RelationTrainingArguments

    stock = HfArgumentParser(RelationTrainingArguments, prog=own.prog, usage=own.usage, allow_abbrev=False)  # type: ignore[arg-type]
    values, unknown = stock.parse_known_args(flags)
    if unknown and not unknown[0].startswith("-"):
        raise InputError(f"unexpected {unknown[0]!r}: a recipe comes first, and a switch takes no value")
    if unknown:
        flag = unknown[0].partition("=")[0]
        known = [*own._option_string_actions, *stock._option_string_actions]
        raise InputError(f"unknown option {flag}{suggest(flag, known)}")
    try:
        arguments = RelationTrainingArguments(**vars(values))
        arguments.try_optimizer()
    except (ValueError, ImportError) as error:
        raise InputError(str(error)) from None
    return arguments


@contextmanager
def results_on_stdout(arguments: Any) -> Iterator[dict[str, Any]]:
    """Prints what the block adds, as JSON. `Trainer` prints its logs, so those go to stderr."""
    results: dict[str, Any] = {}
    with redirect_stdout(sys.stderr):
        yield results
    if arguments.process_index == 0:
        print(json.dumps(results))
    arguments.distributed_state.destroy_process_group()
