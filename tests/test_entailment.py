"""No labels and few: a schema with an entailment model, word lists, made negatives and self-training."""

import json
from functools import cache

import pytest
import tiny
import torch
from serving import serving
from transformers import AutoConfig, AutoModelForSequenceClassification, pipeline, set_seed

import klue_re
from data_scripts import read_records
from data_scripts.named_datasets import SAMPLE
from data_scripts.ontology import RelationType
from klue_re import InputError, entailment
from klue_re.card import model_card
from klue_re.entity_types import load_tagger
from klue_re.model_folder import data_files
from klue_re.training import steps
from klue_re.training.pairs import few_labels, tagger_tuning
from klue_re.training.pairs.head_fitting import fitted
from klue_re.training.pairs.negatives import unrelated_pairs
from klue_re.word_list import WordList, read_word_lists
from modeling_klue_re.entailment_head import Clues, EntailmentHead
from modeling_klue_re.schema import Entity, Relation, Sentence

SCHEMA = """\
relations:
  per:employee_of:
    subject: person
    object: ORG
    phrases:
      - {subject} works at {object}
      - {object} employs {subject}
  org:founded_by: {subject: ORG, object: person}
  per:place_of_birth: {subject: person, object: LOC}
  org:place_of_headquarters: {subject: ORG, object: LOC}
"""
PAIRS = list(read_records(SAMPLE / "pairs.csv"))
NAMES = [(row[role]["word"], row[role]["type"]) for row in PAIRS for role in ("subject_entity", "object_entity")]
WORDS = {kind: [name for name, other in NAMES if other == kind] for _, kind in NAMES}


@pytest.fixture(scope="module")
def judge(tmp_path_factory, base_tokenizer):
    """A random entailment model that leans far towards one answer."""

    @cache
    def folder(model_type="roberta", lean=10.0):
        path, tokenizer = tmp_path_factory.mktemp("judge"), base_tokenizer("bytes")
        shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
        if model_type == "bart":
            shape |= {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
        if model_type == "deberta-v2":
            shape |= tiny.DEBERTA_V3 | {"pooler_hidden_size": 32}
        classes = dict(enumerate(["contradiction", "ENTAILMENT", "neutral"]))
        config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), id2label=classes, pad_token_id=1, **shape)
        config.max_position_embeddings, config.initializer_range, config.init_std = 130, 0.2, 0.2
        config.type_vocab_size = 2 if model_type == "bert" else 1
        set_seed(0)
        model = AutoModelForSequenceClassification.from_config(config)
        list(model.parameters())[-1].data[1] = lean
        model.save_pretrained(path)
        tokenizer.save_pretrained(path)
        return str(path)

    return folder


@pytest.fixture
def schema(tmp_path):
    (path := tmp_path / "schema.yaml").write_text(SCHEMA)
    return path


@pytest.mark.parametrize("model_type", ["roberta", "bert", "bart", "deberta-v2"])
def test_the_verdicts_are_those_of_the_entailment_model(judge, schema, tmp_path, model_type):
    klue_re.train(schema_file=schema, entailment_model=judge(model_type), output_dir=tmp_path / "model")
    model, stock = (
        klue_re.load(tmp_path / "model"),
        AutoModelForSequenceClassification.from_pretrained(judge(model_type)),
    )
    odds = entailment.clues_of(model.model, model.tokenizer, [PAIRS[1], tiny.record()], "").odds[1]
    encode = model.tokenizer.backend_tokenizer.encode
    for found, hypothesis in zip(odds, ["Ann works at Acme.", "Acme employs Ann."], strict=False):
        first, second = [0, *encode("Ann works at Acme.").ids, 2], [*encode(hypothesis).ids, 2]
        segments = {}
        if model_type == "bert":
            segments = {"token_type_ids": torch.tensor([[0] * len(first) + [1] * len(second)])}
        logits = stock(torch.tensor([first + second]), **segments).logits[0].double()
        assert found.item() == pytest.approx(logits.softmax(0)[1].logit().item(), abs=0.05)
    assert odds[2:].isinf().all()  # the types rule the others out


