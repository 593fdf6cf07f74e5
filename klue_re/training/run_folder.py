"""A run's output folder, which a kill at any moment leaves ready to resume."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from data_scripts import InputError
from data_scripts.output import whole_file
from modeling_klue_re.ensemble_tokenizer import MEMBERS_FILE

logger = logging.getLogger(__name__)

OUT_OF_FOLD = "out_of_fold.jsonl"
_SUMMARY = "training_run.json"
_UNFINISHED = "unfinished_run.json"
_STAGE = ".saving"
_RUN_OWNED = re.compile(r"(checkpoint|fold)-\d+")
_OVERWRITABLE = ("config.json", "tokenizer*.json", "*.safetensors", "*.py", "checkpoint-*", OUT_OF_FOLD)


def read_summary(folder: Path) -> dict[str, Any]:
    return _read_json(folder / _SUMMARY) or {}


def differences(identity: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """An unset setting equals an absent one, so a new flag leaves earlier runs valid."""
    return ", ".join(sorted(key for key in {*identity, *other} if identity.get(key) != other.get(key)))


def check_apart(output_dir: Path, models: Iterable[str | None]) -> None:
    """Refuse to save over a model that the command reads."""
    for model in (Path(name) for name in models if name and Path(name).exists()):
        place, output = model.resolve(), output_dir.resolve()
        if place == output or (
            place.is_relative_to(output) and _RUN_OWNED.fullmatch(place.relative_to(output).parts[0])
        ):
            raise InputError(f"--output_dir {output_dir} holds {model}, which this command reads: choose another")


class RunFolder:
    """`identity` is all that decides a run's weights. A run resumes only checkpoints of the same identity."""

    def __init__(self, path: Path, identity: Mapping[str, Any]) -> None:
        self.path = path
        self.identity = json.loads(json.dumps(identity, default=str))

    def scores(
        self, fit: Callable[[], dict[str, float]], *, overwrite: bool, tidy: bool, reuse: bool = False
    ) -> dict[str, float]:
        """Those of this run if it has finished here, or else of `fit`. With `tidy`, the checkpoints then go."""
        summary = self.claim(overwrite=overwrite, reuse=reuse)
        scores = summary["scores"] if summary else fit()
        if tidy:
            self.remove_checkpoints()
        return scores

    def claim(self, *, overwrite: bool, reuse: bool = False) -> dict[str, Any] | None:
        """The summary, if this very run has finished here, or None if it may go ahead.

        With `reuse`, a finished run counts even under `overwrite`.
        """
        summary = read_summary(self.path)
        finished = (self.path / "config.json").is_file() and self._is_own(summary.get("identity"))
        if finished and not self.is_under_way() and (reuse or not overwrite):
            logger.info(f"{self.path} already holds this run's finished model. --overwrite_output_dir trains it again.")
            return summary
        self.check(overwrite=overwrite)
        return None

    def check(self, *, overwrite: bool) -> None:
        """Refuse to destroy another run's work."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--output_dir {self.path} is a file")
        if overwrite or self.is_under_way():
            return
        advice = "Choose another --output_dir, or replace it with --overwrite_output_dir"
        if (self.path / "config.json").is_file():
            raise InputError(f"{self.path} already holds a finished model. {advice}")
        if other := _read_json(self.path / _UNFINISHED):
            if self.last_checkpoint() or any(self.path.glob(f"*/**/{_SUMMARY}")):  # folds and members lie below
                changed = differences(other, self.identity)
                raise InputError(f"{self.path} holds an unfinished run that differs in {changed}. {advice}")
        elif clash := next((path for pattern in _OVERWRITABLE for path in self.path.glob(pattern)), None):
            raise InputError(f"{self.path} holds {clash.name}, and saving a model may replace such files. {advice}")

    def begin(self, keep: Path | None = None) -> None:
        """Clear away half-written checkpoints, and those of another run except `keep`."""
        under_way = self.is_under_way()
        for checkpoint in self._checkpoints():
            if not (under_way and _is_whole(checkpoint)) and not (keep and checkpoint.samefile(keep)):
                shutil.rmtree(checkpoint)
        (self.path / OUT_OF_FOLD).unlink(missing_ok=True)
        _write_json(self.path / _UNFINISHED, self.identity)

    def last_checkpoint(self) -> Path | None:
        return next(filter(_is_whole, self._checkpoints()), None)

    def finish(self, model: Any, tokenizer: Any, summary: Mapping[str, Any]) -> None:
        """Save aside, then move in. The config goes last: without it, nothing loads the folder as a model."""
        stage = self.path / _STAGE
        shutil.rmtree(stage, ignore_errors=True)
        model.save_pretrained(stage)
        tokenizer.save_pretrained(stage)
        _write_json(stage / _SUMMARY, {**summary, "identity": self.identity})
        for replaced in self.path / "config.json", self.path / MEMBERS_FILE:
            replaced.unlink(missing_ok=True)
        for file in sorted(stage.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(self.path / file.name)
        stage.rmdir()
        (self.path / _UNFINISHED).unlink()

    def remove_checkpoints(self) -> None:
        for checkpoint in self._checkpoints():
            shutil.rmtree(checkpoint)

    def is_under_way(self) -> bool:
        return self._is_own(_read_json(self.path / _UNFINISHED))

    def _is_own(self, identity: Mapping[str, Any] | None) -> bool:
        return identity is not None and not differences(identity, self.identity)

    def _checkpoints(self) -> list[Path]:
        """Newest first."""
        found = [path for path in self.path.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
        return sorted(found, key=lambda path: -int(path.name.partition("-")[2]))


def _is_whole(checkpoint: Path) -> bool:
    """The first process writes the state last. The others write only their random state."""
    has_state = _read_json(checkpoint / "trainer_state.json") is not None
    return has_state and all(map(is_zipfile, checkpoint.glob("rng_state*.pth")))


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def _write_json(path: Path, content: object) -> None:
    with whole_file(path) as file:
        json.dump(content, file, ensure_ascii=False, indent=2)
