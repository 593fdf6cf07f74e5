import json
import re
from collections import Counter

import pytest
import torch
from tiny import TRAIN, VALIDATION, read_jsonl, record, write_jsonl
from transformers import AutoModel, AutoTokenizer

from data_scripts import read_records
from klue_re.cli import main
from klue_re.model_folder import read_summary
from klue_re.training.pairs import committee
from klue_re.training.splits import folds

ROWS = list(read_records(TRAIN))


@pytest.fixture(scope="module")
def unlike(tmp_path_factory, backbone):
    """It differs from `trained` in backbone, tokenizer, architecture, markers and label order."""
    folder = tmp_path_factory.mktemp("unlike")
    (folder / "order.txt").write_text("\n".join(sorted({row["label"] for row in ROWS}, reverse=True)))
    flags = f"--model_name_or_path {backbone('deberta')} --output_dir {folder}/model --label_order {folder}/order.txt"
    design = "--architecture recent --marker_style typed_marker --pair_prefix pair --recurrent_layer gru"
    main(["train", "quickstart", *flags.split(), *design.split(), "--learning_rate=5e-3", "--num_train_epochs=1"])
    return folder / "model"


def probs(run, model):
    output = run("predict", model, VALIDATION, "--precision", "fp32").out
    return [json.loads(line)["probs"] for line in output.splitlines()]


def test_an_ensemble_is_the_weighted_mean_of_unlike_members(run, trained, unlike, tmp_path, check_without_the_package):
    run("ensemble", trained, unlike, "--weights", 3, 1, "--output_dir", tmp_path / "inner")
    run("ensemble", tmp_path / "inner", unlike, "--output_dir", tmp_path / "outer")
    for one, other, vote in zip(*(probs(run, model) for model in (trained, unlike, tmp_path / "outer")), strict=True):
        assert vote == pytest.approx({label: (3 * one[label] + 5 * other[label]) / 8 for label in one}, abs=1e-5)
    check_without_the_package(tmp_path / "outer")
    for name in "config.json", "tokenizer_config.json", "tokenizer_members.json":
        assert str(tmp_path.parent) not in (tmp_path / "outer" / name).read_text("utf-8")

    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "outer")
    batch = tokenizer([record(), record("Ann " + "works " * 300 + "at Acme")], padding=True, return_tensors="pt")
    exact, half = (AutoModel.from_pretrained(tmp_path / "outer", dtype=one) for one in (torch.float32, torch.bfloat16))
    torch.testing.assert_close(half(**batch).logits.exp(), exact(**batch).logits.exp(), atol=0.05, rtol=0)


def test_prediction_files_vote_by_id_and_label(run, refusal, trained, unlike, tmp_path):
    run("predict", trained, VALIDATION, "--precision", "fp32", "--output_file", tmp_path / "a.csv")
    run("predict", unlike, VALIDATION, "--precision", "fp32", "--output_file", tmp_path / "b.jsonl")
    others = read_jsonl(tmp_path / "b.jsonl")
    files = [tmp_path / "a.csv", write_jsonl(tmp_path / "b.jsonl", others[::-1])]
    run("ensemble", *files, "--output_file", tmp_path / "vote.jsonl")
    for one, other, vote in zip(probs(run, trained), others, read_jsonl(tmp_path / "vote.jsonl"), strict=True):
        assert vote["probs"] == pytest.approx({label: (one[label] + other["probs"][label]) / 2 for label in one})
    assert "is also an input" in refusal("ensemble", *files, "--output_file", files[1])
    write_jsonl(files[1], others[1:])
    assert "no prediction for 1 id" in refusal("ensemble", *files, "--output_file", tmp_path / "vote.jsonl")


def test_members_that_cannot_vote_together(run, refusal, trained, train_flags, tmp_path):
    run(*train_flags, "--train_file", write_jsonl(tmp_path / "t.jsonl", [r for r in ROWS if r["label"] != "per:title"]))
    other, output = tmp_path / "model", ["--output_dir", tmp_path / "vote"]
    assert "only one has 'per:title'" in refusal("ensemble", trained, other, *output)
    assert "2 numbers above 0" in refusal("ensemble", trained, trained, *output, "--weights", 1)
    assert "which this command reads" in refusal("ensemble", trained, other, "--output_dir", other)
    assert "finished model" in refusal("ensemble", trained, trained, "--output_dir", other)


def test_folds_are_stratified_and_keep_sentences_and_their_copies_together():
    copies = [row | {"sentence": row["sentence"] + " !", "augmented_from": row["sentence"]} for row in ROWS]
    splits = folds(ROWS + copies, 4)
    assert sorted(row["guid"] for _, held in splits for row in held) == sorted(row["guid"] for row in ROWS)
    for rest, held in splits:
        assert len(rest) == 2 * (len(ROWS) - len(held))
        assert {row["sentence"] for row in held}.isdisjoint(row.get("augmented_from", row["sentence"]) for row in rest)
        counts = Counter(row["label"] for row in held)
        assert all(abs(counts[label] - total / 4) <= 2 for label, total in Counter(r["label"] for r in ROWS).items())


