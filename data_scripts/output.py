"""Output files that appear whole or not at all."""

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .errors import InputError

_DRAFT = re.compile(r"\..+\.([0-9]{1,9})\.part")


def check_output(path: Path, inputs: Iterable[str | Path | None], suffixes: Sequence[str] = ()) -> None:
    if path.is_dir():
        raise InputError(f"the output {path} is a folder")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"the output {path} is also an input: choose another name")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"--output_file must end in {' or '.join(suffixes)}, and {path} does not")


def json_line(row: object) -> str:
    return json.dumps(row, ensure_ascii=False) + "\n"


def write_json_list(rows: Iterable[object], file: IO[str]) -> None:
    file.write("[\n")
    file.writelines(("," if number else " ") + json_line(row) for number, row in enumerate(rows))
    file.write("]\n")


@contextmanager
def whole_file(path: Path, *, tidy: bool = True) -> Iterator[IO[str]]:
    """A UTF-8 file that takes `path`'s place once the block has ended and the text is on disk.

    Without `tidy`, the folder is not searched for the file's old drafts.
    """
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if tidy:
            remove_dead_drafts(target.parent.glob(f".{glob.escape(target.name)}.*.part"))
        with draft.open("w", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def remove_dead_drafts(paths: Iterable[Path]) -> None:
    """Those that a killed process left."""
    for path in paths:
        if draft := _DRAFT.fullmatch(path.name):
            from psutil import pid_exists

            if not pid_exists(int(draft[1])):
                path.unlink(missing_ok=True)
