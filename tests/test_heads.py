"""RECENT and the recurrent layer."""

import json

import pytest
import torch
from tiny import TRAIN, VALIDATION, record, write_jsonl

from data_scripts import read_records
from klue_re.loading import load_model

ROWS = list(read_records(TRAIN))


def types(row):
    return row["subject_entity"]["type"], row["object_entity"]["type"]


def test_recent_learns_and_keeps_to_the_labels_of_each_type_pair(run, train_flags, tmp_path):
    flags = "--architecture recent --marker_style punctuation --label_smoothing_factor 0.1 --num_train_epochs 6"
    assert json.loads(run(*train_flags, "--validation_file", VALIDATION, *flags.split()).out)["micro_f1"] > 50
    unseen_pair = record() | {"subject_entity": record()["subject_entity"] | {"type": "DAT"}}
    rows = [*ROWS, unseen_pair]
    output = run("predict", tmp_path / "model", write_jsonl(tmp_path / "in.jsonl", rows)).out.splitlines()
    possible = [{label for label, p in json.loads(line)["probs"].items() if p > 1e-10} for line in output]
    for row, labels in zip(ROWS, possible, strict=False):
        assert labels == {"no_relation", *(other["label"] for other in ROWS if types(other) == types(row))}
    assert possible[-1] == {row["label"] for row in ROWS}


def test_recent_needs_types(refusal, train_flags, tmp_path):
    untyped = [row | {role: row[role]["word"] for role in ("subject_entity", "object_entity")} for row in ROWS]
    data = write_jsonl(tmp_path / "untyped.jsonl", untyped)
    assert "needs entity types" in refusal(*train_flags, "--train_file", data, "--architecture", "recent")


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@torch.no_grad()
def test_a_recurrent_layer_counts_and_ignores_padding(run, train_flags, tmp_path, cell):
    with torch.enable_grad():
        run(*train_flags, "--recurrent_layer", cell)
    model, tokenizer = load_model(str(tmp_path / "model"))
    model.precision = "fp32"
    padded = tokenizer(ROWS[:8], padding="max_length", return_tensors="pt")
    alone = torch.cat([model(**tokenizer(row, return_tensors="pt")).logits for row in ROWS[:8]])
    torch.testing.assert_close(model(**padded).logits, alone)
    model.recurrent = None
    assert not torch.allclose(model(**padded).logits, alone, atol=1e-3)
