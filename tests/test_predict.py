import csv
import json
import resource
import signal

import pytest
from tiny import TRAIN, UNSEEN, entity, read_jsonl, record, write_jsonl

from data_scripts import read_records
from klue_re import prediction


def test_rows_keep_their_order_across_windows(run, trained, tmp_path, monkeypatch):
    flags = ["predict", trained, TRAIN, "--precision", "fp32"]
    whole = [json.loads(line) for line in run(*flags).out.splitlines()]
    monkeypatch.setattr(prediction, "WINDOW", 37)
    run(*flags, "--output_dir", tmp_path / "out")
    rows = read_jsonl(tmp_path / "out/predictions.jsonl")
    assert [row["guid"] for row in rows] == [row["guid"] for row in read_records(TRAIN)]
    for row, expected in zip(rows, whole, strict=True):
        assert list(row) == ["guid", "label", "score", "probs"]
        assert row["score"] == row["probs"][row["label"]] == max(row["probs"].values())
        assert row["probs"] == pytest.approx(expected["probs"], abs=1e-5)


def test_the_competition_format(run, trained, tmp_path):
    source = write_jsonl(tmp_path / "test.jsonl", [record(label=100), record(label=3, guid="1")])
    run("predict", trained, source, "--output_file", tmp_path / "p.csv", "--label_order", "boostcamp")
    header, first, _ = csv.reader((tmp_path / "p.csv").read_text().splitlines())
    assert header == ["id", "pred_label", "probs"]
    assert len(json.loads(first[2])) == 30 and sum(json.loads(first[2])) == pytest.approx(1)


def test_with_input(run, trained):
    row = json.loads(run("predict", trained, UNSEEN, "--with_input").out.splitlines()[0])
    assert row["subject_entity"]["word"] in row["sentence"]


def test_an_unknown_type_is_refused_or_skipped(run, refusal, trained, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [record(), record() | {"subject_entity": entity("Ann", "Ann", "CAT")}])
    assert "row 2 (id 0): the model never saw the entity type 'CAT'" in refusal("predict", trained, source)
    output = run("predict", trained, source, "--skip_bad_rows")
    assert len(output.out.splitlines()) == output.err.count("skipped 1 of 2 rows") == 1


def test_an_output_never_replaces_an_input(refusal, trained, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [record()])
    (tmp_path / "link.jsonl").symlink_to(source)
    assert "also an input" in refusal("predict", trained, source, "--output_file", tmp_path / "link.jsonl")
    assert "also an input" in refusal("convert", source, "--output_file", source)
    assert read_jsonl(source) == [record()]


def test_a_failed_write_leaves_the_old_file(refusal, trained, tmp_path):
    output = write_jsonl(tmp_path / "p.jsonl", ["earlier"])
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        message = refusal("predict", trained, TRAIN, "--output_file", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert "cannot write" in message
    assert list(tmp_path.iterdir()) == [output] and read_jsonl(output) == ["earlier"]


def test_what_is_no_trained_model(refusal, backbone, tmp_path):
    assert "not one trained by klue-re" in refusal("predict", backbone(), UNSEEN)
    assert "no config.json" in refusal("predict", tmp_path, UNSEEN)
