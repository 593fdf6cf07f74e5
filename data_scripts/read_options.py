"""The options of both readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself.

    Attributes:
        columns: the file's column for a field, as in `{"sentence": "문장"}`.
        label_order: the names of integer labels.
        skip_bad_rows: leave faulty rows out and log their number, instead of refusing the file.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    label_order: Sequence[str] | None = None
    skip_bad_rows: bool = False
