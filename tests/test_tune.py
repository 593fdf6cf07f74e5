import json

import optuna
import pytest
from documents import write_corpus


def test_a_study_prunes_resumes_and_writes_a_recipe_that_reproduces_its_best(run, refusal, train_flags, tmp_path):
    folder = tmp_path / "model"
    flags = ["tune", *train_flags[1:], "--num_train_epochs", 3, "--optimizer", "adamp", "--hub_token", "hf_secret"]
    flags += ["--type_words", "PER=사람", "ORG=기관", "--metric_for_best_model", "auprc", "--skip_bad_rows"]
    run(*flags, "--trials", 3)
    best = json.loads(run(*flags, "--trials", 8).out)
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(folder / "study.log")))
    trials = optuna.load_study(study_name="tune", storage=storage).trials
    assert len({trial.params["learning_rate"] for trial in trials}) == len(trials) == 8
    assert {trial.state.name for trial in trials} == {"COMPLETE", "PRUNED"}
    assert not any(b"hf_secret" in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert json.loads(run("train", folder / "best.yaml").out)["auprc"] == pytest.approx(best["auprc"])
    assert "differs in seed" in refusal(*flags, "--seed", 1)


def test_a_search_in_which_every_trial_diverges(refusal, train_flags):
    assert "every trial diverged" in refusal("tune", *train_flags[1:], "--learning_rate", 1e30, "--trials", 2)


def test_an_edited_recipe_is_kept_and_no_link_is_needed(run, train_flags, tmp_path, monkeypatch):
    monkeypatch.setattr("os.symlink", lambda *_: pytest.fail("made a symbolic link"))
    flags = ["tune", *train_flags[1:], "--train_file", write_corpus(tmp_path / "t", 20), "--architecture", "joint"]
    flags += ["--max_steps", 2, "--eval_steps", 2]
    for trials in 1, 2:
        run(*flags, "--trials", trials)
    (best,) = tmp_path.glob("model/*.yaml")
    best.write_text(edited := f"{best.read_text()}seed: 7\n")
    assert "best-2.yaml" in run(*flags, "--trials", 1, "--overwrite_output_dir").err
    assert best.read_text() == edited
