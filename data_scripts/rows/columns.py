"""Which of a file's columns holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from ..errors import InputError, quote, suggest
from ..schema import Kind
from .cells import clean, plain

LabelUse = Literal["required", "optional", "ignored"]

ENTITY_KEYS = {
    "word": ("word", "text"),
    "start": ("start_idx", "start"),
    "end": ("end_idx", "end"),
    "type": ("type",),
    "concept": ("concept",),
}
_ROLES = {"subject": ("subject_entity", "subject", "subj", "sub"), "object": ("object_entity", "object", "obj")}
RECORD_FIELDS: dict[str, Sequence[str]] = {
    "guid": ("guid", "id"),
    "sentence": ("sentence", "text"),
    "label": ("label", "relation"),
    "source": ("source",),
    "assertion": ("assertion",),
    "augmented_from": ("augmented_from",),
    **{f"{role}_entity": names for role, names in _ROLES.items()},
    **{
        f"{role}_{key}": [f"{name}_{ending}" for name in (role, *names) for ending in endings]
        for role, names in _ROLES.items()
        for key, endings in ENTITY_KEYS.items()
    },
}
DOCUMENT_FIELDS: dict[str, Sequence[str]] = {
    "guid": ("id", "guid"),
    "sentence": ("text", "sentence"),
    **{name: (name,) for name in ("entities", "relations", "given_entities", "other_lines")},
}
PREDICTION_FIELDS: dict[str, Sequence[str]] = {
    "guid": ("guid", "id"),
    "predicted": ("pred_label", "predicted_label", "prediction", "predicted", "pred"),
    **{name: (name,) for name in ("label", "score", "probs", "abstained")},
}
FIELDS = PREDICTION_FIELDS | DOCUMENT_FIELDS | RECORD_FIELDS


class LayoutError(InputError):
    """In the first row, it is a fault of the whole file."""


def _fold(name: object) -> str:
    return re.sub(r"[\s_.\-\ufeff]+", "", clean(str(name)).casefold())


class Columns:
    """Finds fields under their usual names, in any case and spacing.

    Args:
        names: each field's names, the preferred one first.
        required: groups of fields. A file needs one field of each group.
        renamed: the user's column for a field.
    """

    def __init__(
        self,
        names: Mapping[str, Sequence[str]],
        required: Iterable[Sequence[str]] = (),
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        self._usual, self._names, self._required = names, dict(names), list(required)
        for name, column in (renamed or {}).items():
            self._rename(name, column)
        self.find = lru_cache(maxsize=64)(self._find)
        self.layout = lru_cache(maxsize=64)(self._layout)

    def _rename(self, name: str, column: str) -> None:
        field = next((field for field, usual in FIELDS.items() if name in usual), None)
        if field is None:
            raise InputError(f"--columns takes FIELD=COLUMN, and {name!r} is no field{suggest(name, RECORD_FIELDS)}")
        for other, usual in self._names.items():
            self._names[other] = [one for one in usual if _fold(one) != _fold(column)] or usual
        if field in self._names:
            self._names[field] = [column]
            self._required += [[field]] if field != "label" else []

    def _find(self, header: tuple[Any, ...]) -> dict[str, int]:
        """The position of each field."""
        folded = [_fold(name) for name in header]
        found = {}
        for field, names in self._names.items():
            if name := next((name for name in map(_fold, names) if name in folded), None):
                if folded.count(name) > 1:
                    raise LayoutError(f"two columns are named {quote(header[folded.index(name)])}")
                found[field] = folded.index(name)
        return found

    def _layout(self, header: tuple[Any, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
        found = self.find(header)
        for group in self._required:
            if found.keys().isdisjoint(group):
                wanted = " or ".join(repr(self._names[field][0]) for field in group)
                present = ", ".join(quote(name) for name in header[:20] if name)
                raise LayoutError(
                    f"no column is named {wanted}; the columns are {present}{self._advice(group[0], header)}"
                )
        # A column that the user has displaced must not take the field's name back.
        taken = {_fold(self._usual[field][0]) for field in found}
        others = (name for position, name in enumerate(header) if position not in found.values())
        fields = {field: header[position] for field, position in found.items()}
        return fields, {f"{name}.1" if _fold(name) in taken else name: name for name in others}

    def split(self, row: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """A row's values by field, and its other columns."""
        fields, others = self.layout(tuple(row))
        values = {field: row[name] for field, name in fields.items()}
        return values, {new: plain(row[old]) for new, old in others.items()}

    def _advice(self, field: str, header: tuple[Any, ...]) -> str:
        if "sentence" not in self._names:
            return ""
        if not self.find(header) and any(len(str(cell).split()) > 2 or len(str(cell)) > 20 for cell in header):
            example = "sentence=2 subject=3 object=4 label=5" if "label" in self._names else "text=2 id=1"
            return f". The header seems to be missing: add one, or number the columns from 1, as in --columns {example}"
        return f". Name yours with --columns {self._usual[field][0]}=NAME, or number them if there is no header"


def any_columns(renamed: Mapping[str, str]) -> Columns:
    """Those of every kind of row."""
    return Columns(FIELDS, (), renamed)


def kind_of(row: Mapping[str, Any], renamed: Mapping[str, str]) -> Kind:
    positions = any_columns(renamed).find(tuple(row))
    found = positions.keys()
    roles = {field.partition("_")[0] for field in (*found, *renamed)} & _ROLES.keys()
    if roles == {"subject"} and "subject" in map(_fold, row) and "subject" not in renamed:
        roles = set()  # as a mail has one
    if "entities" in found and ("relations" in found or len(roles) < 2):
        return "documents" if list(row.values())[positions["entities"]] is not None else "texts"
    if "probs" in found or (
        "sentence" not in found and "guid" in found and not roles and found & {"label", "predicted"}
    ):
        return "predictions"
    return "texts" if "sentence" in found and not roles and "label" not in found else "records"
