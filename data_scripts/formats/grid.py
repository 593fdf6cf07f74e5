"""What the formats with a header and cells share."""

import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ..errors import InputError
from ..rows.columns import Columns
from ..schema import Row
from . import Items

MAX_ROWS_ABOVE_HEADER = 20
_INDEX = re.compile(r"\s*|Unnamed: \d+")


class Header(NamedTuple):
    """The better of two is the greater."""

    fields: int
    filled: int
    cells: tuple[Any, ...]


def best_header(rows: Iterable[Sequence[Any]], columns: Columns) -> Header:
    """The top row that names the most fields."""
    top = [tuple(row) for row in islice(rows, MAX_ROWS_ABOVE_HEADER + 1)] or [()]
    headers = [Header(len(columns.find(row)), min(sum(map(bool, row)), 3), row) for row in top]
    return max(headers, key=lambda header: header[:2])


def grid_rows(grid: Iterable[Sequence[Any]], header: tuple[Any, ...], renamed: Mapping[str, str]) -> Items:
    """The rows below `header`, numbered as a spreadsheet shows them. Numbered columns need no header."""
    grid, started = iter(grid), False
    if renamed and all(column.isdecimal() for column in renamed.values()):
        top = list(islice(grid, MAX_ROWS_ABOVE_HEADER))
        grid, width = chain(top, grid), max(map(len, top), default=0)
        if list(map(str, header)) != list(map(str, range(width))):  # as pandas names them
            header, started = tuple(map(str, range(1, width + 1))), True
    names = _distinct(header)
    for number, cells in enumerate(grid, 1):
        if tuple(cells) == header:  # joined files repeat it
            started = True
        elif not started or all(map(_is_blank, cells)):
            continue
        elif not all(map(_is_blank, cells[len(header) :])):
            yield number, InputError(f"it has {len(cells)} cells and the header {len(header)}: is a quote missing?")
        else:
            yield number, {name: cells[at] if at < len(cells) else None for at, name in names.items()}


@contextmanager
def spooled(rows: Iterable[Row]) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """The names of all columns, which the last row may still add to, and the rows that are not empty."""
    names: dict[str, None] = {}
    with TemporaryFile() as spool:
        count = 0
        for row in rows:
            names |= dict.fromkeys(row)
            if any(value is not None for value in row.values()):
                pickle.dump(row, spool)
                count += 1
        spool.seek(0)
        yield list(names), (pickle.load(spool) for _ in range(count))


def _distinct(header: Sequence[Any]) -> dict[int, str]:
    """The name at each position, without the index that pandas saves."""
    names, seen = {}, Counter[str]()
    for at, cell in enumerate(header):
        if cell is not None and not _INDEX.fullmatch(name := str(cell)):
            names[at] = f"{name}.{seen[name]}" if seen[name] else name
            seen[name] += 1
    return names


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()
