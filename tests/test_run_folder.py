import json
import os
import shutil
import stat
import subprocess
import sys

import pytest
from safetensors import SafetensorError
from transformers import PreTrainedModel

from data_scripts import InputError
from klue_re.loading import load_model
from klue_re.training.run_folder import RunFolder

MODEL = {"config.json": "{}", "model.safetensors": "weights"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fit(path, seed=1, files=MODEL, steps=(), die=False, **options):
    with RunFolder(path, {"seed": seed}, **options) as folder:
        folder.begin()
        for step in steps:
            with folder.checkpoint(step, limit=2, best="checkpoint-1"):
                write(path, {f"checkpoint-{step}/trainer_state.json": '{"global_step": 1}'})
        if die:
            raise KeyboardInterrupt
        with folder.saving({}) as stage:
            write(stage, files)


def interrupted(path, **options):
    with pytest.raises(KeyboardInterrupt):
        fit(path, die=True, **options)


def test_a_second_run_is_refused_until_the_first_is_dead(tmp_path):
    holder = "import sys, filelock\nwith filelock.FileLock(sys.argv[1]): print(flush=True); input()"
    command = [sys.executable, "-c", holder, tmp_path / ".klue-re.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="another run is writing"):
            fit(tmp_path, overwrite=True)
        other.kill()
    with RunFolder(tmp_path, {"seed": 2}), pytest.raises(InputError, match="another run is writing"):
        fit(tmp_path)
    fit(tmp_path)
    assert contents(tmp_path).keys() == {*MODEL, "training_run.json"}


@pytest.mark.parametrize("stale_seed", [None, 1, 2])
@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "schema.py", "training_run.json", "checkpoint-7/a"])
def test_a_file_of_the_users_that_is_in_the_way_stops_the_run(tmp_path, name, overwrite, stale_seed):
    if stale_seed:
        interrupted(tmp_path, seed=stale_seed)
    write(tmp_path, {name: '{"mine": 1}'})
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds {name.partition('/')[0]}, which no run"):
        fit(tmp_path, overwrite=overwrite)
    assert contents(tmp_path) == before


def test_overwriting_removes_the_earlier_runs_files_and_no_others(tmp_path):
    fit(tmp_path, files=MODEL | {"old.py": "old"}, steps=[1, 2, 3], keep_checkpoints=True)
    assert {path.name for path in tmp_path.glob("checkpoint-*")} == {"checkpoint-1", "checkpoint-3"}
    shutil.copytree(tmp_path / "checkpoint-1", tmp_path / "checkpoint-best")
    write(tmp_path, {"notes.py": "mine", "out_of_fold.jsonl": "mine", "config.json": "edited", "head.py": "mine"})
    fit(tmp_path, 2, MODEL | {"head.py": "new"}, steps=[1, 2, 3], overwrite=True)
    found = contents(tmp_path)
    assert {name.partition("/")[0] for name in found} == {
        *(*MODEL, "head.py", "training_run.json"),
        *("notes.py", "out_of_fold.jsonl", "checkpoint-best", "config.json.kept-1", "head.py.kept-1"),
    }
    assert (found["config.json.kept-1"], found["head.py.kept-1"], found["head.py"]) == (b"edited", b"mine", b"new")


def test_a_checkpoint_or_model_brought_from_another_run_is_safe(tmp_path):
    fit(tmp_path / "other", seed=2, steps=[5], keep_checkpoints=True)
    interrupted(tmp_path / "here")
    shutil.copytree(tmp_path / "other/checkpoint-5", tmp_path / "here/checkpoint-5")
    with pytest.raises(InputError, match="holds checkpoint-5"):
        fit(tmp_path / "here", overwrite=True)
    shutil.copytree(tmp_path / "other", tmp_path / "here", dirs_exist_ok=True)
    with pytest.raises(InputError, match="finished model"):
        fit(tmp_path / "here")


def test_a_released_model_is_replaced_with_all_its_code(released, tmp_path):
    folder = shutil.copytree(released / "ensemble", tmp_path / "model")
    write(folder, {"notes.py": "mine"})
    fit(folder, overwrite=True)
    assert contents(folder).keys() == {*MODEL, "training_run.json", "notes.py"}


def test_a_new_unset_setting_leaves_a_run_its_own(tmp_path):
    interrupted(tmp_path)
    for new, resumes in (None, True), (0.4, False):
        with RunFolder(tmp_path, {"seed": 1, "new": new}) as folder:
            assert folder.resuming is resumes


def test_training_leaves_other_checkpoint_folders_and_saves_with_the_umask(run, train_flags, tmp_path):
    write(tmp_path / "model", {"checkpoint-best/notes": "mine"})
    earlier = os.umask(0o027)
    try:
        run(*train_flags, "--max_steps", 4, "--save_steps", 1, "--keep_checkpoints")
        load_model(str(tmp_path / "model"))[0].save_pretrained(tmp_path / "again")
    finally:
        os.umask(earlier)
    assert len(list(tmp_path.glob("model/checkpoint-[0-9]"))) == 2
    assert (tmp_path / "model/checkpoint-best/notes").read_text() == "mine"
    saved = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "notes"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved} == {0o640}


def test_no_local_path_is_saved(run, trained, tmp_path):
    run("ensemble", trained, trained, "--output_dir", tmp_path / "vote")
    with RunFolder(tmp_path / "other", {"parts": [{"data": trained}]}) as folder, folder.saving({}):
        pass
    for name, content in (contents(tmp_path) | contents(trained)).items():
        assert name.startswith("checkpoint-") or os.fsencode(tmp_path.parent) not in content, name


@pytest.mark.parametrize("error", [OSError(28, "No space left"), SafetensorError("No space left (os error 28)")])
def test_an_ensemble_that_cannot_be_written_loses_nothing(run, refusal, trained, tmp_path, monkeypatch, error):
    run("ensemble", trained, trained, "--output_dir", tmp_path)
    before = contents(tmp_path)

    def fail(self, folder, **options):
        write(folder, {"config.json": "half"})
        raise error

    monkeypatch.setattr(PreTrainedModel, "save_pretrained", fail)
    for folder in tmp_path, tmp_path / "new":
        assert "No space left" in refusal("ensemble", trained, "--output_dir", folder, "--overwrite_output_dir")
    assert contents(tmp_path) == before and len(json.loads(before["config.json"])["members"]) == 2
    assert not (tmp_path / "new").exists()
