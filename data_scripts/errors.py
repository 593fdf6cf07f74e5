"""A user's mistakes, told with the file, the row and the cause."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from textwrap import indent

logger = logging.getLogger(__name__)

_ROWS_SHOWN = 5


class InputError(ValueError):
    """A `ValueError` for wrong data or flags. Its message names the cause, and is all that the command line prints."""


@contextmanager
def as_input_error(source: object = None) -> Iterator[None]:
    """The models' own code knows no `InputError`. It refuses input, and reports a missing extra, as Python does."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{source}: {error}" if source else str(error)) from None
    except ImportError as error:
        raise InputError(str(error)) from None


class BadRows:
    """Collects a file's faulty rows, so that one run shows how many there are."""

    def __init__(self, name: str, unit: str = "row") -> None:
        self.name = name
        self.unit = unit
        self.count = 0
        self.shown: list[str] = []

    def add(self, place: int | str, guid: str | None, cause: object) -> None:
        """`place` is a row's number, or its name. Every faulty file is shown."""
        self.count += 1
        if self.count <= _ROWS_SHOWN or self.unit == "file":
            place = f"{self.unit} {place}" if isinstance(place, int) else place
            self.shown.append(indent(f"{place}{f' (id {guid:.60})' if guid else ''}: {cause}", "  "))

    def _listing(self) -> str:
        more = [f"  and {self.count - len(self.shown):,} more"] if self.count > len(self.shown) else []
        return "\n".join(self.shown + more)

    def refuse(self, total: int, advice: str = "") -> None:
        if self.count:
            summary = f"{self.name}: {self.count:,} of {total:,} {self.unit}s cannot be used".removeprefix(": ")
            raise InputError(f"{summary}\n{self._listing()}\n{advice}".rstrip())

    def settle(self, total: int, *, skip: bool, quiet: bool = False) -> None:
        """Refuse the file, or with `skip` log what is left out."""
        if not total:
            raise InputError(f"{self.name} has no rows")
        if self.count == total or not skip:
            self.refuse(total, "Fix them, or leave them out with --skip_bad_rows." if self.count < total else "")
        if self.count and not quiet:
            logger.warning(f"{self.name}: skipped {self.count:,} of {total:,} {self.unit}s\n{self._listing()}")


def quote(value: object) -> str:
    """A value as a message shows it."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0)
    return f"; the nearest is {by_folded[nearest[0]]!r}" if nearest else ""
