"""Data sets that have a name: the bundled sample, and those on the Hub."""

from pathlib import Path

from .errors import InputError
from .reading import Table, read

SAMPLE = Path(__file__).parent / "sample"


def open_dataset(name: str, config_name: str | None = None) -> tuple[Path | Table, Path | Table | None]:
    """The training split, and the validation split if there is one."""
    if name == "sample":
        return _sample(config_name)
    from datasets import load_dataset

    try:
        splits = load_dataset(name, config_name)
    except Exception as error:  # `datasets` and its HTTP client share no base class
        raise InputError(f"cannot load the data set {name!r}: {error}") from None
    if "train" not in splits:
        raise InputError(f"the data set {name!r} has no train split, only {', '.join(splits)}")
    tables = {split: Table(f"{name} ({split})", splits[split]) for split in splits}
    return tables["train"], tables.get("validation") or tables.get("dev")


def _sample(config_name: str | None) -> tuple[Path | Table, Path]:
    if config_name == "documents":
        return SAMPLE / "documents.jsonl", SAMPLE / "documents_validation.jsonl"
    if config_name == "bilingual":
        return Table("the sample", read(SAMPLE / "train.csv") + read(SAMPLE / "pairs.csv")), SAMPLE / "validation.csv"
    if config_name not in (None, "records"):
        raise InputError(f"the sample has no configuration {config_name!r}: choose records, bilingual or documents")
    return SAMPLE / "train.csv", SAMPLE / "validation.csv"
