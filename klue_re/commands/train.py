"""Train a model. Give a recipe, flags, or a recipe and flags that override it. With neither, run the quick start."""

import logging
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from data_scripts import InputError

from ..recipes import BUNDLED, recipe_flags
from ..training.settings import EXTRACTOR_NAMES, Settings
from .options import add_negative_label, add_ner_options, add_read_options, key_and_value, read_options
from .trainer_options import EPILOG, results_on_stdout, training_arguments

logger = logging.getLogger(__name__)


def main(argv: Sequence[str], prog: str, with_defaults: Callable[[list[str]], list[str]] = list) -> None:
    """`with_defaults` completes each model's flags."""
    flags = as_flags(argv)
    settings, arguments = parse(with_defaults(flags), prog)
    members = {Path(name).stem: parse(with_defaults(as_flags([name, *flags])), prog) for name in settings.members}
    if len(members) < len(settings.members):
        raise InputError("two of --members have the same name, and each needs a folder of its own")
    hub = arguments.take_hub_settings()
    for name, (member, member_arguments) in members.items():
        member_arguments.take_hub_settings()
        for choice, value in member.data_choices().items():
            if value != settings.data_choices()[choice]:
                raise InputError(f"the member {name} has its own {choice}, but members share that: set it outside")

    from ..publishing import publish
    from ..training.committee import train_committee
    from ..training.extraction.run import train_extractor
    from ..training.run import train

    with results_on_stdout(arguments) as results:
        if settings.architecture in EXTRACTOR_NAMES:
            results |= train_extractor(settings, arguments)
        elif members or settings.num_folds:
            results |= train_committee(settings, arguments, members)
        else:
            results |= train(settings, arguments)
        if hub and arguments.process_index == 0:
            folder = Path(arguments.output_dir)
            logger.info(f"Published at {publish(folder, hub.pop('repo_id') or folder.resolve().name, **hub)}")


def as_flags(argv: Sequence[str]) -> list[str]:
    """With a leading recipe spelled out."""
    argv = list(argv) or ["quickstart"]
    return argv if argv[0].startswith("-") else [*recipe_flags(argv[0]), *argv[1:]]


def parse(argv: Sequence[str], prog: str = "klue-re train") -> tuple[Settings, Any]:
    """Our settings, and the `TrainingArguments`."""
    parser = _parser(prog)
    own, rest = parser.parse_known_args(as_flags(argv))
    if own.architecture in EXTRACTOR_NAMES:  # their defaults are recipes
        own, rest = parser.parse_known_args([*recipe_flags(str(BUNDLED / f"{own.architecture}.yaml")), *as_flags(argv)])
    own.read_options, own.type_words, own.ner_types = read_options(own), dict(own.type_words), dict(own.ner_types)
    settings = Settings(**{field.name: getattr(own, field.name) for field in fields(Settings)})
    arguments = training_arguments(rest, parser)
    if settings.early_stopping_patience and arguments.eval_strategy == "no":
        raise InputError("--early_stopping_patience needs evaluations, and --eval_strategy is no")
    return settings, arguments


def _parser(prog: str) -> ArgumentParser:
    usage = f"{prog} [RECIPE] [--flag value ...]"
    parser = ArgumentParser(prog, usage, description=__doc__, epilog=EPILOG, allow_abbrev=False)
    kinds: dict[object, dict[str, Any]] = {
        bool: {"action": "store_true"},
        int | None: {"type": int, "metavar": "N"},
        float | None: {"type": float, "metavar": "X"},
        float: {"type": float, "metavar": "X"},
        Path | None: {"type": Path, "metavar": "FILE"},
        list[str]: {"nargs": "+", "metavar": "RECIPE", "default": []},
        dict[str, str]: {"type": key_and_value, "nargs": "+", "metavar": "KEY=VALUE", "default": []},
    }
    for field in fields(Settings):
        if field.metadata:
            options = {"default": field.default, **kinds.get(field.type, {}), **field.metadata}
            if isinstance(options["default"], str | float):
                options["help"] += " (default: %(default)s)"
            parser.add_argument(f"--{field.name}", **options)
    add_negative_label(parser)
    add_ner_options(parser)
    add_read_options(parser)
    return parser
