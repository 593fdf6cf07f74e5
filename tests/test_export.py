import json

import pytest
from tiny import VALIDATION

from klue_re import exporting
from modeling_klue_re import pair_model

pytest.importorskip("onnxruntime")


def predictions(run, model, *flags):
    return [json.loads(line) for line in run("predict", model, VALIDATION, *flags).out.splitlines()]


def assert_same(found, expected, tolerance):
    assert max(row["score"] for row in expected) > 1.1 / len(expected[0]["probs"])
    for row, original in zip(found, expected, strict=True):
        assert row["probs"] == pytest.approx(original["probs"], abs=tolerance)


@pytest.mark.parametrize(("flags", "tolerance"), [([], 1e-4), (["--int8", "--validation_file", VALIDATION], 0.1)])
def test_predict_runs_the_export(run, refusal, trained, tmp_path, flags, tolerance):
    out = tmp_path / "onnx"
    assert json.loads(run("export", trained, "--output_dir", out, *flags).out)["largest_gap"] < tolerance
    assert len({file.stat().st_mode for file in out.iterdir()}) == 1
    assert not list(out.glob("*.safetensors"))
    assert_same(predictions(run, out), predictions(run, trained, "--precision=fp32"), tolerance)
    assert "--overwrite_output_dir" in refusal("export", trained, "--output_dir", out)
    assert "ONNX export" in refusal("export", out, "--output_dir", tmp_path / "again")


def test_every_head_exports_within_an_ensemble(run, train_flags, backbone, tmp_path):
    members = {
        "entity_first": ["--recurrent_layer", "gru", "--model_name_or_path", backbone("xlm_roberta")],
        "concat": ["--model_name_or_path", backbone("electra")],
        "recent": ["--model_name_or_path", backbone("deberta")],
    }
    for name, flags in members.items():
        run(*train_flags, "--architecture", name, "--output_dir", tmp_path / name, *flags)
    run("ensemble", *(tmp_path / name for name in members), "--output_dir", tmp_path / "vote")
    run("export", tmp_path / "vote", "--output_dir", tmp_path / "onnx")
    assert_same(predictions(run, tmp_path / "onnx"), predictions(run, tmp_path / "vote", "--precision=fp32"), 1e-4)


@pytest.mark.parametrize("flags", [[], ["--int8"]])
def test_an_export_that_disagrees_is_not_left(refusal, trained, tmp_path, monkeypatch, flags):
    write, mean_over = exporting._write_graph, pair_model.mean_over

    def write_wrongly(*args, **kwargs):
        with monkeypatch.context() as patch:
            patch.setattr(pair_model, "mean_over", lambda *inputs: -mean_over(*inputs))
            write(*args, **kwargs)

    monkeypatch.setattr(exporting, "_write_graph", write_wrongly)
    assert "disagrees" in refusal("export", trained, "--output_dir", tmp_path / "onnx", *flags)
    assert not list(tmp_path.iterdir())


def test_a_folder_with_other_files_is_left_alone(refusal, trained, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    assert "choose a new folder" in refusal("export", trained, "--output_dir", tmp_path, "--overwrite_output_dir")
