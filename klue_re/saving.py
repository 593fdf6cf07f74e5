"""Puts a model's files into a folder in place of an earlier model's, and loses no other file.

The summary has each saved file's digest, which is the proof that the file may be deleted.
"""

import json
import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import modeling_klue_re
from data_scripts import InputError

from .loading import patient_bars
from .model_folder import SETTINGS_FILES, SUMMARY_FILE, code_files, data_files, digest, read_json, read_summary

logger = logging.getLogger(__name__)

_STAGE = ".klue-re-saving"


def in_the_way(folder: Path) -> list[Path]:
    """The files that a model's would replace, and that no model saved there accounts for."""
    code = (path.name for path in Path(modeling_klue_re.__file__).parent.glob("[!_]*.py"))
    names = {*SETTINGS_FILES, "model.safetensors", *code} - _saved_files(folder).keys()
    if "identity" not in read_summary(folder):
        names.add(SUMMARY_FILE)
    return [folder / name for name in names if (folder / name).exists()]


@contextmanager
def staged(folder: Path, summary: Mapping[str, Any]) -> Iterator[Path]:
    """A place to save the model in. Its files move to `folder` once the block has succeeded."""
    stage = folder / _STAGE
    try:
        with writing_to(folder):
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir()
            yield stage
            files = {path.name: digest(path) for path in sorted(stage.iterdir())}
            content = json.dumps({**summary, "files": files}, ensure_ascii=False, indent=2)
            (stage / SUMMARY_FILE).write_text(content, "utf-8")
            share_mode(stage / SUMMARY_FILE)
            _move_in(stage, folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """A write that fails is told in one message."""
    try:
        with patient_bars():
            yield
    except Exception as error:
        # `safetensors`, `tokenizers` and `torch.save` report a full disk with no class of its own.
        if not (isinstance(error, OSError) or re.search("os error|inline_container", str(error))):
            raise
        advice = "Nothing is lost: once that is put right, the same command resumes"
        raise InputError(f"cannot save in {folder}: {error}. {advice}") from None


def share_mode(file: Path) -> None:
    """Give its neighbours the mode of `file`, the umask's: some libraries write files for their owner alone."""
    for path in filter(Path.is_file, file.parent.iterdir()):
        with suppress(FileNotFoundError, PermissionError):  # another process's draft, or a disk without modes
            shutil.copymode(file, path)


def _move_in(stage: Path, folder: Path) -> None:
    """Nothing loads a folder that has no config, so the old one goes first and the new one comes last."""
    for name, known in sorted(_saved_files(folder).items(), key=lambda file: file[0] != "config.json"):
        if (path := folder / name).is_file() and known in (None, digest(path)):
            path.unlink()
        elif name == "config.json":
            _set_aside(path)
    (stage / SUMMARY_FILE).replace(folder / SUMMARY_FILE)
    for file in sorted(stage.iterdir(), key=lambda file: file.name == "config.json"):
        _set_aside(folder / file.name)
        file.replace(folder / file.name)


def _saved_files(folder: Path) -> dict[str, str | None]:
    """The names of the saved model's files, with their digests where its summary has them."""
    if files := read_summary(folder).get("files"):
        return {Path(name).name: known for name, known in files.items()}
    if not {"format_version", "auto_map"} <= read_json(folder / "config.json").keys():
        return {}
    files = data_files(folder)
    with suppress(FileNotFoundError):
        files += code_files(folder)
    return dict.fromkeys(path.name for path in files)


def _set_aside(path: Path) -> None:
    if path.exists():
        names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        logger.warning(f"warning: {path} was not as a run wrote it, so it is kept as {kept.name}.")
