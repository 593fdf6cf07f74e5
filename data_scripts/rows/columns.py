"""Which of a file's columns holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from ..errors import InputError, quote, suggest
from .cells import clean

LabelUse = Literal["required", "optional", "ignored"]

ENTITY_KEYS = {
    "word": ("word", "text"),
    "start": ("start_idx", "start"),
    "end": ("end_idx", "end"),
    "type": ("type",),
}
_ROLES = {"subject": ("subject_entity", "subject", "subj", "sub"), "object": ("object_entity", "object", "obj")}
RECORD_FIELDS: dict[str, Sequence[str]] = {
    "guid": ("guid", "id"),
    "sentence": ("sentence", "text"),
    "label": ("label", "relation"),
    "source": ("source",),
    "augmented_from": ("augmented_from",),
    **{f"{role}_entity": names for role, names in _ROLES.items()},
    **{
        f"{role}_{key}": [f"{name}_{ending}" for name in names for ending in endings]
        for role, names in _ROLES.items()
        for key, endings in ENTITY_KEYS.items()
    },
}


def _fold(name: object) -> str:
    return re.sub(r"[\s_.\-\ufeff]+", "", clean(str(name)).casefold())


class Columns:
    """Finds fields under their usual names, in any case and spacing.

    Args:
        names: each field's names, the preferred one first.
        required: groups of fields. A file needs one field of each group.
    """

    def __init__(self, names: Mapping[str, Sequence[str]], required: Iterable[Sequence[str]]) -> None:
        self._names = names
        self._required = list(required)
        self.find = lru_cache(maxsize=64)(self._find)

    def _find(self, header: tuple[Any, ...]) -> dict[str, int]:
        """The position of each field."""
        folded = [_fold(name) for name in header]
        found = {}
        for field, names in self._names.items():
            if name := next((name for name in map(_fold, names) if name in folded), None):
                if folded.count(name) > 1:
                    raise InputError(f"two columns are named {quote(header[folded.index(name)])}")
                found[field] = folded.index(name)
        return found

    def check(self, header: tuple[Any, ...]) -> dict[str, int]:
        found = self.find(header)
        for group in self._required:
            if found.keys().isdisjoint(group):
                wanted = " or ".join(repr(self._names[field][0]) for field in group)
                present = ", ".join(quote(name) for name in header[:20] if name)
                raise InputError(f"no column is named {wanted}; the columns are {present}{self._advice(group[0])}")
        return found

    def pick(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """A row's values by field."""
        values = list(row.values())
        return {field: values[position] for field, position in self.check(tuple(row)).items()}

    def _advice(self, field: str) -> str:
        return f". Name yours with --columns {field}=NAME" if "sentence" in self._names else ""


def record_columns(renamed: Mapping[str, str], labels: LabelUse) -> Columns:
    """`renamed` gives the user's column for a field."""
    names, required = dict(RECORD_FIELDS), [["sentence"], *([f"{role}_entity", f"{role}_word"] for role in _ROLES)]
    for name, column in renamed.items():
        field = next((field for field, usual in RECORD_FIELDS.items() if name in usual), None)
        if field is None:
            raise InputError(f"--columns takes FIELD=COLUMN, and {name!r} is no field{suggest(name, RECORD_FIELDS)}")
        names = {
            other: [one for one in usual if _fold(one) != _fold(column)] or usual for other, usual in names.items()
        }
        names[field] = [column]
        if field != "label" or labels != "ignored":
            required.append([field])
    return Columns(names, [*required, ["label"]] if labels == "required" else required)
