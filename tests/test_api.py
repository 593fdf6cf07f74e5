import json
import os
import random
import subprocess
import sys

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from accelerate import PartialState
from documents import write_brat, write_corpus
from tiny import TRAIN, VALIDATION, write_jsonl
from transformers import logging, pipeline

import klue_re
from data_scripts.named_datasets import SAMPLE
from modeling_klue_re import PairPipeline

ROWS = klue_re.read(VALIDATION)
MARKED = ["<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>.", "<subj:ORG>Acme</subj> is in <obj:LOC>Oslo</obj>."]
TEXTS = ["La gripe afecta el pulmón.", "El hígado no causa anemia."]
COLLECTIONS = {
    "tuple": tuple,
    "array": lambda texts: np.array(texts),
    "series": lambda texts: pd.Series(texts, index=[7, 3]),
    "column": lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
    "generator": lambda texts: (text for text in texts),
}


def process_state():
    generators = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    settings = torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.deterministic
    settings += logging.get_verbosity(), logging.is_progress_bar_enabled(), torch.get_num_threads()
    return generators, settings, dict(os.environ), dict(PartialState._shared_state)


def test_importing_loads_no_library():
    script = "import sys, klue_re; assert not {'torch', 'numpy', 'data_scripts'} & set(sys.modules); klue_re.read"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'torch' not in sys.modules"], check=True)


