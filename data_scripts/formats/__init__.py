"""The registry of formats. Each module here that defines a `Format` adds it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import IO, Any, ClassVar, Self

from ..errors import InputError, suggest
from ..output import json_line, whole_file
from ..schema import Kind, Row
from .losses import parts_of
from .source import Source

type Items = Iterable[tuple[int | str, Row | InputError]]
"""Each row's number or its file's name, with its values or with its fault."""

_REGISTRY: dict[str, "Format"] = {}


@dataclass(frozen=True)
class Target:
    """Where rows go.

    Attributes:
        path: a file or a folder.
        source: the file or folder that they came from, which must come to no harm.
        overwrite: replace files that may be somebody's work.
        run: a digest of the input and of what is done to it. Only the same run may go on with an unfinished output.
    """

    path: Path
    source: Path | None = None
    overwrite: bool = False
    run: str | None = None

    def for_run(self, documents: Iterable[Any], run: object = None) -> Self:
        digest = sha256(repr(run).encode())
        for document in documents:
            digest.update(json_line(document).encode())
        return replace(self, run=digest.hexdigest())


class Format:
    """A subclass with a name is a registered format.

    Attributes:
        name: the value of `--format`.
        holds: the kinds of row that `write` takes. Records become documents for it, and documents records.
        loses: the kinds of `losses.Part` that it cannot hold.
        suffixes: the endings of output files that need no `--format`.
        negative_label: its own name for that label. It is read as the user's.
        is_general: it takes any columns, so formats that are built on it get to `detect` first.
        is_checked: `read` has checked its documents' entities and relations, to name faults in the format's own terms.
        is_table: `write` needs flat rows.
        is_binary: `write` uses the file's `buffer`.
    """

    name: ClassVar[str]
    holds: ClassVar[Sequence[Kind]] = ("records", "documents", "texts", "predictions")
    loses: ClassVar[Collection[str]] = ()
    suffixes: ClassVar[Sequence[str]] = ()
    negative_label: ClassVar[str] = ""
    is_general: ClassVar[bool] = False
    is_checked: ClassVar[bool] = False
    is_table: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "name"):
            _REGISTRY[cls.name] = cls()

    def detect(self, source: Source) -> bool:
        return False

    def read(self, source: Source) -> Items:
        """Rows with the schema's names. The caller checks them."""
        raise NotImplementedError

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        """Checked rows, all of one kind."""
        raise NotImplementedError

    def left_out(self, row: Row) -> Iterable[str]:
        """A name for each thing in a checked row that `write` cannot hold."""
        return (part for part in parts_of(row) if part in self.loses) if self.loses else ()

    def save(self, rows: Iterable[Row], target: Target) -> None:
        """A format of several files replaces this."""
        with whole_file(target.path) as file:
            self.write(rows, file)

    def unwritten(self, documents: Iterable[Any], target: Target) -> Iterable[Any]:
        """A format of several files checks here that each can be written, and leaves out those that are."""
        return documents


def numbered(
    items: Iterable[Any], convert: Callable[[Any], Row | None] | None = None, id_key: str | int | None = None
) -> Iterator[tuple[int, Any]]:
    """Each item as a row. One that `convert` cannot make sense of is a faulty row, and the others are still read.

    One for which it returns None is no data. `id_key` leads to an item's id, for the message.
    """
    for number, item in enumerate(items, 1):
        try:
            if (row := convert(item) if convert else item) is None and convert:
                continue
        except KeyError as error:
            row = InputError(f"it has no {error}")
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            row = InputError(str(error))
        if isinstance(row, InputError):
            with suppress(LookupError, TypeError):
                row = InputError(f"id {item[id_key]!s:.60}: {row}")
        is_row = isinstance(row, dict | InputError)
        yield number, row if is_row else InputError(f"expected an object, but found a {type(row).__name__} value")


def formats() -> dict[str, Format]:
    """By name, in the order in which they are tried."""
    _import_formats()
    return dict(sorted(_REGISTRY.items(), key=lambda item: (item[1].is_general, item[0])))


def writable_formats() -> dict[str, Format]:
    return {name: one for name, one in sorted(formats().items()) if one.holds}


def format_of(source: Source) -> Format:
    if found := next((one for one in formats().values() if one.detect(source)), None):
        return found
    raise InputError(f"it is in no known format. {readable_formats()}")


def readable_formats() -> str:
    """For a message."""
    names = sorted(name for name, one in formats().items() if type(one).read is not Format.read)
    return f"The formats are {', '.join(names)}"


def format_for(name: str | None, path: Path | None) -> Format:
    """The output's format: the one of that `name`, or else the one that its path suggests."""
    writable = writable_formats()
    by_suffix = {suffix: one for one in writable.values() for suffix in one.suffixes}
    listing = f"The formats are {', '.join(writable)}"
    if name or not path:
        if (name := name or "jsonl") not in writable:
            raise InputError(f"no format {name!r} can be written{suggest(name, writable)}. {listing}")
        return writable[name]
    if path.suffix.lower() not in by_suffix:
        raise InputError(
            f"{path} must end in one of {', '.join(filter(None, by_suffix))}, or needs --format. {listing}"
        )
    return by_suffix[path.suffix.lower()]


@cache
def _import_formats() -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
