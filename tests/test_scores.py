import csv
import json

import evaluate
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score
from tiny import read_jsonl, record, write_jsonl

from data_scripts.labels import LABEL_ORDERS
from data_scripts.metrics.records import relation_scores
from data_scripts.predictions import read_predictions, write_predictions
from data_scripts.relation_metric import METRIC_PATH

LABELS = ["no_relation", "a", "b"]
GOLD = [0, 1, 1, 0]
PROBABILITIES = [[0.8, 0.1, 0.1], [0.1, 0.7, 0.2], [0.5, 0.3, 0.2], [0.2, 0.6, 0.2]]
# Both present classes rank their rows right, wrong, right, wrong: 1/2 + (1/2 + 2/3) / 4 by trapezoids. `b` is absent.
EXPECTED = {"micro_f1": 50, "auprc": 100 * (1 / 2 + 7 / 24), "accuracy": 50}


def test_the_metric_loads_by_path_and_matches_a_worked_example():
    metric = evaluate.load(METRIC_PATH)
    assert metric.compute(predictions=PROBABILITIES, references=GOLD) == pytest.approx(EXPECTED)
    assert average_precision_score(GOLD, np.array(PROBABILITIES)[:, 1]) == pytest.approx(5 / 6)
    with pytest.raises(ValueError, match="softmax"):
        metric.compute(predictions=[[2.0, -1.0]], references=[0])


@pytest.mark.parametrize("negative", [0, 3, None])
def test_micro_f1_matches_scikit_learn(negative):
    gold, predicted = np.random.default_rng(0).integers(5, size=(2, 200))
    expected = f1_score(gold, predicted, labels=[label for label in range(5) if label != negative], average="micro")
    assert relation_scores(gold, predicted, None, negative)["micro_f1"] == pytest.approx(100 * expected)


@pytest.fixture
def files(tmp_path):
    rows = [record(label=LABELS[label], guid=f"={number}") for number, label in enumerate(GOLD)]
    for name in "p.jsonl", "p.csv":
        write_predictions(tmp_path / name, list(zip(rows, PROBABILITIES, strict=True))[::-1], LABELS)
    return write_jsonl(tmp_path / "gold.jsonl", rows), tmp_path / "p.jsonl"


def test_score_joins_by_id(run, files, tmp_path):
    gold, predicted = files
    (tmp_path / "order.txt").write_text("\n".join(LABELS))
    scores = json.loads(run("score", gold, predicted).out)
    assert {name: scores[name] for name in EXPECTED} == pytest.approx(EXPECTED)
    from_csv = run("score", gold, tmp_path / "p.csv", "--label_order", tmp_path / "order.txt")
    assert json.loads(from_csv.out) == scores


def test_without_probs_there_is_no_auprc(run, files):
    gold, _ = files
    assert json.loads(run("score", gold, gold).out).items() >= {"micro_f1": 100, "auprc": None, "accuracy": 100}.items()


@pytest.mark.parametrize(
    ("file", "edit", "cause"),
    [
        (1, lambda rows: rows[1:], "has no prediction for 1 id: '=3'"),
        (1, lambda rows: rows + rows[:1], "repeats 1 id"),
        (0, lambda rows: rows + rows[:1], "repeats 1 id"),
        (0, lambda rows: rows[1:], "has no row for 1 id"),
        (0, lambda rows: [rows[0] | {"label": "no_releation"}, *rows[1:]], "the nearest is 'no_relation'"),
        (1, lambda rows: [rows[0] | {"label": "b"}, *rows[1:]], "disagree in 1 of 4 rows"),
        (1, lambda rows: [rows[0] | {"probs": dict.fromkeys(LABELS, 7.0)}, *rows[1:]], "from 0 to 1"),
    ],
)
def test_score_refuses(refusal, files, file, edit, cause):
    write_jsonl(files[file], edit(read_jsonl(files[file])))
    assert cause in refusal("score", *files)


def test_the_negative_label_must_exist(run, refusal, files):
    assert "--negative_label" in refusal("score", *files, "--negative_label", "NA")
    assert json.loads(run("score", *files, "--negative_label", "b").out)["micro_f1"] == 50


@pytest.mark.parametrize(("written", "other"), [("klue", "boostcamp"), ("boostcamp", "klue")])
def test_csv_probs_are_checked_against_the_label(run, refusal, tmp_path, written, other):
    labels = sorted(LABEL_ORDERS["klue"])
    rows = [record(label=label, guid=label) for label in labels]
    gold, predicted = write_jsonl(tmp_path / "gold.jsonl", rows), tmp_path / "p.csv"
    write_predictions(predicted, zip(rows, np.eye(30).tolist(), strict=True), labels, LABEL_ORDERS[written])
    for flags in [], ["--label_order", written]:
        assert json.loads(run("score", gold, predicted, *flags).out)["auprc"] == 100
    assert "Is --label_order right?" in refusal("score", gold, predicted, "--label_order", other)


def test_an_order_that_the_file_cannot_settle_is_asked_for(refusal, tmp_path):
    row, labels = record(label="no_relation"), LABEL_ORDERS["klue"]
    write_predictions(tmp_path / "p.csv", [(row, np.eye(30)[0].tolist())], labels)
    assert "--label_order" in refusal("score", write_jsonl(tmp_path / "gold.jsonl", [row]), tmp_path / "p.csv")


def test_text_in_a_csv_stays_text(tmp_path):
    row = record("=SUM(A1) @Ann +Acme", "@Ann", "+Acme", guid="-1+1")
    write_predictions(tmp_path / "p.csv", [(row, [0.0, 1.0])], ["no", "=yes"], with_input=True)
    _, cells = csv.reader((tmp_path / "p.csv").read_text(encoding="utf-8-sig").splitlines())
    assert cells == ["'-1+1", "'=yes", "[0.0, 1.0]", "'=SUM(A1) @Ann +Acme", "'@Ann", "'+Acme"]


_NAME = st.text("'=-@,\"\n 한a1", min_size=1, max_size=5).filter(lambda name: name == name.strip())


@pytest.mark.parametrize("name", ["p.jsonl", "p.csv"])
@given(guid=_NAME, label=_NAME, share=st.floats(0.51, 1))
def test_write_then_read_is_the_identity(tmp_path_factory, name, guid, label, share):
    path, labels = tmp_path_factory.getbasetemp() / name, ["other", label]
    write_predictions(path, [(record(guid=guid), [1 - share, share])], labels)
    found = read_predictions(path, labels if name == "p.csv" else None)
    assert (*found[:3], found.probabilities.tolist()) == ([guid], [label], labels, [[1 - share, share]])


def test_a_prediction_column_added_to_the_gold_file(run, refusal, tmp_path):
    gold, predicted = tmp_path / "gold.csv", tmp_path / "predicted.csv"
    rows = "id,sentence,subject,object,label,Prediction\n1,A B,A,B,x,no_relation\n2,A B,A,B,no_relation,{}\n"
    gold.write_text(rows.format("x"))
    assert json.loads(run("score", gold, gold).out)["accuracy"] == 0
    predicted.write_text(rows.format("No_Relation"))
    assert "'No_Relation'" in refusal("score", gold, predicted)
