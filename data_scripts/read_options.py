"""The options of reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .errors import InputError
from .labels import NO_RELATION, load_label_order


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself.

    Attributes:
        columns: the file's column for a field, as in `{"sentence": "문장"}`.
        label_order: the names of integer labels.
        skip_bad_rows: leave faulty rows out and log their number, instead of refusing the file.
        negative_label: the label which says that two entities are not related, or `none`.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    label_order: Sequence[str] | None = None
    skip_bad_rows: bool = False
    negative_label: str = NO_RELATION

    @classmethod
    def of(
        cls,
        *,
        columns: Mapping[str, str | int] | None = None,
        label_order: str | Path | Sequence[str] | None = None,
        skip_bad_rows: bool = False,
        negative_label: str | None = NO_RELATION,
        **unknown: object,
    ) -> Self:
        """From the values that the flags of the same names take."""
        if unknown:
            raise InputError(f"there is no option {min(unknown)!r}")
        order = load_label_order(str(label_order)) if isinstance(label_order, str | Path) else label_order
        names = {name: str(column) for name, column in dict(columns or {}).items()}
        return cls(names, order, skip_bad_rows, negative_label or "none")