def test_it_abstains_and_heeds_the_types(judge, schema):
    rows = [tiny.record(), "<subj:ORG>Acme</subj> hired <obj:Robot>Ann</obj>.", "<subj>Ann</subj>, <obj>Acme</obj>"]
    eager, wary = (klue_re.load(schema, entailment_model=judge(lean=lean)) for lean in (10.0, -10.0))
    labels = [eager.predict(row)["label"] for row in rows]
    assert labels[:2] == ["per:employee_of", "no_relation"] and labels[2] != "no_relation"
    assert {wary.predict(row)["label"] for row in rows} == {"no_relation"}


def test_a_long_sentence_is_cut_around_its_entities(judge, schema):
    tokenizer = klue_re.load(schema, entailment_model=judge()).tokenizer
    encoded = tokenizer(tiny.record("so " * 500 + "Ann works at Acme" + " so" * 500))
    premise, *hypotheses = encoded["part_lengths"]
    assert premise + max(hypotheses) == tokenizer.model_max_length
    words = [tokenizer.decode(encoded["input_ids"][start:end]).strip() for start, end in encoded["entity_positions"]]
    assert words == ["Ann", "Acme"]


def test_eagerness_decides_which_relation_and_not_whether():
    head = EntailmentHead([1, 1], 2, abstains=True)
    clues = Clues(torch.tensor([[3.0, 2.0]]), torch.tensor([[[1, 2], [4, 5]]]), torch.zeros(1, 2, 2))
    before, head.eagerness = head(clues), torch.tensor([4.0, 0.0])
    assert (before.argmax(), head(clues).argmax()) == (1, 2) and head(clues).max() == before.max()


def test_predict_takes_a_schema_and_word_lists(run, refusal, judge, schema, tmp_path):
    (tmp_path / "people.txt").write_text("Ann Lee\nAnn\n")
    (tmp_path / "names.csv").write_text("Name;Type\nAcme;ORG\nwidget;thing\n")
    (text := tmp_path / "text.txt").write_text("Ann Lee sold a widget to ACME.")
    command = "predict", schema, text, "--entailment_model", judge()
    said = run(*command, "--word_list", tmp_path / "people.txt", tmp_path / "names.csv")
    document = json.loads(said.out)
    assert [(one["text"], one["type"]) for one in document["entities"]] == [("Ann Lee", "person"), ("ACME", "ORG")]
    assert [one["label"] for one in document["relations"]] == ["per:employee_of", "org:founded_by"]
    assert "nothing finds entities of the type LOC" in said.err
    assert "the word list has the types text" in refusal(*command, "--word_list", text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Ann works at Acme.", entailment.ENGLISH),
        ("한도윤은 솔빛전자에서 일한다.", entailment.MULTILINGUAL),
        ("La gripe afecta los pulmones.", entailment.MULTILINGUAL),
    ],
)
def test_the_default_follows_the_language_and_is_named(capsys, refusal, schema, tmp_path, text, name):
    (path := tmp_path / "text.txt").write_text(text, "utf-8")
    assert f"cannot load {name!r}" in refusal("predict", schema, path)  # the tests have no Hub
    assert f"Using {name}" in capsys.readouterr().err


def test_what_does_not_fit_is_refused(refusal, judge, backbone, schema, tmp_path):
    model = tmp_path / "model"
    klue_re.train(recipe=schema, entailment_model=judge(), output_dir=model)
    assert "its weights lack" in refusal("predict", schema, tiny.UNSEEN, "--entailment_model", backbone())
    assert "goes with a schema" in refusal("predict", model, tiny.UNSEEN, "--entailment_model", judge())
    assert "--max_steps does not apply" in refusal("train", schema, "--max_steps", 5)
    assert "klue-re distill" in refusal("ensemble", model, model, "--output_dir", tmp_path / "vote")
    assert "is not in the schema" in refusal("train", "--model_name_or_path", model, "--train_file", tiny.TRAIN)


