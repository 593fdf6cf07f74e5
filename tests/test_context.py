"""Pair models that read the neighbouring sentences."""

import json
import re

import pytest
import torch
from graphs import document
from serving import nearly, serving
from transformers import pipeline

import klue_re
from data_scripts.rows.pairs import as_records
from klue_re import InputError
from klue_re.ensembles import build_ensemble
from klue_re.training.splits import folds, hold_out
from modeling_klue_re import PairClassifier
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.schema import Entity

FAR = document(
    "[Ann|PER] did not come. She leads [Acme|ORG]. It rained. [Lee|PER] does not lead [Oslo|ORG].",
    (0, "leads", 1),
    (0, "leads", 3),
    (2, "leads", 3),
)


def story(number):
    """Only the sentence after a pair tells its label."""
    word, label = [("works", "employs"), ("is", "sued")][number % 2]
    text = f"[Ann|PER] in {number}. [Acme|ORG] and [Lee|PER]. {word.title()} {word} {word}."
    return document(text, (1, label, 0), (1, "near", 2), id=str(number))


def pairs(records):
    return [(one["subject_entity"]["word"], one["object_entity"]["word"], one["label"]) for one in records]


@pytest.fixture(scope="module")
def model(backbone, tmp_path_factory):
    stories = list(map(story, range(70)))
    stories[-1] = document("[Ann|PER] came. So. So. [Acme|ORG] and [Lee|PER].", (1, "sued", 0), id="far")
    flags = {"learning_rate": 5e-3, "num_train_epochs": 20, "context_sentences": 1, "model_name_or_path": backbone()}
    return klue_re.train(stories[:60], stories[60:], output_dir=tmp_path_factory.mktemp("context") / "model", **flags)


def test_a_row_has_the_sentences_around_its_subject_and_each_pair_comes_once():
    records = list(as_records(klue_re.read([FAR]), "no", context=1))
    assert pairs(records) == [
        ("Ann", "Acme", "leads"),
        ("Acme", "Ann", "no"),
        ("Lee", "Oslo", "leads"),
        ("Oslo", "Lee", "no"),
    ]
    assert [one["sentence"] for one in records[:3]] == [
        "Ann did not come. She leads Acme.",
        "Ann did not come. She leads Acme. It rained.",
        "It rained. Lee does not lead Oslo.",
    ]
    assert len({one["guid"] for one in as_records(klue_re.read([FAR]), "no", context=3)}) == 4 * 3


def test_rows_that_quote_each_other_stay_on_one_side_of_a_split():
    records = list(as_records(klue_re.read(map(story, range(12))), "no", context=1))
    for sides in hold_out(records, 0.5), *folds(records, 3):
        train, validation = ({one["source"] for one in side} for side in sides)
        assert validation and not train & validation and sum(map(len, sides)) == len(records)


def test_it_learns_relations_across_sentences_from_their_context(model):
    unseen = list(map(story, (80, 81)))
    assert klue_re.score(unseen, model.predict(unseen))["f1"] == 1
    assert model.scores["micro_f1"] == pytest.approx(100 * 2 * 18 / (19 + 19))  # the last story has two mistakes


def test_the_pipeline_and_the_server_read_the_same_context(model):
    given = klue_re.read(map(story, (80, 81)))
    expected = nearly(json.loads(json.dumps(model.predict(given))))
    assert pipeline("relation-extraction", model=model.name)(given) == expected
    with serving(model, max_pairs=12) as client:
        assert client.predict(given) == expected
        assert client.call("/predict", {"rows": [*given, story(82)]})[0] == 413


def test_raw_text_gives_each_entity_once_and_assertions_from_the_later_sentence(model, monkeypatch):
    class Tagger:
        tokenizer, limit = model.tokenizer, 100

        def too_long(self, text):
            return False

        def find(self, sentences):
            names = (re.finditer("(?P<PER>Ann|Lee)|(?P<ORG>Acme|Oslo)", one.text) for one in sentences)
            return [[Entity.at(*name.span(), name.lastgroup) for name in own] for own in names]

    def always_near(self, records, tokenizer, threshold):
        return torch.eye(len(model.labels))[[model.labels.index("near")] * len(records)]

    monkeypatch.setattr(PairClassifier, "probabilities", always_near)
    done = []
    [found] = Extraction(model.model, model.tokenizer, Tagger())([{"text": FAR["text"]}], done.append)
    assert [one["spans"] for one in found["entities"]] == [one["spans"] for one in FAR["entities"]]
    assert [(one["subject"], one["object"], one["assertion"]) for one in found["relations"]] == [
        (0, 1, "affirmed"),
        (1, 0, "affirmed"),
        (2, 3, "negated"),
        (3, 2, "negated"),
    ]
    assert sum(done) == len(FAR["text"])
    assert model.predict(FAR)["relations"] == found["relations"]


def test_further_training_and_ensembles_keep_the_context(model, tmp_path):
    stories, flags = list(map(story, range(8))), {"model_name_or_path": model.name, "max_steps": 1}
    vote = klue_re.train(stories, output_dir=tmp_path / "vote", num_folds=2, **flags)
    assert vote.model.config.context_sentences == 1
    assert "employs" in vote.labels
    with pytest.raises(InputError, match="needs documents"):
        klue_re.train(
            list(as_records(klue_re.read(stories), "no_relation")),
            context_sentences=1,
            output_dir=tmp_path / "no",
            **flags,
        )
    with pytest.raises(InputError, match="a student cannot have more"):
        klue_re.train(stories, teacher=model.name, context_sentences=2, output_dir=tmp_path / "student", **flags)
    model.model.config.context_sentences = 0
    for part in model.model, model.tokenizer:
        part.save_pretrained(tmp_path / "alone")
    model.model.config.context_sentences = 1
    with pytest.raises(InputError, match="different --context_sentences"):
        build_ensemble([model.name, tmp_path / "alone"])