def test_training_in_memory_gives_the_model_of_the_command(run, train_flags, backbone, tmp_path, capsys):
    run(*train_flags, "--validation_file", VALIDATION)
    before = process_state()
    model = klue_re.train(
        pd.read_csv(TRAIN),
        validation=datasets.Dataset.from_list(ROWS),
        model_name_or_path=backbone(),
        output_dir=tmp_path / "python",
        num_train_epochs=1,
        learning_rate=5e-3,
        full_determinism=True,
    )
    scores = klue_re.score(ROWS, model.predict(ROWS))
    assert process_state() == before and capsys.readouterr().out == ""
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("model", "python")}) == 1
    assert scores["micro_f1"] == pytest.approx(model.scores["micro_f1"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [({"max_stepz": 1}, "'--max_steps'"), ({"max_steps": "many"}, "integer"), ({"recipe": "none"}, "no such recipe")],
)
def test_mistakes_raise_and_do_not_exit(flags, cause):
    with pytest.raises(klue_re.InputError, match=cause):
        klue_re.train(ROWS, **flags)


def test_one_row_gives_one_result_and_many_a_list(trained):
    model = klue_re.load(trained, precision="fp32")
    found = model.predict(pd.read_csv(VALIDATION).assign(batch="march"))
    assert [row["guid"] for row in found] == [row["guid"] for row in ROWS] and found[5]["batch"] == "march"
    assert model.predict(ROWS[5])["probs"] == pytest.approx(found[5]["probs"], abs=1e-5)
    assert model.predict(str(VALIDATION))[5]["probs"] == found[5]["probs"]
    assert model.predict(MARKED[1])["object_entity"]["word"] == "Oslo"
    assert model.predict([]) == []
    assert model.predict([{"id": "a", "text": MARKED[0], "batch": 7}])[0]["batch"] == 7
    assert model.predict(pd.read_csv(VALIDATION).iloc[5])["guid"] == ROWS[5]["guid"]
    for missing in "missing.csv", "corpus/", "my notes.txt":
        with pytest.raises(klue_re.InputError, match="no such file"):
            model.predict(missing)
    with pytest.raises(klue_re.InputError, match="no option 'treshold'"):
        model.predict(ROWS, treshold=0.5)
    with pytest.raises(klue_re.InputError, match=r"id 1: .* mark one pair"):
        model.predict([MARKED[0], "Ann works at Acme."])


@pytest.mark.parametrize("make", COLLECTIONS.values(), ids=COLLECTIONS)
def test_any_collection_gives_a_result_for_each_row(trained, extractor, make):
    classify = pipeline("text-classification", trained, pipeline_class=PairPipeline)
    extract = pipeline("relation-extraction", extractor("joint"))
    assert list(classify(make(MARKED))) == [pytest.approx(one, abs=5e-3) for one in classify(MARKED)]
    assert list(extract(make(TEXTS))) == extract(TEXTS) == klue_re.load(extractor("joint")).predict(make(TEXTS))
    assert [row["label"] for row in klue_re.load(trained).predict(make(MARKED))] == [
        row["label"] for row in classify(MARKED)
    ]


@pytest.mark.parametrize("make", [pd.DataFrame, datasets.Dataset.from_list])
def test_a_table_gives_a_result_for_each_row(trained, extractor, make):
    classify = pipeline("text-classification", trained, pipeline_class=PairPipeline)
    extract = pipeline("relation-extraction", extractor("joint"))
    assert list(classify(make(ROWS[:3]))) == classify(ROWS[:3])
    assert list(extract(make([{"text": text} for text in TEXTS]))) == extract(TEXTS)


@pytest.mark.parametrize(("rows", "options"), [(np.array(MARKED), {}), (MARKED, {"threshold": 0.5})])
def test_the_stock_pipeline_refuses_what_it_would_get_wrong(trained, rows, options):
    with pytest.raises(ValueError, match=r"as a list|PairPipeline"):
        pipeline("text-classification", trained)(rows, **options)


def test_rows_are_joined_by_a_named_index_and_never_to_other_rows(trained):
    model, frame = klue_re.load(trained), pd.read_csv(VALIDATION)
    assert model.predict(frame.set_index("id"))[5]["guid"] == ROWS[5]["guid"]
    numbered = frame.drop(columns="id")
    with pytest.raises(klue_re.InputError, match="different pairs"):
        klue_re.score(numbered.sort_values("label"), model.predict(numbered))


def test_a_pair_model_abstains_under_the_threshold(run, refusal, trained):
    related = [row for row in klue_re.load(trained).predict(ROWS) if row["label"] != "no_relation"]
    threshold = float(np.median([row["score"] for row in related]))
    rows = map(json.loads, run("predict", trained, VALIDATION, "--threshold", threshold).out.splitlines())
    kept = [row["guid"] for row in rows if row["label"] != "no_relation"]
    assert kept == [row["guid"] for row in related if row["score"] >= threshold] and 0 < len(kept) < len(related)
    answers = pipeline("text-classification", trained, pipeline_class=PairPipeline)(ROWS, threshold=threshold + 1e-3)
    sure = [row["guid"] for row in related if row["score"] >= threshold + 1e-3]
    assert [row["guid"] for row, one in zip(ROWS, answers, strict=True) if one["label"] != "no_relation"] == sure
    assert "from 0 to 1" in refusal("predict", trained, VALIDATION, "--threshold", 50)


def test_a_negative_label_of_another_name_travels_with_the_predictions(backbone, tmp_path):
    rows = [row | {"label": row["label"].replace("no_relation", "Other")} for row in ROWS]
    flags = {"model_name_or_path": backbone(), "output_dir": tmp_path / "model", "max_steps": 1}
    found = klue_re.train(rows, negative_label="Other", **flags).predict(rows, threshold=1)
    scores = klue_re.score(rows, found)
    assert scores["micro_f1"] == 0 < scores["accuracy"]
    klue_re.write(found, tmp_path / "brat")
    assert not any(document["relations"] for document in klue_re.read(tmp_path / "brat"))


def test_an_extractor_abstains_under_the_threshold(extractor):
    model = klue_re.load(extractor("joint"))
    scores = sorted(one["score"] for one in model.predict(" ".join(TEXTS))["relations"])
    kept = model.predict(" ".join(TEXTS), threshold=(scores[0] + scores[1]) / 2)["relations"]
    assert sorted(one["score"] for one in kept) == scores[1:]


@pytest.mark.parametrize(("flags", "given"), [([], True), (["--keep_entities"], True), (["--ignore_entities"], False)])
def test_kept_entities_earn_no_score(run, extractor, tmp_path, flags, given):
    gold = write_corpus(tmp_path / "gold", 10, 2)
    run("predict", extractor("joint"), gold, "--output_file", tmp_path / "found.ann", *flags)
    scores = json.loads(run("score", gold, tmp_path / "found.ann").out)
    assert (scores.get("given_entities", False), "entities" in scores) == (given, not given)


def test_a_pair_model_cannot_ignore_entities(refusal, trained):
    assert "--ner_model" in refusal("predict", trained, SAMPLE / "documents.jsonl", "--ignore_entities")


@pytest.mark.parametrize("architecture", ["joint", "rbert"])
def test_training_prints_the_score_of_use_though_relations_cross_sentences(run, train_flags, tmp_path, architecture):
    text, lines = "", []
    for number, words in enumerate([" works at ", " is here. It is at "] * 8):
        start, text = len(text), f"{text}Ann{words}Acme.\n"
        lines += [f"T{number}0\tPER {start} {start + 3}\tAnn", f"T{number}1\tORG {len(text) - 6} {len(text) - 2}\tAcme"]
        lines += [f"R{number}\tworks_at Arg1:T{number}0 Arg2:T{number}1"]
    gold = write_brat(tmp_path / "gold", text, "\n".join(lines))
    data = "--train_file", gold, "--validation_file", gold, *["--reach=0"] * (architecture == "joint")
    output = run(*train_flags, *data, "--architecture", architecture, "--max_steps", 40, "--eval_steps", 20)
    assert "8 of 16 gold relations are out of" in output.err
    printed = json.loads(output.out)
    found = klue_re.load(tmp_path / "model").predict(gold, keep_entities=architecture == "rbert")
    in_use = klue_re.score(gold, found)["relations"]["f1"]
    assert printed.get("relation_f1", printed.get("micro_f1", 0) / 100) == pytest.approx(in_use) == 2 / 3


def test_held_out_passages_keep_their_relations_across_sentences(run, train_flags, tmp_path):
    text, entities, relations = "", [], []
    for number in range(10):
        start, text = len(text), f"{text}Ann is {number}.\n\nAcme is big. "
        entities += [{"type": "PER", "spans": [[start, start + 3]]}]
        entities += [{"type": "ORG", "spans": [[len(text) - 13, len(text) - 9]]}]
        relations += [{"subject": 2 * number, "object": 2 * number + 1, "label": "works_at"}]
    data = write_jsonl(tmp_path / "t.jsonl", [{"text": text, "entities": entities, "relations": relations}])
    flags = "--architecture", "joint", "--reach", 0, "--max_steps", 1, "--validation_share", 0.3
    told = run(*train_flags, "--train_file", data, *flags).err
    assert "training data, 7 of 7 gold" in told and "validation data, 3 of 3 gold" in told


def test_an_annotated_no_relation_is_not_learned(run, train_flags, tmp_path):
    documents = klue_re.read(SAMPLE / "documents_validation.jsonl")
    documents[0]["relations"][0]["label"] = "no_relation"
    data = write_jsonl(tmp_path / "t.jsonl", documents)
    run(*train_flags, "--train_file", data, "--validation_file", data, "--architecture", "joint", "--max_steps", 1)
    assert "no_relation" not in klue_re.load(tmp_path / "model").labels


def test_a_learned_no_relation_is_no_triple(extractor):
    model = klue_re.load(extractor("joint"))
    assert {one["label"] for one in model.predict(TEXTS[0])["relations"]} == {"subject", "target"}
    model.model.config.id2label[model.labels.index("target")] = "No relation"
    assert [one["label"] for one in model.predict(TEXTS[0])["relations"]] == ["subject"]


@pytest.mark.parametrize(("flags", "runs"), [(["--num_folds", 2], 2), (["--architecture", "joint"], 1)])
def test_each_model_is_one_wandb_run(run, train_flags, tmp_path, monkeypatch, flags, runs):
    pytest.importorskip("wandb")
    for name in "DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR":
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    data = SAMPLE / "documents_validation.jsonl"
    command = [*train_flags, "--train_file", data, *flags, "--max_steps", 1, "--report_to", "wandb"]
    subprocess.run([sys.executable, "-m", "klue_re", *map(str, command)], check=True)
    assert len(list(tmp_path.glob("wandb/offline-run-*"))) == runs
