"""A recipe is a YAML file of flags."""

import json
from collections.abc import Iterable
from pathlib import Path

import yaml

from data_scripts import InputError
from data_scripts.output import whole_file

_HERE = Path(__file__).parent
# Inside the package once installed, and beside it in a checkout.
BUNDLED = _HERE / "bundled_recipes" if (_HERE / "bundled_recipes").is_dir() else _HERE.parent / "recipes"
_KEY_VALUE_FLAGS = ("columns", "type_words", "ner_types")
_SWITCHES = ("skip_bad_rows", "overwrite_output_dir", "keep_checkpoints")


def recipe_flags(name: str) -> list[str]:
    """`name` is a file, or a bundled recipe such as `klue`."""
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"))}
    path = Path(name) if Path(name).is_file() else bundled.get(name.removeprefix("recipes/").removesuffix(".yaml"))
    if path is None:
        raise InputError(f"{name}: no such recipe file; the bundled recipes are {', '.join(bundled)}")
    try:
        recipe = yaml.load(path.read_bytes(), yaml.BaseLoader)  # every value stays text, so `no` is not False
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path} is no recipe: it must hold `flag: value` lines. For data, use --train_file")
    return [part for flag, value in recipe.items() for part in _as_flag(flag, value)]


def _as_flag(flag: str, value: object) -> list[str]:
    if value in ("", "null", "~"):
        return []
    if flag in _SWITCHES:
        return [f"--{flag}"] if str(value).lower() in ("true", "yes") else []
    if isinstance(value, dict) and flag in _KEY_VALUE_FLAGS:
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list):
        return [f"--{flag}", *map(str, value)] if value else []
    return [f"--{flag}={json.dumps(value) if isinstance(value, dict) else value}"]


def write_recipe(path: Path, flags: Iterable[str]) -> None:
    """The inverse of `recipe_flags`. The last of a repeated flag counts, and a token is left out."""
    values: dict[str, list[str]] = {}
    for part in flags:
        if part.startswith("--"):
            flag, equals, value = part[2:].partition("=")
            current = values[flag.replace("-", "_")] = [value] if equals else []
        else:
            current.append(part)
    values.pop("hub_token", None)
    recipe = {flag: parts if len(parts) > 1 else parts[0] if parts else "true" for flag, parts in values.items()}
    with whole_file(path) as file:
        yaml.dump(recipe, file, _TextDumper, allow_unicode=True, sort_keys=False)


class _TextDumper(yaml.SafeDumper):
    """Leaves numbers unquoted: a recipe's values are all read as text."""

    yaml_implicit_resolvers = {}
