import json
import re

import pytest
from tiny import read_jsonl, write_jsonl

from modeling_klue_re.text_cuts import find_words, learn_word_cuts
from modeling_klue_re.text_sentences import split_document


def document(marked):
    """Entities stand in brackets. The first is related to the second."""
    marks = re.finditer(r"\[(.+?)\]", marked)
    spans = [[mark.start() - 2 * at, mark.end() - 2 * at - 2] for at, mark in enumerate(marks)]
    entities = [{"type": f"T{at}", "spans": [span]} for at, span in enumerate(spans)]
    relations = [{"subject": 0, "object": 1, "label": "r"}] if len(spans) > 1 else []
    return {"id": marked, "text": re.sub(r"[][]", "", marked), "entities": entities, "relations": relations}


def learned(*marked, known=()):
    return learn_word_cuts([one for text in marked for one in split_document(document(text))], known)


@pytest.mark.parametrize(
    ("marked", "unseen", "words"),
    [
        ("She took [20][mg].", "5ml of B12", "5 ml of B12"),
        ("It cost [USD][20].", "EUR5 or 5ml", "EUR 5 or 5ml"),
        ("ولد [سامر] ب[تونس].", "ولد نادر بدمشق", "ولد نادر ب دمشق"),
        ("[Anna] asuu [Turu]ssa.", "Oulussa on", "Oulu ssa on"),
        ("#[Oslo][Marathon]", "RomeOpen", "Rome Open"),
        ("[user]_[name]", "first_day", "first _ day"),
        ("[Ann] took [pills].", "20mg", "20mg"),
    ],
)
def test_a_learned_cut_applies_to_unseen_words(marked, unseen, words):
    assert [unseen[start:end] for start, end in find_words(unseen, learned(marked))] == words.split()


def test_an_annotators_slip_teaches_no_cut():
    assert learned(*["[Ann] likes [cats]."] * 60, "[Ann] likes [dog]s.", "[Ann] likes [cat]s.") == []


def test_further_training_keeps_the_known_cuts():
    assert learned("[20][mg]", known=["|ssa"]) == ["digit>letter", "|ssa"]


def test_a_trained_model_finds_entities_inside_words(run, backbone, tmp_path):
    rows = [document(f"She took [{dose}][{unit}] daily.") for dose in (20, 5, 75, 10) for unit in ("mg", "ml")]
    data, model = write_jsonl(tmp_path / "data.jsonl", rows), tmp_path / "model"
    flags = "--architecture joint --max_steps 40 --learning_rate 2e-3 --head_learning_rate 2e-3 --mask_share 0"
    paths = "--train_file", data, "--validation_file", data, "--model_name_or_path", backbone("bert")
    run("train", *flags.split(), *paths, "--output_dir", model)
    assert json.loads((model / "config.json").read_text())["word_cuts"] == ["digit>letter"]
    (tmp_path / "new.txt").write_text("She took 25mg daily.")
    run("predict", model, tmp_path / "new.txt", "--output_file", tmp_path / "found.jsonl")
    (found,) = read_jsonl(tmp_path / "found.jsonl")
    assert [(entity["text"], entity["type"]) for entity in found["entities"]] == [("25", "T0"), ("mg", "T1")]
    assert [(relation["subject"], relation["object"]) for relation in found["relations"]] == [(0, 1)]
