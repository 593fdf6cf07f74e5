"""`read`, `write` and `score` as a notebook calls them."""

import cProfile
import io
import json

import datasets
import numpy as np
import pandas as pd
import pytest
from documents import write_corpus
from sklearn.metrics import f1_score
from tiny import record

from data_scripts import InputError, prediction_row, read, score, stream, write

RECORDS = [record(label=label, guid=str(number)) | {"batch": number} for number, label in enumerate("aab")]
ENTITIES = [
    {"text": word, "type": "P", "spans": [[2 * at, 2 * at + 1]], "attributes": []} for at, word in enumerate("ABC")
]
GOLD = {"id": "d", "text": "A B C", "entities": ENTITIES, "relations": [{"subject": 0, "object": 1, "label": "r"}]}
CONTAINERS = {
    "list": list,
    "generator": iter,
    "frame": pd.DataFrame,
    "arrow_frame": lambda rows: datasets.Dataset.from_list(rows).to_pandas(),
    "series": pd.Series,
    "dataset": datasets.Dataset.from_list,
    "numpy_dataset": lambda rows: datasets.Dataset.from_list(rows).with_format("numpy"),
    "streamed_dataset": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "columns": lambda rows: {name: [row[name] for row in rows] for name in rows[0]},
}


@pytest.mark.parametrize("rows", [RECORDS, [GOLD, GOLD | {"id": "e", "relations": []}]], ids=["records", "documents"])
@pytest.mark.parametrize("name", CONTAINERS)
def test_any_collection_is_read_written_and_scored(name, rows):
    assert read(CONTAINERS[name](rows)) == rows
    write(CONTAINERS[name](rows), file := io.StringIO())
    assert list(map(json.loads, file.getvalue().splitlines())) == rows
    assert score(CONTAINERS[name](rows), CONTAINERS[name](rows), negative_label=None)["macro_f1"] in (1, 100)


def test_a_frame_with_gaps_and_other_names():
    frame = pd.DataFrame(
        {"문장": ["Ann of Acme"] * 2, "subj": "Ann", "obj": "Acme", "subj_start": [0, None], "label": ["a", None]}
    )
    assert [row["label"] for row in read(frame, columns={"sentence": "문장"})] == ["a", None]


def test_a_mails_subject_is_no_entity_and_any_own_value_can_be_written(tmp_path):
    write([{"text": "Hi", "subject": "cut \ud83d", "ratio": float("inf")}], tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == [{"id": "0", "text": "Hi", "subject": "cut \ufffd", "ratio": "inf"}]


def test_class_labels_are_read_as_their_names():
    assert read(datasets.Dataset.from_list(RECORDS).class_encode_column("label")) == RECORDS


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (3, "expected a path"),
        ([], "has no rows"),
        ([3], "expected an object"),
        ({"text": ["a"], "id": [1, 2]}, "equally long"),
        ("absent.csv", "no such file"),
        (datasets.DatasetDict(train=datasets.Dataset.from_list(RECORDS)), "splits: train"),
    ],
)
def test_what_holds_no_rows_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)


def test_a_stream_checks_a_row_only_when_it_is_reached_and_can_be_read_again():
    rows = stream([*RECORDS, {"sentence": "broken"}])
    assert rows.kind == "records" and next(iter(rows)) == next(iter(rows)) == RECORDS[0]
    with pytest.raises(InputError, match="row 4"):
        list(rows)


