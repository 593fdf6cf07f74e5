"""A run's flags are one dict, whether they come from a recipe, the command line or Python."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from data_scripts import InputError

type Flags = Mapping[str, Any]

_SCHEMA = re.compile(rb'(?m)^[^\w\s#]*relations *:|\A\s*\{\s*"relations" *:|^[ \t]{1,4}"relations" *:')
_PACKAGE = Path(__file__).parent.parent
# Inside the package once installed, and beside it in a checkout.
BUNDLED = _PACKAGE / "bundled_recipes" if (_PACKAGE / "bundled_recipes").is_dir() else _PACKAGE.parent / "recipes"


def read_recipe(name: str | Path) -> dict[str, Any]:
    """`name` is a YAML file of flags, or a bundled one such as `klue`. A schema stands for its flag."""
    name, bundled = os.fspath(name), {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"))}
    path = Path(name) if Path(name).is_file() else bundled.get(name.removeprefix("recipes/").removesuffix(".yaml"))
    if path is None:
        raise InputError(f"{name}: no such recipe file; the bundled recipes are {', '.join(bundled)}")
    if _SCHEMA.search(path.read_bytes().replace(b"\0", b"")):  # in UTF-16 too
        return {"schema_file": name}
    try:
        recipe = yaml.load(path.read_bytes(), yaml.BaseLoader)  # every value stays text, so `no` is not False
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path} is no recipe: it must hold `flag: value` lines. For data, use --train_file")
    recipe |= {flag: _with_numbers(one) for flag, one in recipe.items() if flag.endswith(("_kwargs", "_config"))}
    return {flag.replace("-", "_"): value for flag, value in recipe.items() if value not in ("", "null", "~", [])}


def _with_numbers(options: Any) -> Any:
    """Nothing declares the types of the options that `Trainer` passes on, so they go by their looks."""
    if isinstance(options, dict):
        return {name: _with_numbers(value) for name, value in options.items()}
    if isinstance(options, list):
        return list(map(_with_numbers, options))
    try:
        return json.loads(options) if options[:1] != "{" else options  # for YAML, `1e-6` is no number
    except ValueError:
        return {"yes": True, "True": True, "no": False, "False": False}.get(options, options)


def with_recipe(recipe: str | Path | None, flags: Flags) -> dict[str, Any]:
    """The recipe's flags, overridden by those of `flags` that are set."""
    return (read_recipe(recipe) if recipe else {}) | {flag: one for flag, one in flags.items() if one is not None}


def recipe_text(flags: Flags) -> str:
    """The inverse of `read_recipe`, but for a token, which is left out."""
    kept = {flag: value for flag, value in flags.items() if flag != "hub_token"}
    return yaml.safe_dump(kept, allow_unicode=True, sort_keys=False)


def read_command_line(argv: Sequence[str]) -> dict[str, Any]:
    """`[RECIPE] --flag value --list one two --switch --no_switch`. The last of a repeated flag counts."""
    recipes: list[str] = []
    given: dict[str, list[str]] = {}
    values = recipes
    for part in argv:
        if part.startswith("--"):
            flag, equals, value = part[2:].partition("=")
            flag = flag.replace("-", "_")
            if flag.startswith("no_"):
                flag, equals, value = flag[3:], "=", "false"
            values = given[flag] = [value] if equals else []
        else:
            values.append(part)
    if len(recipes) > 1:
        raise InputError(f"unexpected {recipes[1]!r}: give one recipe, then flags")
    flags = {flag: parts if len(parts) > 1 else parts[0] if parts else True for flag, parts in given.items()}
    return with_recipe(next(iter(recipes), None), flags)
