"""Turns flags into what a run works with, and refuses wrong ones before anything slow begins."""

import os
from dataclasses import dataclass, fields
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError
from transformers import PreTrainedConfig

from data_scripts import InputError
from data_scripts.errors import as_input_error, quote, suggest
from modeling_klue_re import ARCHITECTURES, EncoderModel
from modeling_klue_re.base_own_code import is_foreign, source_of
from modeling_klue_re.base_registry import architecture_of

from ..loading import plain_errors
from .arguments import RelationTrainingArguments
from .flags import Flags
from .settings import SMALL_BACKBONE, Settings

_STOCK = {one.name: one for one in fields(RelationTrainingArguments) if one.init}
_STUDENT = {"model_name_or_path": SMALL_BACKBONE, "learning_rate": 1.5e-4}
_LENIENT = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)


@dataclass(frozen=True)
class Plan:
    """`own_flags` are those that only the architecture knows: values of its config that it lists in its `flags`.

    `given` has the names of the flags that the user or a recipe has set.
    """

    model_class: type[EncoderModel]
    settings: Settings
    args: RelationTrainingArguments
    own_flags: dict[str, Any]
    given: frozenset[str]

    @property
    def head_rate(self) -> float:
        """New layers start at random, and at an encoder's gentle rate they spend much of a run catching up."""
        if self.settings.head_learning_rate is not None:
            return self.settings.head_learning_rate
        return self.args.learning_rate * (10 if self.model_class.trains_encoder else 1)


def make_plan(given: Flags) -> Plan:
    """The architecture's defaults, overridden by the flags that are `given`."""
    given = {flag: os.fspath(one) if isinstance(one, os.PathLike) else one for flag, one in given.items()}
    model_class = _model_class(_settings(given))
    student = _STUDENT if given.get("teacher") and "model_name_or_path" not in given else {}
    flags = model_class.defaults | student | given
    settings = _settings(flags)
    blank, known = vars(model_class.config_class()), {*Settings.model_fields, *_STOCK}
    own = {flag: _typed(flag, flags.pop(flag), type(blank[flag])) for flag in model_class.flags & flags.keys() - known}
    args = training_arguments({flag: value for flag, value in flags.items() if flag not in Settings.model_fields})
    for flag in sorted(inapplicable(model_class) & given.keys() & known):
        owner, declared = (args, _STOCK) if flag in _STOCK else (settings, Settings.model_fields)
        if getattr(owner, flag) != declared[flag].default:
            raise InputError(f"--{flag} does not apply to --architecture {model_class.architecture}")
    if settings.early_stopping_patience and args.eval_strategy == "no":
        raise InputError("--early_stopping_patience needs evaluations, and --eval_strategy is no")
    return Plan(model_class, settings, args, own, frozenset(given))


def inapplicable(model_class: type[EncoderModel]) -> set[str]:
    """The flags that only other architectures claim."""
    return {flag for other in ARCHITECTURES.values() for flag in other.flags} - model_class.flags


def training_arguments(flags: Flags) -> RelationTrainingArguments:
    kinds, values = get_type_hints(RelationTrainingArguments), {}
    for flag, value in flags.items():
        if flag not in _STOCK:
            known = [f"--{name}" for name in (*Settings.model_fields, *_STOCK) if name != flag]
            raise InputError(f"unknown option --{flag}{suggest(f'--{flag}', known)}")
        if flag == "resume_from_checkpoint" and isinstance(value, bool):  # a run resumes by itself
            continue
        values[flag] = _typed(flag, value, kinds[flag])
        if values[flag] not in (choices := _STOCK[flag].metadata.get("choices") or [values[flag]]):
            raise InputError(f"--{flag} is {quote(value)}; choose from {', '.join(choices)}")
    try:
        args = RelationTrainingArguments(**values)
        args.try_optimizer()
    except (ValueError, TypeError, ImportError) as error:
        raise InputError(str(error)) from None
    return args


def _settings(flags: Flags) -> Settings:
    own = {flag: value for flag, value in flags.items() if flag in Settings.model_fields}
    for flag, value in own.items():
        _check_switch(flag, value, Settings.model_fields[flag].annotation)
    try:
        return Settings(**own)
    except ValidationError as error:
        raise _refusal(error) from None


def _typed(flag: str, value: Any, kind: Any) -> Any:
    _check_switch(flag, value, kind)
    if isinstance(value, str) and str(kind).startswith("list"):
        value = [value]
    try:
        return TypeAdapter(kind, config=_LENIENT).validate_python(value)
    except ValidationError as error:
        raise _refusal(error, flag) from None


def _check_switch(flag: str, value: Any, kind: Any) -> None:
    """A flag without a value is `True`, which would pass for the number 1."""
    if isinstance(value, bool) and "bool" not in str(kind):
        raise InputError(f"--{flag} needs a value")


def _refusal(error: ValidationError, flag: str | None = None) -> InputError:
    fault = error.errors()[0]
    cause, flag = fault["msg"].removeprefix("Value error, "), flag or next(map(str, fault["loc"]), None)
    if flag is None:
        return InputError(cause)
    return InputError(f"--{flag} is {quote(fault['input'])}: {cause.replace('Input', 'it', 1)}")


def _model_class(settings: Settings) -> type[EncoderModel]:
    """The one that is named, else that of a trained starting point, else `rbert`."""
    name, start = settings.architecture or "rbert", settings.model_name_or_path
    if name not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise InputError(f"--architecture {name} is unknown{suggest(name, ARCHITECTURES)}. Choose from {known}")
    model_class = ARCHITECTURES[name]
    if not settings.architecture and "model_name_or_path" in settings.model_fields_set:
        with plain_errors(start):
            config, _ = PreTrainedConfig.get_config_dict(start, revision=settings.model_revision)
        model_class = architecture_of(config.get("model_type", "")) or model_class
    if is_foreign(model_class):
        with as_input_error():
            source_of(model_class)
    return model_class
