import json

import numpy as np
import pytest
import torch
from tiny import NER_TEXT as TEXT
from tiny import read_jsonl, record, write_jsonl
from transformers import pipeline

from modeling_klue_re import PairClassifier
from modeling_klue_re.extraction_tagger import EntityTagger
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_words import tokenize


def test_raw_text_goes_through_the_tagger_and_the_pair_model(run, trained, ner_model, tmp_path):
    (tmp_path / "text.txt").write_text(f"{TEXT} {TEXT}")
    document = json.loads(
        run("predict", trained, tmp_path / "text.txt", "--ner_model", ner_model, "--ner_types", "PS=PER").out
    )
    entities = [(one["text"], one["type"], one["spans"]) for one in document["entities"]]
    assert entities[1:3] == [("Acme", "ORG", [[17, 21]]), ("Ann Lee", "PER", [[31, 38]])] and len(entities) == 4
    extract = pipeline("relation-extraction", model=trained, ner_model=ner_model, ner_types={"PS": "PER"})
    assert extract(document["text"]) == document | {"id": "0"}


def test_only_type_pairs_of_training_are_tried(trained, ner_model, monkeypatch):
    extract = pipeline(
        "relation-extraction", model=trained, ner_model=ner_model, ner_types={"PS": "PER", "CITY": "LOC"}
    )
    seen, labels, tried = extract.model.config.type_pairs, extract.model.config.labels, []

    def always_employed(self, records, tokenizer, threshold):
        tried.extend([one["subject_entity"]["type"], one["object_entity"]["type"]] for one in records)
        return torch.eye(len(labels))[[labels.index("per:employee_of")] * len(records)]

    monkeypatch.setattr(PairClassifier, "probabilities", always_employed)
    relations = extract(TEXT)["relations"]
    assert ["PER", "ORG"] in tried and ["LOC", "PER"] not in seen and all(pair in seen for pair in tried)
    assert len(relations) == len(tried) and relations[0] == {
        "subject": 0,
        "object": 1,
        "label": "per:employee_of",
        "score": 1,
        "assertion": "affirmed",
    }


def test_missing_types_are_filled_in_and_given_ones_stay(run, refusal, trained, ner_model, tmp_path):
    rows = [record(TEXT, "Ann Lee", word, guid=word) for word in ("Acme", "Oslo", "works")]
    for row in rows:
        row["subject_entity"]["type"] = None
    rows[0]["object_entity"]["type"] = rows[2]["object_entity"]["type"] = None
    data, flags = write_jsonl(tmp_path / "rows.jsonl", rows), ["--ner_model", ner_model, "--ner_types", "PS=PER"]
    run("convert", data, "--output_file", tmp_path / "typed.jsonl", *flags, "O=DAT")
    types = [
        [row[role]["type"] for role in ("subject_entity", "object_entity")]
        for row in read_jsonl(tmp_path / "typed.jsonl")
    ]
    assert types == [["PER", "ORG"], ["PER", "ORG"], ["PER", "DAT"]]
    assert run("predict", trained, data, *flags, "O=DAT").out == run("predict", trained, tmp_path / "typed.jsonl").out
    assert "no entity in 1 of them" in run("convert", data, *flags).err
    assert "needs a type" in refusal("predict", trained, data)


def test_training_fills_in_types(run, train_flags, ner_model, tmp_path):
    (tmp_path / "rows.csv").write_text(
        f"sentence,subject,object,label\n{TEXT},Ann Lee,Acme,at\n{TEXT},Ann Lee,Oslo,no_relation"
    )
    run(
        *train_flags,
        *(f"--{part}_file={tmp_path / 'rows.csv'}" for part in ("train", "validation")),
        "--ner_model",
        ner_model,
    )
    assert json.loads((tmp_path / "model/config.json").read_text())["type_pairs"] == [["PS", "CITY"], ["PS", "ORG"]]


@pytest.mark.parametrize(
    ("types", "cause"), [("PERSON=PER", "its types are CITY, ORG, PS"), ("PS=HUMAN", "no type 'HUMAN'")]
)
def test_a_wrong_map_is_refused(refusal, trained, ner_model, tmp_path, types, cause):
    assert cause in refusal("predict", trained, tmp_path / "text.txt", "--ner_model", ner_model, "--ner_types", types)


def test_a_bare_backbone_is_no_tagger(refusal, trained, backbone, tmp_path):
    assert "no trained token-classification" in refusal(
        "predict", trained, tmp_path / "a.txt", "--ner_model", backbone()
    )


@pytest.mark.parametrize(
    ("text", "tagged", "found"),
    [
        ("Acme Inc. hired her.", ["Acme", "Inc"], ["Acme Inc."]),
        ("In Conn., it rained.", ["Conn"], ["Conn."]),
        ("She left for N.M.", ["N", "M"], ["N.M."]),
        ("She left for Oslo.", ["Oslo"], ["Oslo"]),
        ('"I love Oslo." she said', ["Oslo"], ["Oslo"]),
        ("She works at Acme. [1]", ["Acme"], ["Acme"]),
        ("She works at Amazon.de.", ["Amazon", "de"], ["Amazon", "de"]),
        ("Oslo... and more", ["Oslo"], ["Oslo"]),
        ("The Oslo-Rome flight", ["Oslo", "Rome"], ["Oslo", "Rome"]),
        ("Oslo.Rome is next", ["Oslo", "Rome"], ["Oslo", "Rome"]),
    ],
)
def test_an_abbreviation_keeps_its_full_stops(ner_model, text, tagged, found):
    tagger = EntityTagger.load(str(ner_model), None, (), "cpu")
    tagger.opens = [False] * len(tagger.opens)
    (example,) = tokenize(tagger.tokenizer, tagger.limit, [Sentence(text)])
    chances = np.eye(len(tagger.types))[[int(text[start:end] in tagged) for start, end in example.words]]
    assert [text[one.start : one.end] for one in tagger._decode(example, chances)] == found
