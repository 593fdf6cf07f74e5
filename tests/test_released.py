"""What earlier releases wrote still opens whole, and predicts as it did. `released/make.py` made the files."""

import inspect
import json
import subprocess
import sys

import pytest
from documents import given_parser
from tiny import read_jsonl

from data_scripts import read_records
from klue_re.loading import load_model
from modeling_klue_re import maja_model

PAIR_MODELS = ["rbert", "recent", "concat", "entity_first", "ensemble"]
EXTRACTORS = ["joint", "maja"]
# A model, its input, and what its release predicted.
CASES = [
    *((name, "rows.csv", name) for name in PAIR_MODELS),
    *((name, "gold.txt", name) for name in EXTRACTORS),
    *((name, "gold.ann", f"{name}-given") for name in EXTRACTORS),
]


@pytest.fixture(autouse=True)
def given_parses(monkeypatch):
    monkeypatch.setattr(maja_model, "load_parser", given_parser)


def assert_holds(found, expected):
    """All that `expected` has, and perhaps newer fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected, abs=2e-5)


def predict(run, model, source):
    return [json.loads(line) for line in run("predict", model, source, "--precision=fp32").out.splitlines()]


def test_the_recorded_outputs_depend_on_their_input(released):
    for name in PAIR_MODELS:
        assert len({round(row["score"], 4) for row in read_jsonl(released / f"{name}.jsonl")}) == 6
    for name in EXTRACTORS:
        (document,) = read_jsonl(released / f"{name}.jsonl")
        assert len({entity["type"] for entity in document["entities"]}) == 2
        assert len({round(relation["score"], 4) for relation in document["relations"]}) > 4


@pytest.mark.parametrize(("name", "source", "recorded"), CASES)
def test_a_model_predicts_the_same_also_when_saved_again(run, released, tmp_path, name, source, recorded):
    for part in load_model(str(released / name)):
        part.save_pretrained(tmp_path)
    for model in released / name, tmp_path:
        assert_holds(predict(run, model, released / source), read_jsonl(released / f"{recorded}.jsonl"))


def test_old_members_make_the_same_ensemble(run, released, tmp_path):
    run("ensemble", released / "rbert", released / "entity_first", "--weights", 2, 1, "--output_dir", tmp_path)
    assert_holds(predict(run, tmp_path, released / "rows.csv"), read_jsonl(released / "ensemble.jsonl"))


_WITH_THEIR_OWN_CODE = f"""
import json, re, sys
sys.modules.update(dict.fromkeys(["modeling_klue_re", "klue_re", "data_scripts"]))
from transformers import pipeline
{inspect.getsource(given_parser)}
for folder, task, source in json.load(sys.stdin):
    run = pipeline(task, model=folder, trust_remote_code=True, device="cpu")
    run.model.precision = "fp32"
    if hasattr(code := sys.modules[type(run.model).__module__], "load_parser"):
        Parse, code.load_parser = sys.modules[code.load_parser.__module__].Parse, given_parser
    print(json.dumps(run(source)))
"""


def with_their_own_code(jobs):
    """What each folder's pipeline makes of its input, in a process that lacks the package."""
    command = [sys.executable, "-c", _WITH_THEIR_OWN_CODE]
    return list(
        map(json.loads, subprocess.check_output(command, input=json.dumps(jobs, default=str), text=True).splitlines())
    )


def test_models_predict_the_same_with_their_own_code(released):
    assert_predict_as_released(released, released.joinpath)


def assert_predict_as_released(released, folder_of):
    rows, text = list(read_records(released / "rows.csv")), (released / "gold.txt").read_text("utf-8")
    jobs = [(folder_of(name), "text-classification", rows) for name in PAIR_MODELS]
    jobs += [(folder_of(name), "relation-extraction", [{"id": "gold", "text": text}]) for name in EXTRACTORS]
    for name, found in zip(PAIR_MODELS + EXTRACTORS, with_their_own_code(jobs), strict=True):
        expected = read_jsonl(released / f"{name}.jsonl")
        if name in PAIR_MODELS:
            expected = [{key: row[key] for key in ("label", "score")} for row in expected]
        assert_holds(found, expected)


@pytest.mark.parametrize("name", ["rbert.jsonl", "rbert.csv", "rbert-with-input.jsonl", "joint.jsonl", "joint.ann"])
def test_a_prediction_file_scores_the_same(run, released, name):
    gold = released / ("rows.csv" if name.startswith("rbert") else "gold.ann")
    expected = json.loads((released / f"scores-of-{name}.json").read_text())
    assert_holds(json.loads(run("score", gold, released / name).out), expected)