def test_folds_resume_at_the_unfinished_one_and_predict_out_of_fold(run, train_flags, tmp_path, monkeypatch):
    flags, folder, train = (
        [*train_flags, "--num_folds", 3, "--num_train_epochs", 3],
        tmp_path / "model",
        committee.run,
    )

    def stop_at_the_second(plan, *rest, **options):
        if plan.args.output_dir.endswith("fold-2"):
            raise KeyboardInterrupt
        return train(plan, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(committee, "run", stop_at_the_second)
        run(*flags)
    first = (folder / "fold-1/model.safetensors").stat().st_mtime_ns
    report = json.loads(run(*flags).out)
    assert (folder / "fold-1/model.safetensors").stat().st_mtime_ns == first
    assert json.loads(run(*flags).out) == report

    scores = [read_summary(folder / f"fold-{number}")["scores"]["auprc"] for number in (1, 2, 3)]
    assert report["folds"]["auprc"]["mean"] == pytest.approx(sum(scores) / 3) and report["folds"]["auprc"]["std"] > 0
    scores = json.loads(run("score", TRAIN, folder / "out_of_fold.jsonl").out)
    assert {name: scores[name] for name in report["out_of_fold"]} == pytest.approx(report["out_of_fold"])
    held = write_jsonl(tmp_path / "held.jsonl", folds(ROWS, 3)[1][1])
    saved = {row["guid"]: row["probs"] for row in read_jsonl(folder / "out_of_fold.jsonl")}
    for row in map(json.loads, run("predict", folder / "fold-2", held).out.splitlines()):
        assert row["probs"] == pytest.approx(saved[row["guid"]], abs=0.01)


def test_the_whole_write_up_runs_on_a_tiny_model_of_its_shape(run, train_flags, tmp_path):
    flags = [*train_flags[1:], "--validation_file", VALIDATION, "--max_steps", 2, "--warmup_steps", 0]
    report, folder = json.loads(run("train", "writeup", *flags).out), tmp_path / "model"
    assert len(report["models"]) == len(json.loads((folder / "config.json").read_text())["members"]) == 15
    criteria = {
        name: read_summary(folder / name / "fold-5")["identity"]["metric_for_best_model"] for name in report["folds"]
    }
    assert criteria == {"rbert": "loss", "entity_first": "micro_f1", "concat": "accuracy"}
    run("predict", folder, VALIDATION, "--output_file", tmp_path / "p.jsonl")
    assert json.loads(run("score", VALIDATION, tmp_path / "p.jsonl").out)["auprc"] == pytest.approx(
        report["auprc"], abs=1
    )


def test_a_student_learns_from_its_teacher_and_not_from_the_labels(run, trained, backbone, tmp_path):
    wrong = [row | {"label": ROWS[index - 3]["label"]} for index, row in enumerate(ROWS[:40])]
    files = ["--train_file", write_jsonl(tmp_path / "t.jsonl", wrong), "--validation_file", VALIDATION]
    student = ["--model_name_or_path", backbone("bert"), "--output_dir", tmp_path / "student"]
    flags = ["--teacher_weight", "1", "--learning_rate", "5e-3", "--num_train_epochs", "8"]
    output = run("distill", trained, *files, "--unlabelled_file", TRAIN, *student, *flags)
    assert "Training on 320 rows" in output.err
    assert json.loads(output.out)["micro_f1"] > 50


def test_folds_of_a_student_leave_out_unlabelled_validation_rows(run, trained, train_flags, tmp_path):
    files = ["--validation_file", VALIDATION, "--unlabelled_file", VALIDATION]
    log = run("distill", trained, *train_flags[1:], *files, "--num_folds", 2, "--max_steps", 1).err
    assert sum(map(int, re.findall(r"Training on (\d+) rows", log))) == len(ROWS)
    assert sum(read_summary(tmp_path / f"model/fold-{number}")["train_rows"] for number in (1, 2)) == len(ROWS)


def test_a_member_cannot_have_its_own_data(refusal, train_flags, tmp_path):
    (tmp_path / "own.yaml").write_text("num_folds: 3")
    assert "own has its own num_folds" in refusal(*train_flags, "--members", tmp_path / "own.yaml")


def test_distilled_members_keep_their_own_backbones(run, trained, backbone, tmp_path):
    for name in "bert", "klue_roberta":
        (tmp_path / f"{name}.yaml").write_text(f"model_name_or_path: {backbone(name)}\n")
    flags = ["--train_file", TRAIN, "--max_steps", 1, "--output_dir", tmp_path / "vote"]
    run("distill", trained, *flags, "--members", *tmp_path.glob("*.yaml"))
    configs = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("vote/*/config.json"))]
    assert [config["encoder_config"]["model_type"] for config in configs] == ["bert", "roberta"]
