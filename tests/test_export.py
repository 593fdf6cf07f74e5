import json

import documents
import pytest
from safetensors.torch import load_file
from tiny import VALIDATION, write_jsonl

import klue_re
from klue_re import exporting
from klue_re.model_folder import model_identity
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


@pytest.fixture
def text(tmp_path):
    return documents.write_corpus(tmp_path / "text", 40, 3).with_suffix(".txt")


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_the_export_of_joint_finds_what_the_model_finds(run, extractor, text, tmp_path, int8, tolerance):
    joint, out = extractor("joint"), tmp_path / "onnx"
    agreement = json.loads(run("export", joint, "--output_dir", out, *["--int8", "--validation_file", text] * int8).out)
    assert agreement["rows"] > 20 and agreement["largest_gap"] < tolerance
    assert not any(name.startswith("encoder") for name in load_file(out / "heads.safetensors"))
    assert len({file.stat().st_mode for file in out.iterdir()}) == 1
    for flags in [], ["--keep_entities"]:
        found = json.loads(run("predict", out, text, *flags).out)
        expected = json.loads(run("predict", joint, text, "--precision=fp32", *flags).out)
        assert documents.without_scores(found) == documents.without_scores(expected)
        scores = [[one["score"] for one in document["relations"]] for document in (found, expected)]
        assert len(scores[0]) > 20 and scores[0] == pytest.approx(scores[1], abs=tolerance)
    assert any(len(one["spans"]) > 1 for one in klue_re.load(out).predict(text)[0]["entities"])


@pytest.mark.parametrize("flags", [[], ["--int8"]])
def test_an_export_of_joint_that_disagrees_is_not_left(refusal, extractor, tmp_path, monkeypatch, flags):
    forward = exporting._Encoder.forward
    monkeypatch.setattr(exporting._Encoder, "forward", lambda *inputs: forward(*inputs).roll(1, 1))
    assert "disagrees" in refusal("export", extractor("joint"), "--output_dir", tmp_path / "onnx", *flags)
    assert not list(tmp_path.iterdir())


def test_released_extractors_export_or_are_refused(run, refusal, released, tmp_path):
    out = tmp_path / "onnx"
    assert "is a maja model, and only joint" in refusal("export", released / "maja", "--output_dir", out)
    empty = write_jsonl(tmp_path / "empty.jsonl", [{"text": " "}])
    assert "no text" in refusal("export", released / "joint", "--output_dir", out, "--validation_file", empty)
    assert not out.exists()
    run("export", released / "joint", "--output_dir", out, "--validation_file", released / "rows.csv")
    first = model_identity(out)
    (out / "model.onnx.data").write_bytes((out / "model.onnx.data").read_bytes()[::-1])
    assert model_identity(out) != first  # or a stopped run would go on with another encoder
    (out / "heads.safetensors").unlink()
    assert "heads.safetensors" in refusal("predict", out, released / "gold.txt")
