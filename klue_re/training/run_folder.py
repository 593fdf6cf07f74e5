"""A run's output folder. One run has it at a time, a kill leaves it ready to resume, and other work in it is safe."""

import json
import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from data_scripts import InputError
from data_scripts.output import whole_file

from ..model_folder import SUMMARY_FILE, read_json, read_summary
from ..saving import in_the_way, share_mode, staged
from . import checkpoints

logger = logging.getLogger(__name__)

_UNFINISHED = "unfinished_run.json"
_LOCK = ".klue-re.lock"
_RUN_OWNED = re.compile(r"(checkpoint|fold)-\d+")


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
                checkpoints.remove(self._own_checkpoints())

    def begin(self, keep: Path | None = None) -> None:
        """Note that the run is under way. Half-written checkpoints go, and those of an earlier run except `keep`."""
        others = {path for path in checkpoints.numbered(self.path) if not (keep and path.samefile(keep))}
        self._refuse(others.difference(self._checkpoints()))
        checkpoints.remove(others.difference(self._resumable()))
        with whole_file(self.path / _UNFINISHED) as file:
            json.dump(self.identity, file, ensure_ascii=False, indent=2)

    def last_checkpoint(self) -> Path | None:
        return next(iter(self._resumable()), None)

    @contextmanager
    def checkpoint(self, step: int, *, limit: int | None, best: str | None) -> Iterator[None]:
        """Around the writing of one. Then the oldest go, down to `limit`, but never the `best`."""
        mark = checkpoints.mark(self.path / f"checkpoint-{step}", self.identity)
        yield
        share_mode(mark)
        if limit and limit > 0:
            by_worth = sorted(self._own_checkpoints(), key=lambda one: one.name not in (mark.parent.name, best))
            checkpoints.remove(by_worth[max(limit, 2) :])

    @contextmanager
    def saving(self, summary: Mapping[str, Any]) -> Iterator[Path]:
        """A folder to save the model in. Once that has succeeded, its files take the place of the earlier model's."""
        with staged(self.path, {**summary, "identity": self.identity}) as stage:
            yield stage
            checkpoints.remove(set(self._checkpoints()).difference(self._own_checkpoints()))
        if read_json(self.path / _UNFINISHED):
            (self.path / _UNFINISHED).unlink()

    def _check(self) -> None:
        """Refuse to replace the user's files, and without `overwrite` another run's work."""
        self._refuse(in_the_way(self.path))
        if self.overwrite:
            return
        advice = "Choose another --output_dir, or replace it with --overwrite_output_dir"
        if (self.path / "config.json").is_file():
            raise InputError(f"{self.path} already holds a finished model. {advice}")
        if (other := next(iter(self._runs()), None)) and (changed := differences(other, self.identity)):
            parts = self.path.glob(f"*/**/{SUMMARY_FILE}")  # folds and members lie below
            if any(parts) or any(map(checkpoints.is_whole, self._checkpoints())):
                raise InputError(f"{self.path} holds an unfinished run that differs in {changed}. {advice}")

    def _refuse(self, paths: Collection[Path]) -> None:
        if paths:
            raise InputError(
                f"{self.path} holds {', '.join(sorted(path.name for path in paths))}, which no run is known to "
                "have written there and this one might replace. Move that away, or choose another --output_dir"
            )

    def _is_own(self, identity: Mapping[str, Any] | None) -> bool:
        return bool(identity) and not differences(identity or {}, self.identity)

    def _runs(self) -> list[dict[str, Any]]:
        """The identities of the run that has begun here and of the one that has finished, as far as there are any."""
        return list(filter(None, (read_json(self.path / _UNFINISHED), read_summary(self.path).get("identity"))))

    def _checkpoints(self) -> list[Path]:
        """Those that a run of this folder wrote, newest first."""
        runs, found = self._runs(), checkpoints.numbered(self.path)
        return [path for path in found if checkpoints.identity_of(path) in runs or checkpoints.is_blank(path)]

    def _own_checkpoints(self) -> list[Path]:
        return [path for path in self._checkpoints() if self._is_own(checkpoints.identity_of(path))]

    def _resumable(self) -> list[Path]:
        return list(filter(checkpoints.is_whole, self._own_checkpoints())) if self.resuming else []


def _without_paths(value: Any) -> Any:
    """A model's folder is passed around, so a local path is recorded by its digest."""
    if isinstance(value, dict):
        return {key: _without_paths(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    is_path = isinstance(value, str) and os.sep in value and os.path.exists(value)  # noqa: PTH110  # any text will do
    return sha256(os.fsencode(value)).hexdigest() if is_path else value
