"""What a format is given to look at: a file, a folder, or rows in memory."""

import gzip
import io
import json
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZipFile, is_zipfile

import chardet

from ..errors import InputError
from ..rows.cells import clean, plain

logger = logging.getLogger(__name__)

NO_ENCODING = "the text is in no single known encoding; save it as UTF-8"
MAX_ROW_LENGTH = 100_000_000
_HEAD = 200_000
_CHUNK = 1_000_000
# Unicode, and the code pages in which Excel saves CSV.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949", "gb18030", "big5"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


class Source:
    """A file, which may be gzipped or be JSON Lines in a zip, or a folder.

    Attributes:
        columns: the user's column for a field.
        annotated: whether annotations that lie beside a text are wanted.
        predicted: whether a model's answers are wanted, where a file has them beside the gold.
        notes: what a format has left out or had to choose, and how often. The user is told once.
    """

    predicted = False

    def __init__(self, path: Path, columns: Mapping[str, str], annotated: bool = True) -> None:
        self.path, self.columns, self.annotated = path, columns, annotated
        self.is_folder, self.notes = path.is_dir(), Counter[str]()
        self.suffix = "" if self.is_folder else Path(path.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else _unzipped(file)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """With its line ends as they were saved."""
        with self.open() as file, io.TextIOWrapper(file, self._encoding, newline="") as text:
            yield text

    @cached_property
    def head(self) -> bytes:
        """The file's first bytes."""
        if self.is_folder:
            return b""
        with self.open() as file:
            return file.read(_HEAD)

    @cached_property
    def first_lines(self) -> list[str]:
        """Empty, if the file is not text."""
        is_archive = self.head.startswith((b"PK\x03\x04", b"PAR1"))
        text = "" if is_archive or not self.head else self.head.decode(self._encoding, "replace")
        lines = re.split(r"\r\n?|\n", text, maxsplit=50)[:50]
        return lines if text and "\0" not in lines[0] else []

    @property
    def first_line(self) -> str:
        """That is not blank."""
        return next(filter(str.strip, self.first_lines), "")

    @property
    def is_binary(self) -> bool:
        return bool(self.head) and not self.first_lines

    @cached_property
    def first_object(self) -> dict[str, Any]:
        """Of JSON Lines or a JSON list, or the whole of one JSON object. Anything else gives an empty one."""
        if "".join(self.first_lines).lstrip().startswith(("{", "[")):
            with suppress(InputError):
                if isinstance(first := next(iter(self.objects()), None), dict):
                    return first
        return {}

    def objects(self) -> Iterable[Any]:
        """The items of one JSON list, or the values of JSON Lines, without holding the whole file."""
        with self.open_text() as text:
            yield from _json_values(text)

    def look_ahead(self) -> Iterator[dict[str, Any]]:
        """For `detect`: the objects that can be seen without using them up, as far as they are sound."""
        with suppress(InputError):
            yield from (row for row in self.objects() if isinstance(row, dict))

    def blocks(self, start: re.Pattern[str]) -> Iterator[tuple[str, list[str]]]:
        """The lines that are not blank, cut before each that matches. With each block comes the match's first group."""
        name, block = "", list[str]()
        with self.open_text() as text:
            for line in filter(str.strip, text):
                if found := start.match(line := line.lstrip("\ufeff").rstrip("\r\n")):
                    yield from [(name, block)] if block else []
                    name, block = found[1], []
                block.append(line)
        yield name, block

    def files(self, suffixes: Collection[str]) -> dict[str, Path]:
        """A file for each name in the folder or below it. A name is the path there, less the suffix."""
        return {name: path for name, path in self._files if path.suffix.lower() in suffixes}

    @cached_property
    def _files(self) -> list[tuple[str, Path]]:
        paths = sorted(self.path.rglob("*")) if self.is_folder else []
        named = ((path.relative_to(self.path).with_suffix("").as_posix(), path) for path in paths if path.is_file())
        return [(name, path) for name, path in named if "/." not in f"/{name}"]

    @cached_property
    def _encoding(self) -> str:
        found = chardet.detect(self.head, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"]
        if not found or found.lower().startswith("utf"):
            return found or "utf-8"
        # UTF-8 with a few foreign bytes must fail on those, not turn into a code page's garbage.
        letters = [letter for letter in self.head.decode("utf-8", "replace") if not letter.isascii()]
        if 2 * letters.count("\ufffd") <= len(letters):
            return "utf-8"
        logger.info(f"Reading {self.path} as {found}. If its letters come out wrong, save it as UTF-8.")
        return found


class InMemory(Source):
    """Dicts, texts, a DataFrame or a `datasets` object. To a format, they look like a JSON list."""

    def __init__(self, rows: Any, columns: Mapping[str, str]) -> None:
        self.columns, self.annotated, self.is_folder = columns, True, False
        self.path, self.suffix, self.head, self.notes = Path(), ".json", b"", Counter()
        self._features = rows.features.to_dict() if hasattr(getattr(rows, "features", None), "to_dict") else {}
        self._rows = _rows_of(rows)
        first = list(islice(self._rows, 1))
        if isinstance(self._rows, Iterator):
            self._rows = chain(first, self._rows)
        self.first_object = first[0] if first and isinstance(first[0], dict) else {}

    def objects(self) -> Iterable[Any]:
        rows = ({"text": row} if isinstance(row, str) else plain(row) for row in self._rows)
        return with_class_names(rows, self._features)

    def look_ahead(self) -> Iterator[dict[str, Any]]:
        return iter([self.first_object]) if isinstance(self._rows, Iterator) else super().look_ahead()


def _unzipped(file: IO[bytes]) -> IO[bytes]:
    """doccano's download is a zip, with JSON Lines for each annotator. Any other zip stays as it is."""
    if is_zipfile(file):
        archive = ZipFile(file)
        names = [name for name in archive.namelist() if not name.endswith("/") and "/." not in f"/{name}"]
        if {Path(name).suffix for name in names} == {".jsonl"}:
            if len(names) > 1:
                raise InputError(f"it holds {', '.join(names):.200}. Unpack it, and give the file that you want")
            return archive.open(names[0])
    file.seek(0)
    return file


def _rows_of(rows: Any) -> Iterable[Any]:
    if hasattr(rows, "iterrows"):
        named = [name for name in rows.index.names if name is not None and name not in rows.columns]
        return (rows.reset_index(named) if named else rows).to_dict("records")
    if hasattr(rows, "with_format") and not isinstance(rows, Mapping):
        return rows.with_format(None)
    if hasattr(rows, "to_arrow") or hasattr(rows, "schema"):  # Polars and Arrow
        return (rows.to_arrow() if hasattr(rows, "to_arrow") else rows).to_pylist()
    if isinstance(rows, Mapping):
        if any(hasattr(value, "features") for value in rows.values()):
            raise InputError(f"choose one of the data set's splits: {', '.join(rows)}")
        if any(isinstance(value, str) for value in rows.values()):
            return [rows]
        try:
            return [dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True)]
        except (TypeError, ValueError):
            raise InputError("a dict must be one row, or hold equally long columns") from None
    if not isinstance(rows, Iterable):
        raise InputError(f"expected a path, a list of dicts, a DataFrame or a data set, not {type(rows).__name__}")
    return rows


def with_class_names(rows: Iterable[dict[str, Any]], features: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Replace the integers of each `datasets.ClassLabel` column by their names."""
    classes = {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
    if not classes:
        return iter(rows)
    return (
        row | {column: names.get(row[column]) for column, names in classes.items() if column in row} for row in rows
    )


def read_text(path: Path) -> str:
    """A text file with its line ends as they were saved."""
    try:
        with Source(path, {}).open_text() as text:
            return text.read()
    except UnicodeError as error:
        raise InputError(f"{path}: {NO_ENCODING} ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_lines(path: Path) -> list[str]:
    """A text file's lines that are not blank."""
    return [clean(line).strip() for line in re.split(r"[\r\n]", read_text(path)) if line.strip()]


def _json_values(text: IO[str]) -> Iterator[Any]:
    decoder, buffer, count = json.JSONDecoder(), text.read(2 * _CHUNK).lstrip(), 0
    in_list = buffer.startswith("[")
    at = int(in_list)
    while True:
        at = _BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        if len(buffer) - at < _CHUNK and (more := text.read(_CHUNK)):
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
                if unfinished and len(buffer) - at > MAX_ROW_LENGTH:
                    raise InputError(
                        f"row {count + 1} is longer than the limit of {MAX_ROW_LENGTH:,} characters"
                    ) from None
                if unfinished and (more := text.read(len(buffer))):
                    buffer, at = buffer[at:] + more, 0
                    continue
                cause = f"{error.msg} {buffer[error.pos : error.pos + 30]!r}"
                raise InputError(f"row {count + 1} is not valid JSON: {cause}") from None
            count += 1
            yield value
