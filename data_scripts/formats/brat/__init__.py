"""brat standoff: a `.txt` file with its annotations beside it, or a folder of those."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from ...errors import InputError
from ...schema import Row
from .. import Format, Items, Source, Target
from ..losses import Part
from ..source import read_text
from .folder import UNFINISHED, Corpus, beside
from .parsing import parse_brat
from .roles import Roles

logger = logging.getLogger(__name__)

_HALVES = (".a1", ".a2", ".rel")  # the BioNLP tasks keep entities and relations apart
_SUFFIXES = (".ann", *_HALVES)


class Brat(Format):
    name = "brat"
    holds = ("documents", "texts")
    loses = (Part.SCORES, Part.UNCHECKED, Part.EVIDENCE, Part.FIELDS)
    suffixes = (".ann", "")
    is_checked = True

    def detect(self, source: Source) -> bool:
        if source.is_folder:
            return source.annotated and bool(source.files(_SUFFIXES) or _unfinished(source))
        return source.suffix in _SUFFIXES or (
            source.annotated and source.suffix == ".txt" and bool(_parts(source.path))
        )

    def read(self, source: Source) -> Items:
        for folder in _unfinished(source):
            cause = "the run that wrote this folder did not finish, so documents are missing. Run it again to go on"
            yield f"{folder}/{UNFINISHED}".removeprefix("./"), InputError(cause)
        files = source.files(_SUFFIXES) if source.is_folder else {source.path.stem: source.path}
        if alone := sorted(source.files([".txt"]).keys() - files.keys()):
            logger.warning(f"{source.path}: left out {len(alone):,} texts with no .ann file, such as {alone[0]}.txt")
        roles = Roles()
        for name, path in files.items():
            try:
                document: Any = _read_pair(path, name, roles)
            except InputError as error:
                if not source.is_folder:
                    raise
                document = error
            yield name + path.suffix, document

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        raise InputError("brat is a pair of files: give --output_file NAME.ann, or --output_dir")

    def save(self, rows: Iterable[Row], target: Target) -> None:
        if target.run is None:  # none is written unless all can be
            rows = list(rows)
            target = target.for_run(rows)
            rows = list(self.unwritten(rows, target))
        Corpus(target).write(rows)

    def unwritten(self, documents: Iterable[Any], target: Target) -> Iterable[Any]:
        return filter(Corpus(target).claim, documents)


def _unfinished(source: Source) -> list[str]:
    marks = source.files([Path(UNFINISHED).suffix])
    return [Path(name).parent.as_posix() for name, path in marks.items() if path.name == UNFINISHED]


def _parts(path: Path) -> list[Path]:
    if (whole := beside(path, ".ann")).is_file() and path.suffix.lower() not in _HALVES:
        return [whole]
    return [part for suffix in _HALVES if (part := beside(path, suffix)).is_file()]


def _read_pair(path: Path, name: str, roles: Roles) -> Any:
    if not (text := beside(path, ".txt")).is_file():
        raise InputError(f"it needs its text beside it, as {text.name}")
    roles.read_configuration(path.parent)
    annotations = {part.name: read_text(part) for part in _parts(path)}
    return parse_brat({"id": name, "text": read_text(text)}, annotations, roles)
