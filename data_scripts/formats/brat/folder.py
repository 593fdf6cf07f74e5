"""Writes brat files without harm to anybody's annotations, and so that a stopped run can go on."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ...output import check_output, json_line, remove_dead_drafts, whole_file
from .. import Target
from ..source import read_text
from .formatting import format_brat

UNFINISHED = "UNFINISHED.jsonl"
# It would leave the folder, be hidden from the reader, or share its file with another id.
_NO_FILE_NAME = re.compile(r"(\A|/)([./]|\Z)|[\\\0]")
_ADVICE = "choose another output, or replace it with --overwrite"


def beside(path: Path, suffix: str) -> Path:
    """Another file of the same document."""
    return next(filter(Path.is_file, map(path.with_suffix, (suffix, suffix.upper()))), path.with_suffix(suffix))


class Corpus:
    """One `.ann` file, or a folder.

    Until its last document is written, a folder holds `UNFINISHED`. The first line of that file names the run, and
    each further one has a document's id and the digest of its annotations, which proves that they are the run's.
    """

    def __init__(self, target: Target) -> None:
        self.target, self.path = target, target.path
        self.is_folder = self.path.is_dir() or self.path.suffix.lower() != ".ann"
        self.journal = self.path / UNFINISHED
        self.written: dict[str, str] = {}
        self._ids: set[str] = set()
        if not self.is_folder:
            return
        if self.path.is_file():
            raise InputError(f"the output folder {self.path} is a file")
        if target.source and target.source.resolve() in self.path.resolve().parents:
            raise InputError(f"{self.path} lies inside {target.source}, and would be read as part of it")
        if self.journal.exists():
            run, *lines = self.journal.read_text("utf-8", "replace").split("\n")
            if run == json.dumps({"run": target.run}):
                for line in lines:
                    with suppress(ValueError):  # the run may have stopped within a line
                        self.written |= json.loads(line)
            elif not target.overwrite:
                raise InputError(f"{self.path} holds an unfinished run of another model, input or options: {_ADVICE}")

    def claim(self, document: Any) -> Path | None:
        """The document's `.ann` file, unless this run has written it already."""
        name = document["id"]
        if self._ids and not self.is_folder:
            raise InputError("an .ann file holds one document, and there are more: use --output_dir")
        if name in self._ids:
            raise InputError(f"each document needs a file name of its own, and the id {quote(name)} is repeated")
        self._ids.add(name)
        if self.is_folder and _NO_FILE_NAME.search(name):
            raise InputError(f"the id {quote(name)} cannot name a file in {self.path}")
        path = self.path / f"{name}.ann" if self.is_folder else self.path
        check_output(path, [])
        if name in self.written and path.exists() and _digest(path.read_bytes()) == self.written[name]:
            return None
        if not self.target.overwrite:
            self._check_pair(path, document)
        return path

    def write(self, documents: Iterable[Any]) -> None:
        if not self.is_folder:
            for document in [document for document in documents if self.claim(document)]:
                _write_pair(self.path, document["text"], format_brat(document))
            return
        with whole_file(self.journal) as journal:
            journal.write(json_line({"run": self.target.run}) + json_line(self.written))
        remove_dead_drafts(self.path.rglob(".*.part"))
        with self.journal.open("a", encoding="utf-8", buffering=1) as journal:
            for document in documents:
                if path := self.claim(document):
                    annotations = format_brat(document)
                    journal.write(json_line({document["id"]: _digest(annotations.encode())}))
                    _write_pair(path, document["text"], annotations, tidy=False)
        self.journal.unlink()

    def _check_pair(self, annotations: Path, document: Any) -> None:
        """Annotations may be somebody's work. Only a file that the user named, on the same text, counts as a result."""
        text, source = beside(annotations, ".txt"), self.target.source
        if text.exists() and read_text(text) != document["text"]:
            raise InputError(f"{text} holds another text, and {annotations.name} needs that name: {_ADVICE}")
        if annotations.exists() and read_text(annotations).strip():
            own = source and (source / f"{document['id']}.ann" if source.is_dir() else beside(source, ".ann"))
            if own and own.exists() and annotations.samefile(own):
                raise InputError(f"{annotations} holds the input's own annotations: {_ADVICE}")
            if self.is_folder:
                raise InputError(f"{annotations} holds annotations already: {_ADVICE}")


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _write_pair(path: Path, text: str, annotations: str, *, tidy: bool = True) -> None:
    with whole_file(path, tidy=tidy) as file:
        file.write(annotations)
        if not ((text_path := beside(path, ".txt")).is_file() and read_text(text_path) == text):
            with whole_file(text_path, tidy=tidy) as text_file:
                text_file.write(text)
