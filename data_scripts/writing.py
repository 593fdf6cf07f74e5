"""Documents out: as JSON Lines, brat, or a CSV of triples."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from .brat_writing import format_brat
from .document_reader import beside
from .documents import Document
from .errors import InputError, quote
from .formats.source import read_text
from .ids import refuse_ids, repeated
from .output import as_cells, check_output, json_line, whole_file

SUFFIXES = (".jsonl", ".ann", ".csv")
_ROLES = ("subject", "object")
_DETAILS = ("type", "spans", "attributes", "score")


class Destination:
    """A file, or a folder of brat pairs. It is checked at once, before any long work.

    Args:
        path: the file or the folder.
        is_folder: which of the two.
        source: where the `documents` were read.
        documents: those that will be written, with or without their results.
        overwrite: replace any brat files that are in the way.
    """

    def __init__(
        self, path: Path, source: Path, documents: Sequence[Document], *, is_folder: bool, overwrite: bool
    ) -> None:
        self.path = path
        self.annotation_files: list[Path] = []
        if is_folder:
            if path.is_file():
                raise InputError(f"the output folder {path} is a file")
            refuse_ids("each document needs a file name, and the input repeats", repeated(d["id"] for d in documents))
            self.annotation_files = [_file_for(path, document["id"]) for document in documents]
        else:
            check_output(path, [source], SUFFIXES)
            if path.suffix.lower() == ".ann":
                if len(documents) > 1:
                    raise InputError(f"an .ann file holds one document, not {len(documents):,}: use --output_dir")
                self.annotation_files = [path]
        if is_folder and source.resolve() in path.resolve().parents:
            raise InputError(f"{path} lies inside {source}, and would be read as part of it: choose another folder")
        for file, document in zip(self.annotation_files, documents, strict=False):
            check_output(file, [])
            if not overwrite:
                _check_pair(file, document, source, is_named=not is_folder)

    def write(self, documents: Iterable[Document]) -> None:
        if not self.annotation_files:
            with whole_file(self.path) as file:
                if self.path.suffix.lower() == ".csv":
                    _write_triples(file, documents)
                else:
                    file.writelines(map(json_line, documents))
            return
        for path, document in zip(self.annotation_files, documents, strict=True):
            with whole_file(path) as annotations:
                annotations.write(format_brat(document))
                text = beside(path, ".txt")
                if not (text.is_file() and read_text(text) == document["text"]):
                    with whole_file(text) as file:
                        file.write(document["text"])


def _file_for(folder: Path, name: str) -> Path:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or {"\\", "\0"} & set(name):
        raise InputError(f"the id {quote(name)} cannot name a file in {folder}")
    return folder / f"{name}.ann"


def _check_pair(annotations: Path, document: Document, source: Path, *, is_named: bool) -> None:
    """Annotations may be somebody's work. Only a file that the user named, on the same text, counts as a result."""
    text, advice = beside(annotations, ".txt"), "choose another output, or replace it with --overwrite"
    if text.exists() and read_text(text) != document["text"]:
        raise InputError(f"{text} holds another text, and {annotations.name} needs that name: {advice}")
    if annotations.exists() and read_text(annotations).strip():
        own = source / f"{document['id']}.ann" if source.is_dir() else beside(source, ".ann")
        if own.exists() and annotations.samefile(own):
            raise InputError(f"{annotations} holds the input's own annotations: {advice}")
        if not is_named:
            raise InputError(f"{annotations} holds annotations already: {advice}")


def _write_triples(file: IO[str], documents: Iterable[Document]) -> None:
    file.write("\ufeff")  # without it, Excel misreads accents
    writer = csv.writer(file)
    details = [f"{role}_{detail}" for role in _ROLES for detail in _DETAILS]
    writer.writerow(["document", "subject", "label", "object", "score", *details])
    for document in documents:
        for relation in document["relations"]:
            subject, object_ = (document["entities"][end] for end in (relation["subject"], relation["object"]))
            cells = [document["id"], subject["text"], relation["label"], object_["text"], relation.get("score")]
            for entity in subject, object_:
                spans = ";".join(f"{start} {end}" for start, end in entity["spans"])
                cells += [entity["type"], spans, " ".join(entity["attributes"]), entity.get("score")]
            writer.writerow(as_cells(cells))
