"""Checks for joining files by id."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from .errors import InputError, quote


def repeated(guids: Iterable[str]) -> list[str]:
    return [guid for guid, count in Counter(guids).items() if count > 1]


def find_rows(path: object, guids: Sequence[str], wanted: Collection[str]) -> dict[str, int]:
    """The row of each of a prediction file's `guids`, which must be distinct and include the `wanted` ones."""
    refuse_ids(f"{path} repeats", repeated(guids))
    position = {guid: index for index, guid in enumerate(guids)}
    refuse_ids(f"{path} has no prediction for", [guid for guid in wanted if guid not in position])
    return position


def refuse_ids(complaint: str, guids: Collection[str]) -> None:
    if guids:
        shown = ", ".join(quote(guid) for guid in list(guids)[:5]) + (", ..." if len(guids) > 5 else "")
        raise InputError(f"{complaint} {len(guids):,} id{'s' if len(guids) > 1 else ''}: {shown}")
