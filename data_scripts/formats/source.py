"""A file of any supported format as numbered rows."""

import csv
import gzip
import io
import json
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast
from zipfile import BadZipFile

import chardet

from ..errors import InputError
from ..rows.cells import clean
from ..rows.columns import Columns

logger = logging.getLogger(__name__)

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MAX_ROW_LENGTH = 1_000_000
_MAX_ROWS_ABOVE_HEADER = 20
# Unicode, and the code pages in which Excel saves CSV.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949", "gb18030", "big5"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]
_IF_RAW_TEXT = "\nIt was read as a table. Raw text needs klue-re predict with an extractor or --ner_model."
_NO_ENCODING = "the text is in no single known encoding; save it as UTF-8"
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")

Rows = Iterator[tuple[int, dict[str, Any] | InputError]]
"""Each row's number, with its values by field or with its fault."""


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(path: Path, columns: Columns, *, long_rows: bool = False) -> Rows:
    """Stream a file. Rows are numbered from 1; in a table, as a spreadsheet shows them.

    With `long_rows`, a row of JSON may have any length, as a whole document may.
    """
    suffix = format_of(path)
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file")
    if suffix not in _FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_FORMATS)}, with or without .gz")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            read = partial(_json, long_rows=long_rows) if suffix in JSON_SUFFIXES else _FORMATS[suffix]
            yield from read(cast(IO[bytes], file), columns)
    except InputError as error:
        raise InputError(f"{path}: {error}{_IF_RAW_TEXT if suffix == '.txt' else ''}") from None
    except UnicodeError as error:
        raise InputError(f"{path}: {_NO_ENCODING} ({error})") from None
    except (OSError, EOFError, ValueError, KeyError, SyntaxError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: cannot be read as {suffix}: {error}") from None


def object_rows(objects: Iterable[Any], columns: Columns) -> Rows:
    """Rows that name their own fields."""
    for number, row in enumerate(objects, 1):
        try:
            if not isinstance(row, dict):
                raise InputError(f"expected an object, but found a {type(row).__name__} value")
            yield number, columns.pick(row)
        except InputError as error:
            if number == 1:  # the file's layout is at fault, not one row
                raise InputError(f"row 1: {error}") from None
            yield number, error


def decode(file: IO[bytes]) -> IO[str]:
    sample = file.read(200_000)
    file.seek(0)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        # UTF-8 with a few foreign bytes must fail on those, not turn into a code page's garbage.
        letters = [letter for letter in sample.decode("utf-8", "replace") if not letter.isascii()]
        if 2 * letters.count("\ufffd") <= len(letters):
            encoding = "utf-8"
        else:
            logger.info(f"Reading {file.name} as {encoding}. If its letters come out wrong, save it as UTF-8.")
    return io.TextIOWrapper(file, encoding, newline="")


def read_text(path: Path) -> str:
    """A text file with its line ends as they were saved."""
    try:
        with path.open("rb") as file:
            return decode(file).read()
    except UnicodeError as error:
        raise InputError(f"{path}: {_NO_ENCODING} ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_lines(path: Path) -> list[str]:
    """A text file's lines that are not blank."""
    return [clean(line).strip() for line in re.split(r"[\r\n]", read_text(path)) if line.strip()]


def _json_values(text: IO[str], long_rows: bool) -> Iterator[Any]:
    """The items of one list, or the values of JSON Lines, without holding the whole file."""
    decoder, buffer, count = json.JSONDecoder(), text.read(2 * MAX_ROW_LENGTH).lstrip(), 0
    in_list = buffer.startswith("[")
    at = int(in_list)
    while True:
        at = _BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        if len(buffer) - at < MAX_ROW_LENGTH and (more := text.read(MAX_ROW_LENGTH)):
            buffer, at = buffer[at:] + more, 0
        elif at == len(buffer):
            if in_list:
                raise InputError(f"the list breaks off after row {count}")
            return
        elif in_list and buffer[at] == "]":
            in_list, at = False, at + 1
        else:
            try:
                value, at = decoder.raw_decode(buffer, at)
            except RecursionError:
                raise InputError(f"row {count + 1} nests too deeply") from None
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or len(buffer) - error.pos < 100
                if long_rows and unfinished and (more := text.read(len(buffer))):
                    buffer, at = buffer[at:] + more, 0
                    continue
                is_long = len(buffer) - at >= MAX_ROW_LENGTH and not long_rows
                too_long = f", or is over {MAX_ROW_LENGTH:,} characters" if is_long else ""
                cause = f"{error.msg} {buffer[error.pos : error.pos + 30]!r}"
                raise InputError(f"row {count + 1} is not valid JSON{too_long}: {cause}") from None
            count += 1
            yield value


def _json(file: IO[bytes], columns: Columns, *, long_rows: bool = False) -> Rows:
    return object_rows(_json_values(decode(file), long_rows), columns)


def _parquet(file: IO[bytes], columns: Columns) -> Rows:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file)
    # `datasets` saves a ClassLabel as integers, and their names in the schema.
    about = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    rows = (row for batch in table.iter_batches(1024) for row in batch.to_pylist())
    return object_rows(with_class_names(rows, features), columns)


def with_class_names(rows: Iterable[dict[str, Any]], features: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Replace the integers of each `datasets.ClassLabel` column by their names."""
    classes = {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
    return (
        row | {column: names.get(row[column]) for column, names in classes.items() if column in row} for row in rows
    )


def _best_header(rows: Iterable[Sequence[Any]], columns: Columns) -> tuple[int, int, tuple[Any, ...]]:
    """The top row that names the most fields: how many, how many cells it fills, and the row."""
    top = [tuple(row) for row in islice(rows, _MAX_ROWS_ABOVE_HEADER + 1)] or [()]
    named = [(len(columns.find(row)), min(sum(map(bool, row)), 3), row) for row in top]
    return max(named, key=lambda candidate: candidate[:2])


def _grid_rows(grid: Iterable[Sequence[Any]], header: tuple[Any, ...], columns: Columns) -> Rows:
    if not any(header):
        return
    positions, started, number = columns.check(header), False, 0
    try:
        for number, cells in enumerate(grid, 1):
            if tuple(cells) == header:  # joined files repeat it
                started = True
            elif not started or all(map(_is_blank, cells)):
                continue
            elif not all(map(_is_blank, cells[len(header) :])):
                yield number, InputError(f"it has {len(cells)} cells and the header {len(header)}: is a quote missing?")
            else:
                yield number, {field: cells[at] if at < len(cells) else None for field, at in positions.items()}
    except csv.Error as error:
        raise InputError(f"row {number + 1} has a stray or missing quote, or too long a cell: {error}") from None


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _lines(text: IO[str]) -> Iterator[str]:
    text.seek(0)
    while line := text.readline(MAX_ROW_LENGTH + 1):
        if len(line) > MAX_ROW_LENGTH:
            raise InputError(f"a line is longer than the limit of {MAX_ROW_LENGTH:,} characters")
        yield line


def _delimited(file: IO[bytes], columns: Columns) -> Rows:
    """The separator is the one under which the header names the most fields."""
    text = decode(file)
    csv.field_size_limit(MAX_ROW_LENGTH)
    top = [line[:10_000] for line in islice(_lines(text), _MAX_ROWS_ABOVE_HEADER + 1)]
    headers = {
        mark: _best_header((next(csv.reader([line], delimiter=mark)) for line in top), columns) for mark in ",;\t|"
    }
    delimiter = max(headers, key=lambda mark: headers[mark][:2])
    dialect: dict[str, Any] = {
        "delimiter": delimiter,
        "skipinitialspace": all(name.startswith(" ") for name in headers[delimiter][2][1:]),
    }
    if delimiter == "\t" and not _is_well_quoted(csv.reader(_lines(text), strict=True, **dialect)):
        dialect["quoting"] = csv.QUOTE_NONE  # tab-separated files are often written with no quoting at all
    *_, header = _best_header((next(csv.reader([line], **dialect)) for line in top), columns)
    return _grid_rows(csv.reader(_lines(text), strict=True, **dialect), header, columns)


def _is_well_quoted(rows: Iterable[list[str]]) -> bool:
    try:
        for _ in rows:
            pass
    except csv.Error:
        return False
    return True


def _xlsx(file: IO[bytes], columns: Columns) -> Rows:
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs save wrong ones
        headers = {sheet: _best_header(sheet.values, columns) for sheet in book.worksheets}
        best, *others = sorted(headers, key=lambda sheet: -headers[sheet][0])
        if rivals := [sheet.title for sheet in others if headers[sheet][0] >= min(headers[best][0], 3) > 0]:
            raise InputError(f"the sheets {best.title!r} and {rivals[0]!r} both hold data: save each as its own file")
        yield from _grid_rows(best.values, headers[best][2], columns)


_FORMATS: dict[str, Callable[[IO[bytes], Columns], Rows]] = {
    **dict.fromkeys(JSON_SUFFIXES, _json),
    ".parquet": _parquet,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".xlsx": _xlsx,
}
