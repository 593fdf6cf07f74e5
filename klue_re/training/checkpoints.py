"""A run's checkpoints. Each is marked with its run's identity, which is the proof that it may be deleted."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from ..model_folder import read_json

_MARK = "run_identity.json"
_STATE = "trainer_state.json"


def numbered(folder: Path) -> list[Path]:
    """All that is named as a checkpoint is, newest first."""
    steps = {path: path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*")}
    return sorted((path for path in steps if steps[path].isdecimal()), key=lambda path: -int(steps[path]))


def mark(checkpoint: Path, identity: Mapping[str, Any]) -> Path:
    checkpoint.mkdir(exist_ok=True)
    (checkpoint / _MARK).write_text(json.dumps(identity))
    return checkpoint / _MARK


def identity_of(checkpoint: Path) -> dict[str, Any]:
    return {} if checkpoint.is_symlink() else read_json(checkpoint / _MARK)


def is_blank(checkpoint: Path) -> bool:
    """A kill may leave one with no more than the start of its mark."""
    return (
        checkpoint.is_dir() and not checkpoint.is_symlink() and all(file.name == _MARK for file in checkpoint.iterdir())
    )


def is_whole(checkpoint: Path) -> bool:
    """The first process writes the state last. The others write only their random state."""
    return bool(read_json(checkpoint / _STATE)) and all(map(is_zipfile, checkpoint.glob("rng_state*.pth")))


def remove(checkpoints: Iterable[Path]) -> None:
    """The state goes first and the mark last, so that what a kill leaves is known as broken, and as a run's."""
    for folder in checkpoints:
        for path in sorted(folder.iterdir(), key=lambda path: (path.name != _STATE, path.name == _MARK)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        folder.rmdir()
