"""A run's output folder. One run has it at a time, a kill leaves it ready to resume, and other files in it are safe.

Nothing is deleted without proof that a run wrote it: the summary has each saved file's digest, and each checkpoint
holds its run's identity.
"""

import json
import logging
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, Self
from zipfile import is_zipfile

from filelock import FileLock, Timeout

import modeling_klue_re
from data_scripts import InputError
from data_scripts.output import whole_file

from ..model_folder import SETTINGS_FILES, SUMMARY_FILE, code_files, data_files, digest, read_json, read_summary

logger = logging.getLogger(__name__)

OUT_OF_FOLD = "out_of_fold.jsonl"
_UNFINISHED = "unfinished_run.json"
_MARK = "run_identity.json"
_STAGE = ".klue-re-saving"
_LOCK = ".klue-re.lock"
_RUN_OWNED = re.compile(r"(checkpoint|fold)-\d+")
_CODE = [path.name for path in Path(modeling_klue_re.__file__).parent.glob("[!_]*.py")]
_SAVED_NAMES = (*SETTINGS_FILES, "model.safetensors", SUMMARY_FILE, *_CODE)


def differences(identity: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """An unset setting equals an absent one, so a new flag leaves earlier runs valid."""
    return ", ".join(sorted(key for key in {*identity, *other} if identity.get(key) != other.get(key)))


def check_apart(output_dir: Path, models: Iterable[str | Path | None]) -> None:
    """Refuse to save over a model that the command reads."""
    for model in (Path(name) for name in models if name and Path(name).exists()):
        place, output = model.resolve(), output_dir.resolve()
        if place == output or (
            place.is_relative_to(output) and _RUN_OWNED.fullmatch(place.relative_to(output).parts[0])
        ):
            raise InputError(f"--output_dir {output_dir} holds {model}, which this command reads: choose another")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder` and keep other runs out of it. A new folder that is still empty at the end goes again."""
    if folder.is_file():
        raise InputError(f"--output_dir {folder} is a file")
    is_new, lock = not folder.exists(), FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is writing in {folder}: wait for it, or choose another --output_dir") from None
    except OSError as error:
        raise InputError(f"cannot save in {folder}: {error}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # before the release, or it might be the next run's lock that goes
            (folder / _LOCK).unlink()
        lock.release()
        if is_new:
            with suppress(OSError):
                folder.rmdir()


class RunFolder:
    """Entering takes the lock, and refuses a folder that holds other work. A clean exit removes the checkpoints.

    Args:
        identity: all that decides the run's weights. A run resumes only checkpoints of the same identity.
        overwrite: whether another run's model or checkpoints may be replaced.
        reuse: whether this run's finished model is kept even under `overwrite`.
        writes: false in the processes of a distributed run that save nothing.

    Attributes:
        finished: the summary, if this very run has finished here and nothing is left to do.
        resuming: whether this very run has begun here, and not finished.
    """

    def __init__(
        self,
        path: str | Path,
        identity: Mapping[str, Any],
        *,
        overwrite: bool = False,
        reuse: bool = False,
        keep_checkpoints: bool = False,
        writes: bool = True,
    ) -> None:
        self.path = Path(path)
        self.identity = _without_paths(json.loads(json.dumps(identity, default=str)))
        self.overwrite, self.reuse, self.keep_checkpoints, self.writes = overwrite, reuse, keep_checkpoints, writes
        self.finished: dict[str, Any] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self.writes:
                stack.enter_context(locked(self.path))
            summary, self.resuming = read_summary(self.path), self._is_own(read_json(self.path / _UNFINISHED))
            is_done = (self.path / "config.json").is_file() and self._is_own(summary.get("identity"))
            if is_done and (not self.overwrite or (self.reuse and not self.resuming)):
                logger.info(f"{self.path} already holds this finished model. --overwrite_output_dir makes it again.")
                self.finished = summary
            else:
                self._check()
            self._lock = stack.pop_all()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._lock:
            if not error and self.writes and not self.keep_checkpoints:
                _remove(self._own_checkpoints())

    def begin(self, keep: Path | None = None) -> None:
        """Note that the run is under way. Half-written checkpoints go, and those of an earlier run except `keep`."""
        kept = [path for path in self._numbered() if keep and path.samefile(keep)]
        self._refuse(set(self._numbered()) - {*self._checkpoints(), *kept})
        _remove(set(self._checkpoints()) - {*kept, *self._resumable()})
        _write_json(self.path / _UNFINISHED, self.identity)

    def last_checkpoint(self) -> Path | None:
        return next(iter(self._resumable()), None)

    @contextmanager
    def checkpoint(self, step: int, *, limit: int | None, best: str | None) -> Iterator[None]:
        """Around the writing of one. Then the oldest go, down to `limit`, but never the `best`."""
        path = self.path / f"checkpoint-{step}"
        path.mkdir(exist_ok=True)
        (path / _MARK).write_text(json.dumps(self.identity))
        yield
        _share_mode(path / _MARK)
        if limit and limit > 0:
            by_worth = sorted(self._own_checkpoints(), key=lambda one: one.name not in (path.name, best))
            _remove(by_worth[max(limit, 2) :])

    @contextmanager
    def saving(self, summary: Mapping[str, Any]) -> Iterator[Path]:
        """A folder to save the model in. Once that has succeeded, its files take the place of the earlier model's."""
        stage = self.path / _STAGE
        try:
            with self.failed_writes():
                shutil.rmtree(stage, ignore_errors=True)
                stage.mkdir()
                yield stage
                files = {path.name: digest(path) for path in sorted(stage.iterdir()) if path.is_file()}
                _write_json(stage / SUMMARY_FILE, {**summary, "identity": self.identity, "files": files})
                _share_mode(stage / SUMMARY_FILE)
                self._move_in(stage)
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    @contextmanager
    def failed_writes(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # `safetensors`, `tokenizers` and `torch.save` report a full disk with no class of its own.
            if not (isinstance(error, OSError) or re.search("os error|inline_container", str(error))):
                raise
            advice = "Nothing is lost: once that is put right, the same command resumes"
            raise InputError(f"cannot save in {self.path}: {error}. {advice}") from None

    def _move_in(self, stage: Path) -> None:
        """Nothing loads a folder that has no config, so the old one goes first and the new one comes last."""
        _remove(set(self._checkpoints()) - set(self._own_checkpoints()))
        for name, known in sorted(self._saved_files().items(), key=lambda file: file[0] != "config.json"):
            if (path := self.path / name).is_file() and known in (None, digest(path)):
                path.unlink()
            elif name == "config.json":
                _set_aside(path)
        for file in sorted(stage.iterdir(), key=lambda file: (file.name != SUMMARY_FILE, file.name == "config.json")):
            if file.name != SUMMARY_FILE:
                _set_aside(self.path / file.name)
            file.replace(self.path / file.name)
        if read_json(self.path / _UNFINISHED):
            (self.path / _UNFINISHED).unlink()

    def _check(self) -> None:
        """Refuse to replace the user's files, and without `overwrite` another run's work."""
        summary, saved = read_summary(self.path), self._saved_files()
        known = {*saved, SUMMARY_FILE} if "identity" in summary else saved
        self._refuse([self.path / name for name in _SAVED_NAMES if name not in known and (self.path / name).exists()])
        if self.overwrite:
            return
        advice = "Choose another --output_dir, or replace it with --overwrite_output_dir"
        if (self.path / "config.json").is_file():
            raise InputError(f"{self.path} already holds a finished model. {advice}")
        other = read_json(self.path / _UNFINISHED) or summary.get("identity")
        has_parts = any(self.path.glob(f"*/**/{SUMMARY_FILE}")) if other else False  # folds and members lie below
        if other and not self._is_own(other) and (has_parts or any(map(_is_whole, self._checkpoints()))):
            changed = differences(other, self.identity)
            raise InputError(f"{self.path} holds an unfinished run that differs in {changed}. {advice}")

    def _refuse(self, in_the_way: Collection[Path]) -> None:
        if in_the_way:
            raise InputError(
                f"{self.path} holds {', '.join(sorted(path.name for path in in_the_way))}, which no run is known to "
                "have written there and this one might replace. Move that away, or choose another --output_dir"
            )

    def _saved_files(self) -> dict[str, str | None]:
        """The names of the saved model's files, with their digests where its summary has them."""
        if files := read_summary(self.path).get("files"):
            return {Path(name).name: known for name, known in files.items()}
        if not {"format_version", "auto_map"} <= read_json(self.path / "config.json").keys():
            return {}
        files = data_files(self.path)
        with suppress(FileNotFoundError):
            files += code_files(self.path)
        return dict.fromkeys(path.name for path in files)

    def _is_own(self, identity: Mapping[str, Any] | None) -> bool:
        return bool(identity) and not differences(identity or {}, self.identity)

    def _numbered(self) -> list[Path]:
        """Newest first."""
        found = [path for path in self.path.glob("checkpoint-*") if _RUN_OWNED.fullmatch(path.name)]
        return sorted(found, key=lambda path: -int(path.name.partition("-")[2]))

    def _checkpoints(self) -> list[Path]:
        """Those that a run of this folder wrote. A kill may have left one with no more than the start of its mark."""
        runs = read_json(self.path / _UNFINISHED), read_summary(self.path).get("identity")

        def is_known(path: Path) -> bool:
            mark = read_json(path / _MARK)
            return mark in runs if mark else all(file.name == _MARK for file in path.iterdir())

        return [path for path in self._numbered() if path.is_dir() and not path.is_symlink() and is_known(path)]

    def _own_checkpoints(self) -> list[Path]:
        return [path for path in self._checkpoints() if self._is_own(read_json(path / _MARK))]

    def _resumable(self) -> list[Path]:
        return list(filter(_is_whole, self._own_checkpoints())) if self.resuming else []


def _is_whole(checkpoint: Path) -> bool:
    """The first process writes the state last. The others write only their random state."""
    has_state = bool(read_json(checkpoint / "trainer_state.json"))
    return has_state and all(map(is_zipfile, checkpoint.glob("rng_state*.pth")))


def _remove(checkpoints: Iterable[Path]) -> None:
    """The state goes first and the mark last, so that what a kill leaves is known as broken, and as a run's."""
    for folder in checkpoints:
        for path in sorted(folder.iterdir(), key=lambda path: (path.name != "trainer_state.json", path.name == _MARK)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        folder.rmdir()


def _set_aside(path: Path) -> None:
    if path.exists():
        names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        logger.warning(f"warning: {path} was not as a run wrote it, so it is kept as {kept.name}.")


def _share_mode(file: Path) -> None:
    """Give its neighbours the mode of `file`, the umask's: some libraries write files for their owner alone."""
    for path in filter(Path.is_file, file.parent.iterdir()):
        with suppress(FileNotFoundError, PermissionError):  # another process's draft, or a disk without modes
            shutil.copymode(file, path)


def _without_paths(value: Any) -> Any:
    """A model's folder is passed around, so a local path is recorded by its digest."""
    if isinstance(value, dict):
        return {key: _without_paths(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    is_path = isinstance(value, str) and os.sep in value and os.path.exists(value)  # noqa: PTH110  # any text will do
    return sha256(os.fsencode(value)).hexdigest() if is_path else value


def _write_json(path: Path, content: object) -> None:
    with whole_file(path) as file:
        json.dump(content, file, ensure_ascii=False, indent=2)
