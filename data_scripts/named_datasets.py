"""Data sets that have a name: the bundled sample, and those on the Hub."""

from functools import partial
from pathlib import Path
from typing import Any

from .errors import InputError
from .formats.source import Rows, object_rows, with_class_names
from .reading import Table
from .rows.columns import Columns

SAMPLE = Path(__file__).parent / "sample"


def open_dataset(name: str, config_name: str | None = None) -> tuple[Path | Table, Path | Table | None]:
    """The training split, and the validation split if there is one."""
    if name == "sample":
        return SAMPLE / "train.csv", SAMPLE / "validation.csv"
    from datasets import load_dataset

    try:
        splits = load_dataset(name, config_name)
    except Exception as error:  # `datasets` and its HTTP client share no base class
        raise InputError(f"cannot load the data set {name!r}: {error}") from None
    if "train" not in splits:
        raise InputError(f"the data set {name!r} has no train split, only {', '.join(splits)}")
    tables = {split: Table(f"{name} ({split})", partial(_rows, splits[split])) for split in splits}
    return tables["train"], tables.get("validation") or tables.get("dev")


def _rows(split: Any, columns: Columns) -> Rows:
    return object_rows(with_class_names(split, split.features.to_dict()), columns)
