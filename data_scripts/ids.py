"""Checks for joining files by id."""

from collections import Counter
from collections.abc import Collection, Iterable

from .errors import InputError, quote


def repeated(guids: Iterable[str]) -> list[str]:
    return [guid for guid, count in Counter(guids).items() if count > 1]


def refuse_ids(complaint: str, guids: Collection[str]) -> None:
    if guids:
        shown = ", ".join(quote(guid) for guid in list(guids)[:5]) + (", ..." if len(guids) > 5 else "")
        raise InputError(f"{complaint} {len(guids):,} id{'s' if len(guids) > 1 else ''}: {shown}")
