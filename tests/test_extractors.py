import csv
import json
import shutil
import subprocess
import sys

import pytest
import torch
from documents import given_parser, without_scores, write_brat, write_corpus
from safetensors.torch import load_file
from tiny import TRAIN, read_jsonl
from transformers import AutoModel, pipeline

from data_scripts import read_documents
from klue_re.card import model_card
from klue_re.cli import main
from klue_re.loading import load_model
from klue_re.model_folder import read_summary
from klue_re.training.extraction import noise
from modeling_klue_re import maja_model

SENTENCE = "La gripe afecta el hígado."
both = pytest.mark.parametrize("architecture", ["joint", "maja"])


@pytest.fixture(autouse=True)
def given_parses(monkeypatch):
    monkeypatch.setattr(maja_model, "load_parser", given_parser)


@pytest.fixture
def gold(tmp_path):
    return write_corpus(tmp_path / "data" / "gold", 20, seed=2)


@both
def test_text_in_brat_out(run, extractor, architecture, gold, tmp_path):
    text = shutil.copy(gold.with_suffix(".txt"), tmp_path / "text.txt")
    text.with_suffix(".ann").write_text("not read")
    run("predict", extractor(architecture), text, "--output_file", tmp_path / "out.ann")
    assert (tmp_path / "out.txt").read_bytes() == text.read_bytes()
    scores = json.loads(run("score", gold, tmp_path / "out.ann").out)
    assert scores["entities"]["f1"] > 0.9 and scores["relations"]["f1"] > 0.75
    assert architecture == "maja" or scores["attributes"]["f1"] > 0.75
    (found,) = read_documents(tmp_path / "out.ann")
    assert sum(entity["text"] == "cáncer de mama" and len(entity["spans"]) == 2 for entity in found["entities"]) == 4


def test_joint_puts_two_labels_on_a_pair_and_states_an_equivalence_once(extractor):
    extract = pipeline("relation-extraction", model=extractor("joint"))
    negated, same = extract(["El hígado no causa tos.", "asma se llama anemia."])
    assert {one["label"] for one in negated["relations"] if (one["subject"], one["object"]) == (1, 2)} == {
        "causes",
        "target",
    }
    assert without_scores(same)["relations"] == [{"subject": 0, "object": 1, "label": "same-as", "symmetric": True}]


def test_a_triple_is_as_doubtful_as_its_entities_except_in_format_1(extractor, tmp_path):
    folder = shutil.copytree(extractor("joint"), tmp_path / "old")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 1}))
    AutoModel.from_pretrained(folder).save_pretrained(tmp_path / "again")
    assert json.loads((tmp_path / "again/config.json").read_text())["format_version"] == 1

    extract = pipeline("relation-extraction", model=extractor("joint"))
    found = extract(SENTENCE)
    old, given = pipeline("relation-extraction", model=folder)(SENTENCE), extract(found)
    assert found["relations"]
    for triple, pair, of_given in zip(found["relations"], old["relations"], given["relations"], strict=True):
        subject, object_ = (found["entities"][triple[end]]["score"] for end in ("subject", "object"))
        assert triple["score"] < pair["score"] == pytest.approx(of_given["score"])
        assert triple["score"] == pytest.approx(pair["score"] * subject * object_, abs=1e-5)


def test_joint_finds_an_entity_inside_another(run, train_flags, tmp_path):
    text = "el virus del herpes\nhay virus del asma\n"
    lines = (
        "T1\tVirus 3 19\tvirus del herpes\nT2\tMal 13 19\therpes\nT3\tVirus 24 38\tvirus del asma\nT4\tMal 34 38\tasma"
    )
    pair = write_brat(tmp_path / "nested", text, lines)
    flags = "--architecture joint --num_train_epochs 60 --mask_share 0".split()  # noqa: SIM905
    assert json.loads(run(*train_flags, *flags, "--train_file", pair, "--validation_file", pair).out)["entity_f1"] == 1


@both
def test_given_entities_are_kept(run, refusal, extractor, architecture, gold, tmp_path):
    given = read_documents(gold)[0]["entities"]
    run("predict", extractor(architecture), gold.parent, "--keep_entities", "--output_dir", tmp_path / "out")
    (from_folder,), from_file = (
        read_documents(tmp_path / "out"),
        json.loads(run("predict", extractor(architecture), gold).out),
    )
    assert from_folder["entities"] == from_file["entities"] == given
    assert all("score" in relation for relation in from_file["relations"]) and len(from_file["relations"]) > 15
    unknown = write_brat(tmp_path / "unknown", SENTENCE, "T1\tVirus 3 8\tgripe")
    assert "'Virus'" in refusal("predict", extractor(architecture), unknown)


