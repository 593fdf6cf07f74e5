"""INCEpTION's and WebAnno's exports: WebAnno TSV 3, or a UIMA CAS as XMI or JSON. Each file is one document."""

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, cast
from urllib.parse import unquote

from ...errors import InputError, quote
from ...schema import Row
from .. import Format, Items, Source, numbered
from ..items import xml_safe
from ..losses import Part
from ..source import read_text
from .cas import TYPE_SYSTEM, own_types, parse_cas, to_xmi
from .tsv import parse_tsv

type File = Path | zipfile.Path

_START = re.compile(r'(?s)\s*(#FORMAT=WebAnno TSV 3|\{\s*"%[A-Z_]+"|(<\?.{,99}\?>\s*)?<xmi:XMI)')
_COPIES = {"curation": "the curated copy", "annotation": "the longest annotator's copy", "source": "the imported file"}
_NO_FILE_NAME = re.compile(r'\A\.|[%/\\:*?"<>|\0-\x1f]')


class Inception(Format):
    name = "inception"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.EVIDENCE, Part.FIELDS, Part.COLUMNS, Part.GIVEN, Part.NOTES)
    is_binary = True

    def detect(self, source: Source) -> bool:
        if _is_collection(source) and (source.annotated or not source.files([".txt"])):
            with suppress(zipfile.BadZipFile):
                return any(_files(_opened(source.path), Counter()))
        return bool(_START.match("\n".join(source.first_lines)))

    def read(self, source: Source) -> Items:
        files = (
            _files(_opened(source.path), source.notes) if _is_collection(source) else [(source.path.name, source.path)]
        )
        chosen: dict[str, str] = {}
        for name, file in files:
            [(_, document)] = numbered([(name, file)], lambda item: _document(item[0], item[1], chosen, source.notes))
            yield name, document

    def write(self, rows: Iterable[Row], file: Any) -> None:
        """A zip, as INCEpTION's own export of a CAS is."""
        types = own_types()
        with zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(TYPE_SYSTEM, types.to_xml())
            for document in rows:
                name = _NO_FILE_NAME.sub(lambda sign: f"%{ord(sign[0]):02X}", document["id"]) + ".xmi"
                if name in archive.NameToInfo:
                    raise InputError(f"each document needs a file name of its own, and {quote(name)} is repeated")
                archive.writestr(name, to_xmi(document, types))

    def left_out(self, row: Row) -> Iterable[str]:
        yield from super().left_out(row)
        if xml_safe(row["text"]) != row["text"]:
            yield Part.CONTROLS


def _is_collection(source: Source) -> bool:
    return source.is_folder or source.head.startswith(b"PK\x03\x04")


def _opened(file: File) -> File:
    return file if file.is_dir() else zipfile.Path(file if isinstance(file, Path) else file.open("rb"))


def _files(folder: File, notes: Counter[str], prefix: str = "") -> Iterator[tuple[str, File]]:
    """By name. `INITIAL_CAS` is a document as it was before anybody annotated it."""
    files: list[File] = [*folder.iterdir()] if isinstance(folder, zipfile.Path) else [*sorted(folder.iterdir())]
    if any(file.name.startswith("exportedproject") for file in files):
        yield from ((prefix + name, file) for name, file in _project(folder, notes))
        return
    for file in files:
        if file.name.startswith((".", "INITIAL_CAS")):
            continue
        if file.is_dir() or file.suffix.lower() == ".zip":
            yield from _files(_opened(file), notes, f"{prefix}{file.name}/")
        elif file.suffix.lower() in (".tsv", ".xmi", ".json"):
            with file.open("rb") as content:
                if _START.match(content.read(1000).decode("utf-8-sig", "replace")):
                    yield prefix + file.name, file


def _project(folder: File, notes: Counter[str]) -> Iterator[tuple[str, File]]:
    """One copy of each document. An annotator who has only opened it has a copy too, so the longest is taken."""
    copies: dict[str, dict[str, list[File]]] = defaultdict(dict)
    for part in _COPIES:
        for name, file in _files(folder / part, notes) if (folder / part).is_dir() else ():
            copies[name.partition("/")[0]].setdefault(part, []).append(file)
    for name, parts in sorted(copies.items()):
        part, files = next(iter(parts.items()))
        notes[f"documents of the project, read once each, from {_COPIES[part]}"] += 1
        yield name, max(files, key=lambda file: len(file.read_bytes()))


def _text(file: File) -> str:
    return read_text(file) if isinstance(file, Path) else file.read_bytes().decode("utf-8-sig")


def _document(name: str, file: File, chosen: dict[str, str], notes: Counter[str]) -> Row:
    content, types = _text(file).lstrip(), cast(File, file.parent) / TYPE_SYSTEM
    if content.startswith("<") and not types.exists():
        raise InputError(f"it needs the export's {TYPE_SYSTEM} beside it")
    is_tsv = content.startswith("#")
    layers = parse_tsv(content) if is_tsv else parse_cas(content, _text(types) if content.startswith("<") else None)
    return {"id": unquote(str(PurePosixPath(name.removesuffix(".gz")).with_suffix("")))} | layers.document(
        chosen, notes
    )
