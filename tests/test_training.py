import json
import shutil

import datasets
import documents
import pytest
import torch
from safetensors.torch import load_file
from tiny import BACKBONES, TRAIN, UNSEEN, VALIDATION, read_jsonl, write_jsonl

from data_scripts import read_records
from klue_re.loading import load_model
from klue_re.model_folder import read_summary
from klue_re.training.flags import BUNDLED, read_command_line, read_recipe
from klue_re.training.plan import make_plan
from klue_re.training.splits import hold_out

ROWS = list(read_records(TRAIN))


def evaluations(folder):
    return [entry for entry in read_summary(folder)["history"] if "eval_loss" in entry]


def test_the_model_learns_and_its_scores_are_those_of_predict_and_score(trained, run, tmp_path):
    run("predict", trained, VALIDATION, "--output_file", tmp_path / "p.csv")
    scores = json.loads(run("score", VALIDATION, tmp_path / "p.csv").out)
    assert scores["micro_f1"] > 55
    for name, printed in read_summary(trained)["scores"].items():
        assert scores[name] == pytest.approx(printed, abs=0.5)


@pytest.mark.parametrize("name", BACKBONES)
def test_every_backbone_trains_and_predicts(run, train_flags, backbone, tmp_path, name):
    output = run(
        *train_flags, "--model_name_or_path", backbone(name), "--marker_style", "typed_marker", "--max_steps", 2
    )
    assert json.loads(output.out).keys() == {"micro_f1", "auprc", "accuracy"}
    assert len(run("predict", tmp_path / "model", UNSEEN).out.splitlines()) == 6
    assert not list(tmp_path.glob("model/checkpoint-*"))


