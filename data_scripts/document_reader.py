"""Every command gets its documents here: from brat, plain text, JSON, or a table's text column."""

import logging
from bisect import bisect
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from .documents import Document, line_starts
from .errors import BadRows, InputError
from .formats.brat.parsing import parse_brat
from .formats.source import JSON_SUFFIXES, format_of, read_rows, read_text
from .read_options import ReadOptions
from .rows.columns import RECORD_FIELDS, Columns
from .rows.documents import row_as_document

logger = logging.getLogger(__name__)

_FIELDS = {
    "guid": ("id", "guid"),
    "text": ("text", "sentence"),
    **{name: (name,) for name in ("entities", "relations", "other_lines")},
}
_ANY_FIELDS = Columns({**RECORD_FIELDS, "entities": ("entities",)}, [])
_KINDS = {"E": "events", "N": "normalizations", "#": "notes"}


def holds_documents(path: Path, *, raw: bool = False, columns: Mapping[str, str] | None = None) -> bool:
    """Whether `path` is brat, or its first row has a text and entities, and no subject. With `raw`, a text will do."""
    if path.is_dir() or path.suffix.lower() == ".ann":
        return True
    if path.suffix.lower() == ".txt":
        return raw or beside(path, ".ann").is_file()
    if columns and not columns.keys() <= {*_FIELDS["guid"], *_FIELDS["text"]}:
        return False
    if not raw and format_of(path) not in (*JSON_SUFFIXES, ".parquet"):
        return False
    _, first = next(read_rows(path, _ANY_FIELDS, long_rows=True), (0, None))
    if not isinstance(first, dict) or any(name.startswith("subject") for name in first):
        return False
    return ("sentence" in first or bool(columns)) and ("entities" in first or (raw and "label" not in first))


def read_documents(source: str | Path, options: ReadOptions | None = None, *, annotated: bool = True) -> list[Document]:
    """Read a file, or a folder of brat pairs.

    Args:
        source: an `.ann` file, a `.txt` file, a folder of those, or any table with a text column.
        options: for a table.
        annotated: whether entities are needed. If not, only an `.ann` file that is named as `source` is read.
    """
    path = Path(source)
    if path.is_dir():
        documents = _read_folder(path, annotated)
    elif path.suffix.lower() == ".ann":
        documents = [_read_pair(path, path.stem)]
    elif path.suffix.lower() == ".txt":
        documents = [_read_pair(path, path.stem) if annotated else {"id": path.stem, "text": read_text(path)}]
    else:
        documents = _read_table(path, annotated, options or ReadOptions())
    if unusable := sum(map(_unusable_lines, documents), Counter[str]()):
        kinds = ", ".join(f"{kind}: {count:,}" for kind, count in unusable.items())
        logger.info(f"{path}: no model can use {unusable.total():,} of the annotations, which are kept ({kinds}).")
    return documents


def beside(path: Path, suffix: str) -> Path:
    """The other file of a brat pair."""
    return next(filter(Path.is_file, map(path.with_suffix, (suffix, suffix.upper()))), path.with_suffix(suffix))


def _read_pair(path: Path, name: str) -> Document:
    annotations, text = beside(path, ".ann"), beside(path, ".txt")
    lines = read_text(annotations)
    if not text.is_file():
        raise InputError(f"{annotations} needs its text beside it, as {text.name}")
    return parse_brat(str(annotations), {"id": name, "text": read_text(text)}, lines)


def _read_folder(folder: Path, annotated: bool) -> list[Document]:
    files: dict[str, dict[str, Path]] = {".ann": {}, ".txt": {}}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).with_suffix("")
        if path.suffix.lower() in files and path.is_file() and not any(part.startswith(".") for part in name.parts):
            files[path.suffix.lower()][name.as_posix()] = path
    if not files[wanted := ".ann" if annotated else ".txt"]:
        raise InputError(f"{folder} is a folder with no {wanted} file in it")
    if not annotated:
        return [{"id": name, "text": read_text(path)} for name, path in files[".txt"].items()]
    if alone := sorted(files[".txt"].keys() - files[".ann"].keys()):
        logger.warning(f"{folder}: left out {len(alone):,} texts that have no .ann file, such as {alone[0]}.txt")
    return [_read_pair(path, name) for name, path in files[".ann"].items()]


def _read_table(path: Path, annotated: bool, options: ReadOptions) -> list[Document]:
    renamed = options.columns
    names = {
        field: next(([renamed[name]] for name in usual if name in renamed), usual) for field, usual in _FIELDS.items()
    }
    columns = Columns(names, [["text"], ["entities"]] if annotated else [["text"]])
    documents: list[Document] = []
    bad = BadRows(str(path))
    for number, row in read_rows(path, columns, long_rows=True):
        try:
            if isinstance(row, InputError):
                raise row
            if annotated and row["entities"] is None:
                raise InputError("it has no list of entities")
            documents.append(row_as_document(row, str(len(documents) + bad.count)))
        except InputError as error:
            bad.add(number, None, error)
    bad.settle(len(documents) + bad.count, skip=options.skip_bad_rows)
    return documents


def _unusable_lines(document: Document) -> Counter[str]:
    kinds = Counter(_KINDS.get(line.lstrip()[0], "on events or relations") for line in document.get("other_lines", []))
    starts = line_starts(document["text"])
    lines = [bisect(starts, entity["spans"][0][0]) for entity in document.get("entities", [])]
    crossing = sum(lines[one["subject"]] != lines[one["object"]] for one in document.get("relations", []))
    return kinds + Counter({"relations across sentences": crossing})
