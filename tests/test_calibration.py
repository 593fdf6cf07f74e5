"""`--calibrate`: offsets for the labels, fitted to the validation data."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from test_encoder import IDS, MASK
from test_exits import POSITIONS, all_logits, build, route
from tiny import record, write_jsonl

import klue_re
from klue_re.training.pairs.calibration import label_offsets


def test_offsets_undo_a_wrong_prior():
    random, wrong = np.random.default_rng(0), np.array([-1.0, 0.0, 1.0])
    logits = random.normal(size=(20_000, 3))
    gold = (logits + random.gumbel(size=logits.shape)).argmax(1)
    assert label_offsets(logits + wrong, gold, None) == pytest.approx(-wrong, abs=0.05)


def test_the_negative_offset_serves_f1_and_not_accuracy():
    """A relation that is right two times in five is worth claiming, if no other is ever likelier."""
    logits = np.log(np.tile([[0.6, 0.4], [0.99, 0.01]], (500, 1)))
    gold = np.tile([1, 0, 1, 0, 0, 0, 0, 0, 0, 0], 100)
    assert (logits + label_offsets(logits, gold, 0)).argmax(1).tolist() == [1, 0] * 500


@torch.no_grad()
def test_each_exit_has_its_own_offsets():
    model = build(exits=[[1, 2]])
    expected = all_logits(model) + torch.tensor(offsets := [[1.0, -1.0], [0.0, 3.0]])[:, None]
    model.config.label_offsets = offsets
    torch.testing.assert_close(all_logits(model), expected)
    model.config.shortcuts = [route(0.0)]
    torch.testing.assert_close(model(IDS, MASK, POSITIONS).logits, expected[0])


def rows(sure, doubtful_relations, doubtful_negatives):
    """Nothing in the text tells the two kinds of "saw" apart."""
    kinds = [("works at", "per:employee_of")] * sure + [("saw", "per:employee_of")] * doubtful_relations
    kinds += [("saw", "no_relation")] * doubtful_negatives
    return [record(f"Ann {verb} Acme.", label=label, guid=str(at)) for at, (verb, label) in enumerate(kinds)]


@pytest.mark.parametrize("flags", ["", "--early_exits=false --architecture=recent"])
def test_a_calibrated_model_follows_the_validation_data(run, backbone, tmp_path, flags):
    train = write_jsonl(tmp_path / "train.jsonl", rows(100, 80, 20))
    validation = write_jsonl(tmp_path / "validation.jsonl", held := rows(500, 20, 480))
    flags += f" --train_file {train} --validation_file {validation} --model_name_or_path {backbone('bert')}"
    flags += " --max_steps 60 --learning_rate 3e-3 --eval_strategy no"
    plain = run("train", *flags.split(), "--output_dir", tmp_path / "plain")
    assert "90% of the training rows have a relation, and 52% of the validation rows" in plain.err
    assert json.loads(plain.out)["micro_f1"] < 70

    flags += f" --calibrate --model_name_or_path {tmp_path / 'plain'} --learning_rate 0 --max_steps 1"
    calibrated = run("train", *flags.split(), "--output_dir", tmp_path / "model")
    before, after = (load_file(tmp_path / name / "model.safetensors") for name in ("plain", "model"))
    torch.testing.assert_close(after, before)
    assert "add --calibrate" not in calibrated.err
    model = klue_re.load(tmp_path / "model")
    assert klue_re.score(held, model.predict(held))["micro_f1"] == pytest.approx(model.scores["micro_f1"])
    assert model.scores["micro_f1"] > 95
    assert f"micro_f1 {model.scores['micro_f1']:.3g}" in calibrated.err.rpartition("on validation")[2]
    assert "the labels' offsets" in (tmp_path / "model" / "training_run.json").read_text()

    further = klue_re.new_model(train, model_name_or_path=tmp_path / "model")[0]
    assert further.config.label_offsets == []
    pytest.importorskip("onnxruntime")
    assert json.loads(run("export", tmp_path / "model", "--output_dir", tmp_path / "onnx").out)["largest_gap"] < 1e-4


@pytest.mark.parametrize(
    ("validation", "message"), [(rows(499, 0, 9), "500 relations .* has 499"), (rows(500, 0, 0), "no_relation rows")]
)
def test_validation_data_that_cannot_guide_it_is_refused(backbone, tmp_path, validation, message):
    with pytest.raises(klue_re.InputError, match=message):
        klue_re.train(rows(9, 9, 9), validation, model_name_or_path=backbone(), output_dir=tmp_path, calibrate=True)


def test_folds_follow_the_validation_data_and_not_what_they_hold_out(backbone, tmp_path):
    def varied(records, first):
        return [one | {"sentence": f"{one['sentence']} {first + at % 10}"} for at, one in enumerate(records)]

    flags = {"model_name_or_path": backbone("bert"), "max_steps": 60, "learning_rate": 3e-3, "output_dir": tmp_path}
    train, validation = varied(rows(100, 80, 20), 10), varied(rows(500, 20, 480), 20)
    assert klue_re.train(train, validation, num_folds=2, calibrate=True, **flags).scores["micro_f1"] > 95
