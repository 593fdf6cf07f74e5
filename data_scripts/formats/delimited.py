"""Tables as text, separated by commas, semicolons, tabs or bars."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from typing import IO, Any

from ..errors import InputError
from ..rows.columns import any_columns
from ..rows.tables import is_own_header
from ..schema import Row
from . import Format, Items, Source
from .grid import Header, best_header, grid_rows, spooled
from .source import MAX_ROW_LENGTH

# The limit on a cell's length is state of the module. A copy of our own leaves the process's limit as it is.
_csv: Any = module_from_spec(_spec := find_spec("_csv"))  # type: ignore[arg-type]
_spec.loader.exec_module(_csv)  # type: ignore[union-attr]
_csv.field_size_limit(MAX_ROW_LENGTH)
# A spreadsheet runs such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"(?!'*-[0-9.]+\Z)'*(\s*[=+\-@]|[\t\r])")


class Csv(Format):
    name = "csv"
    suffixes = (".csv",)
    is_general = is_table = True
    separator = ","

    def detect(self, source: Source) -> bool:
        """Prose may have a line that reads "Text", so one known name is enough only if the file's name agrees."""
        if source.is_binary or source.first_object:
            return False
        if source.suffix in self.suffixes or (source.columns and source.suffix in (".txt", ".tab", ".dat")):
            return True
        found = any_columns(source.columns).find(_header(source, _separator(source)).cells)
        return len(found) > 1 and not found.keys().isdisjoint({"sentence", "probs", "predicted"})

    def read(self, source: Source) -> Items:
        separator = _separator(source)
        padded = all(name.startswith(" ") for name in _header(source, separator).cells[1:])
        dialect: dict[str, Any] = {"skipinitialspace": padded}
        if separator == "\t" and not _is_well_quoted(_cells(source, separator, **dialect)):
            dialect["quoting"] = csv.QUOTE_NONE  # tab-separated files are often written with no quoting at all
        header, grid = _header(source, separator, **dialect).cells, _cells(source, separator, **dialect)
        if is_own_header(header):
            grid = ([cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row] for row in grid)
        return grid_rows(grid, header, source.columns)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        with spooled(rows) as (names, rows):
            if names != ["id", "pred_label", "probs"]:  # the competition's own file has no mark
                file.write("\ufeff")  # without it, Excel misreads Korean and accents
            writer = csv.writer(file, delimiter=self.separator)
            writer.writerow(map(_as_text, names))
            writer.writerows([_as_text(row.get(name)) for name in names] for row in rows)


class Tsv(Csv):
    name = "tsv"
    suffixes = (".tsv",)
    separator = "\t"


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _top(source: Source, separator: str, **dialect: Any) -> list[list[str]]:
    return [next(csv.reader([line[:10_000]], delimiter=separator, **dialect), []) for line in source.first_lines]


def _header(source: Source, separator: str, **dialect: Any) -> Header:
    return best_header(_top(source, separator, **dialect), any_columns(source.columns))


def _separator(source: Source) -> str:
    """The one under which the header names the most fields, or else the most lines have equally many cells."""

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in _top(source, separator) if len(cells) > 1)
        named = best_header(_top(source, separator), any_columns({} if numbers else source.columns)).fields
        is_alone = named == 1 and len(_header(source, separator).cells) == 1
        return named, 0 if is_alone else max(widths.values(), default=0)

    numbers = all(column.isdecimal() for column in source.columns.values())
    fits = {separator: fit(separator) for separator in ("\t,;|" if source.suffix != ".csv" else ",\t;|")}
    return max(fits, key=fits.__getitem__)


def _cells(source: Source, separator: str, **dialect: Any) -> Iterator[list[str]]:
    number = 0
    with source.open_text() as text:
        try:
            for cells in _csv.reader(_lines(text), delimiter=separator, strict=True, **dialect):
                number += 1
                yield cells
        except _csv.Error as error:
            raise InputError(f"row {number + 1} has a stray or missing quote, or too long a cell: {error}") from None


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_ROW_LENGTH + 1):
        if len(line) > MAX_ROW_LENGTH:
            raise InputError(f"a line is longer than the limit of {MAX_ROW_LENGTH:,} characters")
        yield line


def _is_well_quoted(rows: Iterable[list[str]]) -> bool:
    try:
        for _ in rows:
            pass
    except InputError:
        return False
    return True