def test_the_server_and_suggest_take_it(judge, schema, tmp_path):
    model = klue_re.load(schema, entailment_model=judge(), word_list={"PER": ["Ann"], "ORG": ["Acme"]})
    with serving(model) as client:
        assert len(client.predict(["Ann works at Acme."])[0]["relations"]) == 2
    assert len(klue_re.suggest(model, ["Ann works at Acme.", "Acme hired Ann."], 1)) == 1
    klue_re.train(schema_file=schema, entailment_model=judge(), output_dir=tmp_path / "model")
    assert len(klue_re.wrong_labels(tmp_path / "model", PAIRS[:30], 1, num_folds=2, work_dir=tmp_path / "folds")) == 1


def test_a_fitted_model_runs_without_the_package(check_without_the_package, judge, tmp_path):
    model = klue_re.train(tiny.TRAIN, entailment_model=judge(), output_dir=tmp_path / "model")
    check_without_the_package(tmp_path / "model")
    summary = json.loads((tmp_path / "model/training_run.json").read_text())
    card = str(model_card("me/model", model.model, model.tokenizer, summary))
    assert "by cross-validation" in card and judge() not in card + (tmp_path / "model/config.json").read_text()


def test_small_data_starts_from_the_entailment_model(judge, tmp_path, monkeypatch):
    monkeypatch.setattr(few_labels, "default_judge", lambda *_: judge(lean=-10.0))
    shown, asked = PAIRS[:120], PAIRS[120:]
    model = klue_re.train(iter(shown), output_dir=tmp_path / "model")
    untrained = klue_re.load(model.model.config.schema, entailment_model=judge(lean=-10.0))
    after, before = (klue_re.score(asked, one.predict(asked))["micro_f1"] for one in (model, untrained))
    assert after > before + 20
    with pytest.raises(InputError, match="xlm-roberta-base"):  # with more, the usual backbone
        klue_re.train(PAIRS, output_dir=tmp_path / "more")


def test_labels_that_do_harm_are_not_used(judge, schema, tmp_path):
    options = {"schema_file": schema, "entailment_model": judge()}
    untrained = klue_re.train(output_dir=tmp_path / "none", **options)
    guesses = untrained.predict(PAIRS[:30])
    validation = [row | {"label": guess["label"]} for row, guess in zip(PAIRS, guesses, strict=False)]
    model = klue_re.train(PAIRS[30:90], validation, output_dir=tmp_path / "few", **options)
    assert model.scores["micro_f1"] == 100 and model.model.head.weight.equal(untrained.model.head.weight)


def test_unlabelled_text_gives_prototypes(judge, schema, tmp_path):
    texts = [row["sentence"] for row in PAIRS[:20]]
    options = {"schema_file": schema, "entailment_model": judge(), "output_dir": tmp_path / "model"}
    assert klue_re.train(unlabelled_file=texts, word_list=WORDS, **options).model.head.prototypes.any(1).all()


def test_a_schema_teaches_a_fast_model_from_plain_text(judge, backbone, schema, tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "ENOUGH_STEPS", 40)
    texts = list(dict.fromkeys(row["sentence"] for row in PAIRS))[:30]
    flags = {"teacher": schema, "entailment_model": judge(), "model_name_or_path": backbone(), "learning_rate": 5e-3}
    flags["load_best_model_at_end"] = False
    student = klue_re.train(unlabelled_file=texts, word_list=WORDS, output_dir=tmp_path / "model", **flags)
    summary = json.loads((tmp_path / "model/training_run.json").read_text())
    teacher = klue_re.load(schema, entailment_model=judge(), word_list=WORDS)
    found = teacher.predict(texts)
    assert student.model.architecture == "rbert" and klue_re.score(found, student.predict(found))["f1"] > 0.7
    assert summary["history"][-1]["step"] == 40 and "model-labelled" in summary["scored_on"]
    assert ["LOC", "ORG"] not in student.model.config.type_pairs