@pytest.mark.parametrize("recipe", sorted(BUNDLED.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_runs_on_a_tiny_model_of_its_shape(run, train_flags, tmp_path, monkeypatch, recipe):
    monkeypatch.setattr("modeling_klue_re.maja_model.load_parser", documents.given_parser)
    own = read_recipe(recipe)
    data = ["--train_file", documents.write_corpus(tmp_path / "t", 20)] * (own.get("architecture") in ("joint", "maja"))
    data += [f"--{name}=1" for name in ("frozen_layers", "focus_layer") if name in own]
    data += ["--calibrate=false"] * ("calibrate" in own)  # the data is too tiny
    run("train", recipe, *train_flags[1:], *data, "--max_steps", 1, *["--num_folds", 2] * ("num_folds" in own))
    settings = read_summary(tmp_path / "model")["card_settings"]
    assert settings["architecture"] == " / ".join(own.get("members", [own.get("architecture", "rbert")]))
    assert settings.get("marker_style") == own.get("marker_style", settings.get("marker_style"))


@pytest.mark.parametrize(("flags", "rate"), [([], 1e-3), (["--head_learning_rate", 3e-4], 3e-4)])
def test_new_layers_have_their_own_rate(run, train_flags, tmp_path, flags, rate):
    step = ["--max_steps", 1, "--warmup_steps", 0, "--weight_decay", 0]
    run(*train_flags, *step, "--learning_rate", 0, "--output_dir", tmp_path / "start")
    run(*train_flags, *step, "--learning_rate", 1e-4, *flags)
    before, after = (load_file(tmp_path / name / "model.safetensors") for name in ("start", "model"))
    # Adam's first step moves a weight by just its rate.
    for name, expected in ("encoder.encoder.layer.0.output.dense.weight", 1e-4), ("head.classifier.bias", rate):
        assert (after[name] - before[name]).abs().max() == pytest.approx(expected, rel=0.01)


def test_flags_override_a_recipe(tmp_path):
    recipe = tmp_path / "r.yaml"
    recipe.write_text(
        "train_file: a.csv\nseed: 1\nlearning_rate: 1e-4\nsave_strategy: no\ncolumns: {label: 관계}", "utf-8"
    )
    recipe.write_text(f"{recipe.read_text('utf-8')}\nlr_scheduler_kwargs: {{min_lr: 1e-6}}", "utf-8")
    plan = make_plan(read_command_line([str(recipe), "--seed", "2", "--lr_scheduler_type", "cosine_with_min_lr"]))
    assert plan.args.lr_scheduler_kwargs == {"min_lr": 1e-6}
    settings, args = plan.settings, plan.args
    assert (args.seed, args.learning_rate, args.save_strategy) == (2, 1e-4, "no")
    assert settings.read_options.columns == {"label": "관계"}
    assert settings.model_name_or_path == "FacebookAI/xlm-roberta-base"


def test_of_equal_checkpoints_the_last_is_kept(run, train_flags, tmp_path):
    rates = "--learning_rate", 1e-7, "--head_learning_rate", 1e-7  # too low to change a label
    run(*train_flags, *rates, "--num_train_epochs", 3, "--keep_checkpoints")
    folder = tmp_path / "model"
    history = evaluations(folder)
    assert len({entry["eval_micro_f1"] for entry in history}) == 1
    last = folder / f"checkpoint-{history[-1]['step']}"
    assert (folder / "model.safetensors").read_bytes() == (last / "model.safetensors").read_bytes()


@pytest.mark.parametrize(("criterion", "best"), [("f1", max), ("auprc", max), ("accuracy", max), ("loss", min)])
def test_the_best_checkpoint_is_kept(run, train_flags, tmp_path, criterion, best):
    flags = ["--num_train_epochs", 3, "--eval_steps", 3, "--learning_rate", 0.03, "--lr_scheduler_type", "constant"]
    run(*train_flags, *flags, "--metric_for_best_model", criterion, "--keep_checkpoints")
    key = "eval_micro_f1" if criterion == "f1" else f"eval_{criterion}"
    step = best(evaluations(tmp_path / "model")[::-1], key=lambda entry: entry[key])["step"]
    saved, chosen = (load_file(tmp_path / "model" / name / "model.safetensors") for name in ("", f"checkpoint-{step}"))
    torch.testing.assert_close(saved, chosen, atol=0, rtol=0)


def test_early_stopping_and_tensorboard(run, train_flags, tmp_path):
    run(
        *train_flags,
        "--learning_rate",
        0,
        "--eval_steps",
        1,
        "--early_stopping_patience",
        2,
        "--report_to",
        "tensorboard",
    )
    assert len(evaluations(tmp_path / "model")) == 3
    assert list(tmp_path.glob("model/runs/*/events.*"))


def test_a_trained_model_starts_a_run_with_other_labels(run, train_flags, trained, tmp_path):
    rows = [row | {"label": row["label"] if row["label"] == "no_relation" else "linked"} for row in ROWS]
    data = write_jsonl(tmp_path / "new.jsonl", rows)
    run(*train_flags, "--train_file", data, "--model_name_or_path", trained, "--learning_rate", 0)
    (new, _), (old, _) = load_model(str(tmp_path / "model")), load_model(str(trained))
    assert new.config.labels == ["no_relation", "linked"]
    torch.testing.assert_close(new.encoder.state_dict(), old.encoder.state_dict())
    torch.testing.assert_close(new.head.classifier.weight[0], old.head.classifier.weight[0])


def test_a_data_set_with_class_labels(run, backbone, tmp_path):
    names = sorted({row["label"] for row in ROWS}, reverse=True)
    for split, path in ("train", TRAIN), ("validation", VALIDATION):
        rows = datasets.Dataset.from_list(list(read_records(path)))
        rows.cast_column("label", datasets.ClassLabel(names=names)).to_parquet(tmp_path / f"klue/re/{split}.parquet")
    (tmp_path / "klue/README.md").write_text("---\nconfigs:\n- config_name: re\n  data_dir: re\n---\n")
    source = ["--dataset_name", tmp_path / "klue", "--dataset_config_name", "re"]
    run("train", *source, "--model_name_or_path", backbone(), "--output_dir", tmp_path / "model", "--max_steps", 1)
    summary = read_summary(tmp_path / "model")
    assert (summary["train_rows"], summary["validation_rows"], summary["dataset"]) == (280, 56, None)
    assert set(load_model(str(tmp_path / "model"))[0].config.labels) == set(names)
    assert list(read_records(tmp_path / "klue/re/train.parquet")) == ROWS


def test_rows_without_types(run, train_flags, tmp_path):
    untyped = [row | {role: row[role]["word"] for role in ("subject_entity", "object_entity")} for row in ROWS]
    data = write_jsonl(tmp_path / "untyped.jsonl", untyped)
    run(*train_flags, "--train_file", data)
    for source, name in (data, "a.jsonl"), (TRAIN, "b.jsonl"):
        run("predict", tmp_path / "model", source, "--output_file", tmp_path / name)
    assert read_jsonl(tmp_path / "a.jsonl") == read_jsonl(tmp_path / "b.jsonl")


def test_rows_are_held_out_by_sentence():
    train, validation = hold_out(ROWS + ROWS, 0.2)
    assert len(train) + len(validation) == 560 and 80 < len(validation) < 150
    assert {row["sentence"] for row in train}.isdisjoint(row["sentence"] for row in validation)


def test_overlap_with_the_training_data_is_reported(run, train_flags, tmp_path):
    validation = write_jsonl(tmp_path / "v.jsonl", [*ROWS[:3], *read_records(VALIDATION)])
    assert "3 of the 59 validation rows" in run(*train_flags, "--validation_file", validation).err


def test_data_without_the_negative_label(run, refusal, train_flags, tmp_path):
    data = write_jsonl(tmp_path / "t.jsonl", [row for row in ROWS if row["label"] != "no_relation"])
    assert "--negative_label none" in refusal(*train_flags, "--train_file", data, "--negative_label", "NA")
    scores = json.loads(run(*train_flags, "--train_file", data, "--negative_label", "none").out)
    assert scores["micro_f1"] == pytest.approx(scores["accuracy"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"label": "no_releation"},
            "row 2 (id train-002): the label 'no_releation' is unknown to the model; the nearest is 'no_relation'",
        ),
        ({"subject_entity": ROWS[1]["subject_entity"] | {"type": "CAT"}}, "never saw the entity type 'CAT'"),
    ],
)
def test_validation_rows_that_the_model_cannot_know(refusal, train_flags, tmp_path, change, cause):
    validation = write_jsonl(tmp_path / "v.jsonl", [ROWS[0], ROWS[1] | change])
    assert cause in refusal(*train_flags, "--validation_file", validation)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "No relation"}, "'No relation' is spelled 'no_relation' in other rows"),
        ({"subject_entity": ROWS[0]["subject_entity"] | {"type": "per."}}, "'per.' is spelled 'PER' in other rows"),
    ],
)
def test_a_stray_spelling_does_not_become_a_label_or_type(refusal, train_flags, tmp_path, change, cause):
    data = write_jsonl(tmp_path / "t.jsonl", [ROWS[0] | change, *ROWS[1:]])
    assert f"row 1 (id train-001): {cause}" in refusal(*train_flags, "--train_file", data)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model_name_or_path nobody/nothing", "cannot load 'nobody/nothing'"),
        ("--train_file missing.csv", "missing.csv: no such file"),
        ("--learnig_rate 1", "the nearest is '--learning_rate'"),
        ("--architecture bert", "the nearest is 'rbert'"),
        ("--max_length 129", "from 32 to 128"),
        ("--metric_for_best_model bleu", "choose from"),
        ("--dataloader_drop_last --per_device_train_batch_size 999", "does not fill one batch"),
        ("--eval_strategy no --early_stopping_patience 2", "needs evaluations"),
        ("--optim adamw_bnb_8bit", "bitsandbytes"),
        ("--lr_scheduler_type cosine_with_min_lr", "min_lr"),
        ("--learning_rate --seed 1", "--learning_rate needs a value"),
        ("--num_folds", "--num_folds needs a value"),
        ("--seed -5", "must not be negative"),
        ("--num_train_epochs 0", "above 0"),
        ("--validation_share 0", "greater than 0"),
    ],
)
def test_wrong_flags(refusal, train_flags, flags, cause):
    assert cause in refusal(*train_flags, *flags.split())


def test_a_data_set_that_cannot_be_downloaded(refusal, backbone):
    assert "cannot load the data set" in refusal(
        "train", "--dataset_name", "no/such", "--model_name_or_path", backbone()
    )


def test_a_backbone_that_changed_in_place_makes_another_run(run, refusal, train_flags, backbone, tmp_path):
    flags = [*train_flags, "--model_name_or_path", shutil.copytree(backbone(), tmp_path / "start"), "--max_steps", 1]
    run(*flags)
    shutil.copytree(backbone("bert"), tmp_path / "start", dirs_exist_ok=True)
    assert "finished model" in refusal(*flags)


def test_a_rare_label_near_a_common_one_gets_a_warning(run, train_flags, tmp_path):
    data = write_jsonl(tmp_path / "t.jsonl", [ROWS[0] | {"label": "no_releation"}, *ROWS[1:]])
    assert "a typo of 'no_relation'" in run(*train_flags, "--train_file", data, "--max_steps", 1).err


def test_a_run_of_few_steps_suggests_more_epochs(run, train_flags):
    assert "only 8 steps, which is seldom enough to learn from: try --num_train_epochs 13" in run(*train_flags).err