def test_given_relations_tell_the_model_nothing(extractor):
    extract = pipeline("relation-extraction", model=extractor("joint"))
    entities = [{"type": "Concept", "spans": [[3, 8]]}, {"type": "Action", "spans": [[10, 16]]}]
    told = {
        "text": "La gripe. Afecta el hígado.",
        "entities": entities,
        "relations": [{"subject": 1, "object": 0, "label": "subject"}],
    }
    assert len(extract.preprocess(told)[1]) == 2 and extract(told)["relations"] == []


def test_gold_annotations_are_never_replaced(run, refusal, extractor, gold):
    before = gold.read_bytes()
    assert "own annotations" in refusal("predict", extractor("joint"), gold.with_suffix(".txt"), "--output_file", gold)
    assert "own annotations" in refusal("predict", extractor("joint"), gold.parent, "--output_dir", gold.parent)
    assert gold.read_bytes() == before
    gold.unlink()
    run("predict", extractor("joint"), gold.with_suffix(".txt"), "--output_file", gold)
    assert read_documents(gold)[0]["relations"]


def test_a_table_of_texts_gives_triples(run, extractor, tmp_path):
    (tmp_path / "texts.csv").write_text(f"nota,id\n{SENTENCE},n1\n,n2\n")
    run(
        "predict",
        extractor("joint"),
        tmp_path / "texts.csv",
        "--columns",
        "text=nota",
        "--output_file",
        tmp_path / "t.csv",
    )
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))[1:]
    assert [row[:4] for row in rows] == [["n1", "afecta", "subject", "gripe"], ["n1", "afecta", "target", "hígado"]]


@both
def test_odd_inputs_give_the_same_alone_and_in_a_batch(extractor, architecture):
    extract = pipeline("relation-extraction", model=extractor(architecture), model_kwargs={"precision": "fp32"})
    crowded = {"text": "a " * 40, "entities": [{"type": "Concept", "spans": [[2 * n, 2 * n + 1]]} for n in range(40)]}
    long = SENTENCE.lower()[:-1].join([" "] * 60)
    inputs = ["", " \n", "asma", "\u200b", "</s> [SEP]", crowded, f"😀\r\n{SENTENCE} {SENTENCE}", long, "x" * 3000]
    together = extract(inputs, batch_size=4)
    assert [without_scores(one) for one in together] == [without_scores(extract(one)) for one in inputs]
    assert [one["text"] for one in extract(iter(inputs))] == [one["text"] for one in together]
    assert together[0] == {"id": "0", "text": "", "entities": [], "relations": []}
    assert [entity["spans"] for entity in together[6]["entities"] if entity["text"] == "gripe"] == [
        [[6, 11]],
        [[33, 38]],
    ]
    assert together[7]["entities"][-1]["spans"][-1][1] > len(long) - 30
    for bad in 7, {"sentence": "a"}, {"text": "a", "entities": [{"type": "Concept", "spans": [[0, 5]]}]}:
        with pytest.raises(ValueError, match=r"expected a text|spans in the text"):
            extract(bad)


_WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["modeling_klue_re", "klue_re", "data_scripts", "datasets", "sentencex", "spacy"]))
from transformers import AutoModel, AutoTokenizer, pipeline
folder, again, text = sys.argv[1:]
AutoModel.from_pretrained(folder, trust_remote_code=True).save_pretrained(again)
AutoTokenizer.from_pretrained(folder, trust_remote_code=True).save_pretrained(again)
try:
    print(json.dumps(pipeline("relation-extraction", model=again, trust_remote_code=True)(text)))
except ImportError as error:
    print(error)