def test_data_without_negatives_gets_some(backbone, tmp_path):
    related = [row for row in PAIRS if row["label"] != "no_relation"]

    def key(row):
        return row["sentence"], row["subject_entity"]["word"], row["object_entity"]["word"]

    made = set(map(key, unrelated_pairs(related)))
    assert made.isdisjoint(map(key, related)) and len(made & set(map(key, PAIRS))) > 50
    flags = {"model_name_or_path": backbone(), "max_steps": 1, "output_dir": tmp_path / "model"}
    with pytest.raises(InputError, match="name yours with --negative_label"):
        klue_re.train([*related, tiny.record(label="Other")], **flags)
    assert klue_re.train(related, **flags).labels[0] == "no_relation"


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("Work_For", "{subject} works for {object}."),
        ("per:employee_of", "{subject} is employee of {object}."),
        ("org:founded_by", "{subject} is founded by {object}."),
        ("treats", "{subject} treats {object}."),
        ("hasPart", "{subject} has part {object}."),
        ("per:place_of_birth", "The place of birth of {subject} is {object}."),
    ],
)
def test_a_name_serves_as_a_phrase(name, phrase):
    assert entailment.phrases_of(RelationType(name)) == [phrase]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Who told the WHO of new\nyork city's flu?", ["WHO", "new\nyork city", "flu"]),
        ("New York had no fluids.", ["New York"]),
        ("솔빛전자에서 한솔빛전자로", ["솔빛전자"]),
        ("他住在北京市", ["北京"]),
    ],
)
def test_a_word_list_finds_whole_names(text, found):
    names = read_word_lists({"X": ["WHO", "New York", "New York City", "Flu", "솔빛전자", "北京"]}, [])
    assert [text[slice(*one.cover)] for one in WordList(names).find([Sentence(text)])[0]] == found


def test_a_foreign_title_does_not_make_english_text_foreign():
    english, spanish = ["The river runs through the town."] * 9, "El río no pasa por la ciudad."
    assert entailment.reads_as_english([*english, 'He wrote " Non , je ne regrette rien " and " Nicht mit mir ".'])
    assert not entailment.reads_as_english([*english[:2], spanish, spanish])


def test_a_document_keeps_no_fact_about_itself_and_no_weak_reversal(judge, schema):
    entities = [Entity.at(*span) for span in ((0, 4), (5, 11), (12, 18))]
    scores = {(0, 1, "in"): 0.99, (1, 0, "in"): 0.7, (1, 2, "in"): 0.99, (0, 2, "near"): 0.9, (2, 0, "near"): 0.85}
    scores |= {(0, 1, "by"): 1.0, (1, 0, "by"): 0.99}
    relations = [Relation(*key, score) for key, score in scores.items()]
    model = klue_re.load(schema, entailment_model=judge()).model
    kept = model.plausible(Sentence("Oslo Norway NORWAY", entities=entities, relations=relations))
    assert [one[:3] for one in kept] == [(0, 1, "in"), (0, 2, "near"), (2, 0, "near"), (0, 1, "by"), (1, 0, "by")]
    fords = Sentence("Ford Ford", entities=[Entity.at(0, 4, "PER"), Entity.at(5, 9, "ORG")], relations=relations[:1])
    assert model.plausible(fords)
    eager = klue_re.load({"relations": ["likes"]}, entailment_model=judge(), word_list={"PER": ["Ann", "Bo"]})
    assert not eager.predict("Ann likes Ann.")["relations"] and eager.predict("Ann likes Bo.")["relations"]


def titled(number):
    """`ner_model` knows Ann Lee and Acme. It has never been told of a title or of a job."""
    text = f"Dr Ann Lee works at Acme in {number}."
    spans = {"PER": [0, 10], "JOB": [11, 16], "ORG": [20, 24]}
    relations = [{"subject": 0, "object": 2, "label": "works_at"}, {"subject": 0, "object": 1, "label": "does"}]
    return {
        "text": text,
        "entities": [{"type": kind, "spans": [at]} for kind, at in spans.items()],
        "relations": relations,
    }


def found_by(extract):
    return [(one["text"], one["type"]) for one in extract("Dr Ann Lee works at Acme in 99.")["entities"]]


