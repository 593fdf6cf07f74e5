"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .errors import InputError


def check_output(path: Path, inputs: Iterable[str | Path | None]) -> None:
    if path.is_dir():
        raise InputError(f"the output {path} is a folder")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"the output {path} is also an input: choose another name")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 file that takes `path`'s place once the block has ended and the text is on disk."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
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