"""


@both
def test_a_saved_model_needs_only_transformers_or_says_what_else(extractor, architecture, tmp_path):
    command = [sys.executable, "-c", _WITHOUT_THE_PACKAGE, extractor(architecture), tmp_path / "again", SENTENCE]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, stdin=subprocess.DEVNULL)
    if architecture == "maja":
        assert "pip install spacy && python -m spacy download es_core_news_md" in output
    else:
        assert json.loads(output) == pipeline("relation-extraction", model=extractor("joint"))(SENTENCE)


@both
def test_the_saved_model_is_the_one_that_was_scored(run, extractor, architecture, backbone):
    folder = extractor(architecture)
    validation = folder.with_name("validation.ann")
    run("predict", folder, validation.with_suffix(".txt"), "--output_file", folder.with_name("found.jsonl"))
    scores = json.loads(run("score", validation, folder.with_name("found.jsonl")).out)
    assert scores["f1"] == pytest.approx(read_summary(folder)["scores"]["f1"])
    name = "encoder.layer.0.output.dense.weight"
    saved, original = (
        AutoModel.from_pretrained(folder).encoder.state_dict(),
        load_file(backbone("bert") / "model.safetensors"),
    )
    assert torch.equal(saved[name], original[name]) == (architecture == "maja")
    card = str(model_card("user/name", *load_model(str(folder)), read_summary(folder)))
    assert 'pipeline("relation-extraction"' in card and f"{scores['f1']:.3f}" in card and "`same-as`" in card


@both
def test_a_resumed_run_ends_with_the_same_weights(run, train_flags, architecture, gold, tmp_path):
    flags = [*train_flags, "--architecture", architecture, "--train_file", gold, "--num_train_epochs", 2]
    flags += [
        "--per_device_train_batch_size",
        4,
        "--eval_steps",
        3,
        "--save_total_limit",
        9,
        "--load_best_model_at_end=false",
    ]
    run(*flags, "--keep_checkpoints")
    run(*flags, "--output_dir", tmp_path / "resumed", "--resume_from_checkpoint", tmp_path / "model/checkpoint-6")
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("model", "resumed")))


def test_each_kind_of_noise_changes_what_is_learned(run, train_flags, gold, tmp_path):
    flags = [*train_flags, "--architecture", "joint", "--train_file", gold, "--mask_share=0", "--num_train_epochs=4"]
    learned = set()
    for kind in "none", "mask", "substitute", "reverse":
        said = run(*flags, *[f"--{kind}_share=0.4"] * (kind != "none"), "--output_dir", tmp_path / kind)
        assert "seldom enough to learn from" in said.err
        learned.add((tmp_path / kind / "model.safetensors").read_bytes())
    assert len(learned) == 4


def test_by_default_word_order_can_tell_a_relations_direction(run, train_flags, gold, monkeypatch):
    monkeypatch.setattr(noise, "reverse_phrases", lambda sentence: pytest.fail("a sentence was turned round"))
    run(*train_flags, "--architecture", "joint", "--train_file", gold)


def test_maja_fits_its_standardizer(extractor):
    model, _ = load_model(str(extractor("maja")))
    assert all(len(values.unique()) > 1 for values in model.standardizer.buffers())


def test_maja_keeps_its_language_when_trained_further(run, extractor, gold, train_flags, tmp_path):
    flags = [*train_flags, "--architecture", "maja", "--train_file", gold, "--max_steps", 1]
    run(*flags, "--language", "de", "--negatives_per_positive", 3, "--output_dir", tmp_path / "german")
    run(*flags, "--model_name_or_path", tmp_path / "german")
    for folder, expected in (extractor("maja"), ("es", 12)), (tmp_path / "model", ("de", 3)):
        config = json.loads((folder / "config.json").read_text())
        assert (config["language"], config["negatives_per_positive"]) == expected


def test_training_goes_on_from_a_trained_model(run, extractor, gold, train_flags):
    flags = ["--model_name_or_path", extractor("joint"), "--train_file", gold, "--validation_file", gold]
    flags += ["--learning_rate", 1e-6, "--head_learning_rate", 1e-6]
    assert json.loads(run(*train_flags, *flags, "--architecture", "joint").out)["f1"] > 0.9


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (f"--architecture joint --train_file {TRAIN}", "trains on documents"),
        ("--architecture joint --num_folds 3", "--num_folds does not apply"),
        ("--architecture maja --marker_style none", "--marker_style does not apply"),
        ("--parser es_core_news_md", "--parser does not apply"),
        ("--architecture joint --metric_for_best_model auprc", "by F1"),
    ],
)
def test_settings_of_another_architecture_are_refused(refusal, train_flags, gold, flags, cause):
    assert cause in refusal(*train_flags, "--train_file", gold, *flags.split())


def test_an_ensemble_refuses_an_extractor(refusal, extractor, tmp_path):
    model = extractor("joint")
    assert "labels one pair" in refusal("ensemble", model, model, "--output_dir", tmp_path / "out")


def test_a_pair_model_trains_on_brat_and_relates_given_entities(run, refusal, backbone, gold, tmp_path):
    flags = f"--train_file {write_corpus(tmp_path / 'train', 100)} --model_name_or_path {backbone('bert')}"
    main(
        ["train", *flags.split(), f"--output_dir={tmp_path / 'model'}", "--learning_rate=5e-3", "--num_train_epochs=12"]
    )
    run("predict", tmp_path / "model", gold, "--output_file", tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl")[0]["entities"] == read_documents(gold)[0]["entities"]
    assert json.loads(run("score", gold, tmp_path / "out.jsonl").out)["relations"]["f1"] > 0.5
    with pytest.raises(ValueError, match="ner_model"):
        pipeline("relation-extraction", model=tmp_path / "model")(SENTENCE)