def test_macro_f1_and_each_label_match_scikit_learn():
    gold, predicted = np.random.default_rng(0).choice(["no_relation", "a", "b", "c"], size=(2, 60))
    scores = score(*([record(label=label, guid=at) for at, label in enumerate(side)] for side in (gold, predicted)))
    expected = 100 * f1_score(gold, predicted, labels=list("abc"), average=None)
    assert [scores["by_label"][label]["f1"] for label in "abc"] == pytest.approx(expected)
    assert scores["macro_f1"] == pytest.approx(expected.mean())


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".parquet", ".xlsx"])
@pytest.mark.parametrize("negative", ["b", None])
def test_abstaining_costs_recall_but_no_precision(tmp_path, negative, ending):
    probabilities = [[0.9, 0.1], [0.6, 0.4], [0.55, 0.45]]
    options = {"threshold": 0.7, "negative_label": negative}
    rows = [prediction_row(*row, ["a", "b"], **options) for row in zip(RECORDS, probabilities, strict=True)]
    assert [(row["label"], row["batch"]) for row in rows] == [("a", 0), (negative, 1), (negative, 2)]
    write(rows, tmp_path / f"p{ending}")
    scores = score(RECORDS, tmp_path / f"p{ending}", negative_label=negative, label_order=["a", "b"])
    assert (scores["by_label"]["a"]["precision"], scores["by_label"]["a"]["recall"]) == (100, 50)
    assert scores["micro_f1"] == pytest.approx(200 / 3 if negative else 50)


def test_predictions_with_their_input_can_be_written_as_other_tools_read_them(tmp_path):
    rows = [prediction_row(RECORDS[0], [0.8, 0.2], ["a", "b"], with_input=True)]
    write(rows, tmp_path / "p.ann")
    assert read(tmp_path / "p.ann")[0]["given_entities"]
    write(rows, tmp_path / "q.txt", "opennre")
    assert score(RECORDS[:1], tmp_path / "q.txt", negative_label="b")["micro_f1"] == 100


def test_the_users_own_score_travels_but_an_earlier_prediction_is_replaced():
    row = prediction_row(record() | {"score": 7, "prediction": "b"}, [0.8, 0.2], ["a", "b"], with_input=True)
    assert (row["score"], row["score.1"], read([row])[0]["label"]) == (0.8, 7, "a")
    again = prediction_row(row, [0.1, 0.9], ["a", "b"], with_input=True)
    assert again.keys() == row.keys() and (again["score"], again["score.1"]) == (0.9, 7)


@pytest.mark.parametrize(("in_gold", "f1"), [(False, 0), (True, 1)])
def test_only_the_gold_decides_what_is_symmetric(in_gold, f1):
    gold = GOLD | {"relations": [{"subject": 0, "object": 1, "label": "r", "symmetric": in_gold}]}
    backwards = GOLD | {"relations": [{"subject": 1, "object": 0, "label": "r", "symmetric": not in_gold}]}
    assert score([gold], [backwards])["relations"]["f1"] == f1


@pytest.mark.parametrize("ending", [".jsonl", ".ann", ".parquet", ""])
def test_given_entities_earn_nothing(tmp_path, ending):
    relations = [*GOLD["relations"], {"subject": 0, "object": 2, "label": "r"}]
    write([GOLD | {"relations": relations, "given_entities": True}], path := tmp_path / f"p{ending}")
    for scenario in None, 1, 3:
        scores = score([GOLD], path, scenario)
        assert scores["given_entities"] and scores["f1"] == pytest.approx(2 / 3)
        assert not {"entities", "attributes", "correct_A"} & scores.keys()
    with pytest.raises(InputError, match="--ignore_entities"):
        score([GOLD], path, 2)


@pytest.mark.parametrize("scenario", [None, 1])
@pytest.mark.parametrize("line_end", ["\n", " "])
def test_the_work_of_scoring_grows_linearly(tmp_path, scenario, line_end):
    def calls(sentences):
        path = write_corpus(tmp_path / "corpus", sentences)
        text = path.with_suffix(".txt")
        text.write_text(text.read_text().replace("\n", line_end))
        predicted = read(path)
        for entity in predicted[0]["entities"][::2]:
            entity["type"] = "Other"
        with cProfile.Profile() as profile:
            score(path, predicted, scenario)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(1000) < 10.5 * calls(100)
