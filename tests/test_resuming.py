import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import TRAIN, write_jsonl
from transformers import Trainer, TrainerState

from data_scripts import read_records
from klue_re.training import checkpoints
from modeling_klue_re import RelationModel


class Killed(BaseException):
    pass


def die_at(patch, owner, name, call, error=Killed):
    original, calls = getattr(owner, name), []

    def dying(*args, **kwargs):
        calls.append(None)
        if len(calls) == call:
            raise error
        return original(*args, **kwargs)

    patch.setattr(owner, name, dying)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.fixture
def flags(train_flags):
    """Two epochs of eight steps, with checkpoints at steps 3, 6, 8, 9, 12, 15 and 16."""
    return [*train_flags, "--num_train_epochs", 2, "--save_steps", 3, "--metric_for_best_model", "loss"]


@pytest.mark.parametrize(
    ("owner", "name", "call", "resumed"),
    [
        (Trainer, "training_step", 2, None),
        (Trainer, "training_step", 5, 3),
        (Trainer, "training_step", 9, 8),
        (Trainer, "training_step", 14, 12),
        (Trainer, "evaluate", 1, 6),
        (Trainer, "_save_optimizer_and_scheduler", 2, 3),
        (TrainerState, "save_to_json", 7, 15),
        (Trainer, "_load_best_model", 1, 16),
        (Path, "replace", 6, 16),
        (checkpoints, "remove", 10, None),
    ],
)
def test_the_same_command_ends_with_the_same_weights(run, flags, tmp_path, monkeypatch, owner, name, call, resumed):
    expected = run(*flags, "--output_dir", tmp_path / "whole").out
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, owner, name, call)
        run(*flags)
    output = run(*flags)
    assert f"checkpoint-{resumed}." in output.err if resumed else "Resuming" not in output.err
    assert output.out == expected
    assert weights(tmp_path / "model") == weights(tmp_path / "whole")
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        path.name for path in (tmp_path / "whole").iterdir()
    }


@pytest.mark.parametrize("extra", ["--optimizer adamp --gradient_accumulation_steps 3", "--max_steps 5"])
@pytest.mark.parametrize("moment", [(Trainer, "training_step", 5), (Trainer, "_load_best_model", 1)])
def test_resuming_other_schedules(run, flags, tmp_path, monkeypatch, extra, moment):
    flags = [*flags, "--save_steps", 1, *extra.split()]
    run(*flags, "--output_dir", tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, *moment)
        run(*flags)
    assert "Resuming" in run(*flags).err
    assert weights(tmp_path / "model") == weights(tmp_path / "whole")


def test_a_run_that_stopped_early_does_not_go_on(run, flags, monkeypatch):
    flags = [*flags, "--learning_rate", 0, "--eval_steps", 1, "--early_stopping_patience", 1]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, Trainer, "_load_best_model", 1)
        run(*flags)
    die_at(monkeypatch, Trainer, "training_step", 1)
    assert "checkpoint-2." in run(*flags).err


_KILLED_IN_A_SAVE = """
import os, signal, sys, transformers
from klue_re.cli import main
whole = transformers.TrainerState.save_to_json
def half(state, path):
    whole(state, path)
    if state.global_step == 12:
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)
transformers.TrainerState.save_to_json = half
main(sys.argv[1:])
"""


def test_a_real_kill_during_a_save(run, flags, tmp_path):
    killed = subprocess.run([sys.executable, "-c", _KILLED_IN_A_SAVE, *map(str, flags)], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert "checkpoint-9." in run(*flags).err
    run(*flags, "--output_dir", tmp_path / "whole")
    assert weights(tmp_path / "model") == weights(tmp_path / "whole")


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (RelationModel, "save_pretrained", OSError(28, "No space left")),
        (torch, "save", RuntimeError("[enforce fail at inline_container.cc:1] . unexpected pos")),
    ],
)
def test_a_full_disk_gives_a_message_and_the_run_resumes(run, refusal, flags, monkeypatch, owner, name, error):
    with monkeypatch.context() as patch:
        die_at(patch, owner, name, 6, error)
        assert "the same command resumes" in refusal(*flags)
    assert "Resuming" in run(*flags).err


def test_a_finished_model_is_replaced_only_with_the_flag_and_only_at_the_end(
    run, refusal, flags, tmp_path, monkeypatch
):
    run(*flags)
    first = weights(tmp_path / "model")
    assert "--overwrite_output_dir" in refusal(*flags, "--seed", 1)
    again = [*flags, "--seed", 1, "--overwrite_output_dir"]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, Trainer, "training_step", 5)
        run(*again)
    assert weights(tmp_path / "model") == first
    assert "Resuming" in run(*again).err
    assert weights(tmp_path / "model") != first


def test_edited_data_does_not_resume_old_checkpoints(run, refusal, flags, tmp_path, monkeypatch):
    rows = list(read_records(TRAIN))
    flags = [*flags, "--train_file", write_jsonl(tmp_path / "t.jsonl", rows)]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, Trainer, "training_step", 5)
        run(*flags)
    write_jsonl(tmp_path / "t.jsonl", rows[1:])
    assert "differs in data" in refusal(*flags)


def test_other_files_and_the_starting_model_are_safe(refusal, flags, backbone, tmp_path):
    (tmp_path / "schema.py").write_text("mine")
    assert "schema.py" in refusal(*flags, "--output_dir", tmp_path)
    assert "which this command reads" in refusal(*flags, "--output_dir", backbone(), "--overwrite_output_dir")
    assert json.loads((backbone() / "config.json").read_text())["model_type"] == "roberta"