def test_labelled_documents_tune_a_ner_model_that_is_saved_too(
    check_without_the_package, judge, ner_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(tagger_tuning, "_RATE", 1e-2)
    monkeypatch.setattr(tagger_tuning, "_CLASSIFIER_RATE", 3e-2)
    documents, folder = list(map(titled, range(40))), tmp_path / "model"
    options = {"entailment_model": judge(), "ner_model": str(ner_model), "ner_types": {"PS": "PER"}}
    model = klue_re.train(documents, output_dir=folder, **options)
    with pytest.raises(InputError, match="already holds"):  # though its pairs are the same
        alone = {"text": "Ann left.", "entities": [{"type": "PER", "spans": [[0, 3]]}], "relations": []}
        klue_re.train([*documents, alone], output_dir=folder, **options)
    expected = [("Dr Ann Lee", "PER"), ("works", "JOB"), ("Acme", "ORG")]
    assert found_by(model.predict) == found_by(pipeline("relation-extraction", model=folder)) == expected
    assert found_by(klue_re.load(folder, word_list={"ORG": ["99"]}).predict) == [*expected, ("99", "ORG")]
    assert "label" in model.predict("<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>.")
    assert folder / "tokenizer_tagger.json" in data_files(folder)
    assert all(str(ner_model) not in file.read_text() for file in folder.glob("*.json"))
    schema = {"relations": sorted({row["label"] for row in read_records(tiny.TRAIN)} - {"no_relation"})}
    further = klue_re.train(tiny.TRAIN, schema_file=schema, model_name_or_path=folder, output_dir=tmp_path / "further")
    check_without_the_package(tmp_path / "further")
    assert found_by(further.predict) == expected
    borrowing = klue_re.load({"relations": ["likes"]}, entailment_model=judge(), ner_model=str(folder))
    assert found_by(borrowing.predict) == expected
    (folder / "tokenizer_tagger.json").unlink()
    with pytest.raises(InputError, match=r"lacks its file tokenizer_tagger\.json"):
        klue_re.load(folder)


def test_a_schema_is_saved_with_its_ner_model(judge, ner_model, schema, tmp_path):
    options = {"entailment_model": judge(), "ner_model": str(ner_model), "ner_types": {"PS": "person"}}
    model = klue_re.train(schema_file=schema, output_dir=tmp_path / "model", **options)
    assert model.predict(tiny.NER_TEXT) == klue_re.load(schema, **options).predict(tiny.NER_TEXT)
    assert model.predict("<subj>Lee</subj> works at <obj>Ann</obj> in Oslo.")["label"] != "no_relation"


def test_what_nobody_marked_is_not_unlearned(ner_model, monkeypatch):
    monkeypatch.setattr(tagger_tuning, "_RATE", 1e-2)
    waiting = {"id": "0", "text": tiny.NER_TEXT, "entities": []}
    documents = [waiting | {"entities": [{"type": "ORG", "spans": [[17, 21]]}]}] * 20 + [waiting] * 80
    tagger = tagger_tuning.tuned_tagger(load_tagger(str(ner_model), {}), documents, ["ORG", "PS"])
    assert [one.type for one in tagger.find([Sentence(tiny.NER_TEXT)])[0]] == ["PS", "ORG"]


def test_tuning_that_does_harm_is_undone(ner_model, monkeypatch):
    monkeypatch.setattr(tagger_tuning, "_train", lambda tagger, *_: tagger.model.classifier.bias.data[0].add_(99))
    document = {"id": "0", "text": tiny.NER_TEXT, "entities": [{"type": "ORG", "spans": [[17, 21]]}]}
    tagger = tagger_tuning.tuned_tagger(load_tagger(str(ner_model), {}), [document] * 5, ["ORG", "JOB"])
    assert [one.spans for one in tagger.find([Sentence(tiny.NER_TEXT)])[0]] == [((17, 21),)]


def test_examples_serve_as_prototypes():
    head, entities = EntailmentHead([1, 1, 1], 2, abstains=True), torch.eye(2)[[0, 1, 1]][:, None].repeat(1, 2, 1)
    clues = Clues(torch.zeros(3, 3), torch.tensor([[[1, 2], [4, 5]]] * 3), entities)
    new = fitted(head, clues, torch.tensor([1, 2, 0]))
    assert new.prototypes.sign().tolist() == [[1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]] and not head.prototypes.any()
