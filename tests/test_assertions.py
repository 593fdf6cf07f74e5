"""A denial never comes out as a fact."""

import json
import textwrap
import unicodedata
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import torch
from documents import given_parser
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from benchmarks.assertions import held_out, marked_pair, nubes_scores, pair
from klue_re.loading import load_model
from modeling_klue_re.assertion import learn_assertions, with_assertions
from modeling_klue_re.assertion_scopes import Scopes
from modeling_klue_re.pair_classifier import PairClassifier
from modeling_klue_re.schema import Relation

_LINES = Path(__file__).with_name("assertion_cases.txt").read_text("utf-8").splitlines()
CASES = [line.split(maxsplit=2) for line in _LINES if not line.startswith("#")]
THINGS = list(product(["Aspirin", "Zinc", "Insulin", "Tobacco"], ["asthma", "gout", "acne"]))


def verdict(sentence, learned=None):
    sentence = marked_pair(sentence) if isinstance(sentence, str) else sentence
    return with_assertions(sentence, learned).relations[0].assertion


def labelled(template, assertion):
    return [
        replace(marked_pair(template.format(*two)), relations=[Relation(0, 1, "", assertion=assertion)])
        for two in THINGS
    ]


def with_attribute(marked, attribute, given=True):
    sentence = replace(marked_pair(marked), given=given)
    sentence.entities[1] = sentence.entities[1]._replace(attributes=(attribute,))
    return sentence


@pytest.mark.parametrize("language", ["es", "en", "ko", "other"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace(" ", "\u200b "),
        lambda text: "\r\n> ".join(textwrap.wrap(text, 12, break_long_words=False, break_on_hyphens=False)),
    ],
    ids=["clean", "decomposed", "hard spaces", "invisible", "quoted mail"],
)
def test_the_rules_give_the_right_assertion(language, saved):
    expected = {text: None if label == "null" else label for own, label, text in CASES if own == language}
    assert expected and {text: verdict(saved(text)) for text in expected} == expected


def test_a_cue_that_a_wrap_cuts_still_counts():
    assert verdict("La [vacuna] nun-\nca causa [autismo].") == "negated"


def test_a_sentence_too_short_to_show_its_language_takes_that_of_its_surroundings():
    short = marked_pair("[Oslo], [Norway]")
    assert [verdict(replace(short, language=code)) for code in ("en", "de", None)] == ["affirmed", None, None]
    assert verdict(replace(marked_pair("A [vacina] não causa [autismo]."), language="es")) is None


@given(
    st.lists(st.sampled_from(["no", "not", "the", "y", "없다", ",", "(", ")", "?", "_", "\u200b"]) | st.text()),
    st.data(),
)
def test_any_text_and_any_spans_get_an_answer(words, data):
    text = " ".join([*words, "."])
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    assert verdict(pair(text, data.draw(edges), data.draw(edges))) in ("affirmed", "negated", "uncertain", None)


@pytest.mark.parametrize("clause", ["does not cause pain, fever, ", "no sin si (", "않고 없다 "])
def test_the_work_grows_in_step_with_the_sentence(monkeypatch, clause):
    looks, look = [], Scopes._is
    monkeypatch.setattr(Scopes, "_is", lambda *arguments: looks.append(1) or look(*arguments))

    def work(repeats):
        looks.clear()
        verdict(f"[A] {clause * repeats}[B]")
        return len(looks)

    assert 0 < work(400) < 2.5 * work(200)


def test_the_attributes_of_given_entities_win_and_predicted_ones_do_not():
    assert verdict(with_attribute("[Tobacco] causes [gout].", "Negated")) == "negated"
    assert verdict(with_attribute("[Tabak] verursacht [Gicht].", "Speculation")) == "uncertain"
    assert verdict(with_attribute("[Tobacco] does not cause [gout].", "Emphasized")) == "negated"
    assert verdict(with_attribute("[Tobacco] causes [gout].", "Negated", given=False)) == "affirmed"


def test_labels_teach_a_new_cue_and_correct_a_wrong_one():
    spared, ruled = "[{}] spared the patients [{}].", "[{}] is the no brainer for [{}]."
    rows = labelled(spared, "negated") + labelled(ruled, "affirmed") + labelled("[{}] gave the patients [{}].", None)
    learned = json.loads(json.dumps(learn_assertions(rows)))
    unseen = [spared.format("Tea", "flu"), ruled.format("Tea", "flu"), "[Tea] does not cure the [flu]."]
    assert [verdict(text) for text in unseen] == ["affirmed", "negated", "negated"]
    assert [verdict(text, learned) for text in unseen] == ["negated", "affirmed", "negated"]
    assert verdict("[Tea] gave the patients [flu].", learned) == "affirmed"


def test_nothing_is_learned_that_does_no_better_than_the_rules():
    denial, fact = "[{}] does not cause [{}].", "[{}] is the cause of [{}]."
    assert learn_assertions(labelled(denial, None)) == {}
    assert learn_assertions(labelled(denial, "negated") + labelled(fact, "affirmed")) == {}
    assert learn_assertions(labelled(fact, "negated") + labelled(fact, "affirmed")) == {}


def test_unmarked_denials_do_not_teach_that_denials_are_facts():
    marked = [with_attribute("[Zinc] does not cause [gout].", "Negated")]
    assert learn_assertions(marked + labelled("[{}] does not cause [{}].", None) * 3) == {}


def test_labels_open_another_language_and_only_that_one():
    denial, fact = "[{}] ist nicht der Grund für [{}].", "[{}] ist oft der Grund für [{}]."
    learned = learn_assertions(labelled(denial, "negated") + labelled(fact, "affirmed"))
    unseen = [denial.format("Tee", "Husten"), fact.format("Tee", "Husten"), "Le [thé] ne cause pas la [toux]."]
    assert [verdict(text, learned) for text in unseen] == ["negated", "affirmed", None]


def test_a_language_whose_denials_are_not_all_found_is_never_affirmed():
    denial, fact = "[{}] ist nicht der Grund für [{}].", "[{}] ist der Grund für [{}]."
    rows = labelled(denial, "negated") + labelled(fact, "affirmed") * 2 + labelled(fact, "negated")[:6]
    learned = learn_assertions(rows)
    assert [verdict(text.format("Tee", "Husten"), learned) for text in (denial, fact)] == ["negated", None]


def document(marked, types=("PER", "ORG")):
    sentence = marked_pair(marked)
    entities = [{"type": kind, "spans": one.spans} for kind, one in zip(types, sentence.entities, strict=True)]
    return {"text": sentence.text, "entities": entities}


def assertions(result):
    return {relation["assertion"] for relation in result["relations"]}


@pytest.fixture
def employment(released, monkeypatch):
    """A pair model's pipeline, which relates every pair."""
    model, tokenizer = load_model(str(released / "rbert"))
    row = torch.eye(len(model.config.labels))[model.config.negative_id - 1]
    monkeypatch.setattr(
        PairClassifier, "probabilities", lambda _, records, tokenizer, threshold: row.repeat(len(records), 1)
    )
    return pipeline("relation-extraction", model=model, tokenizer=tokenizer)


def test_a_saved_pair_model_keeps_given_assertions_and_uses_its_config(employment):
    denial, spared = document("[Ann] does not work for [Acme]."), document("[Ann] spared the staff of [Acme].")
    stated = {"subject": 0, "object": 1, "label": employment(denial)["relations"][0]["label"], "assertion": "uncertain"}
    assert assertions(employment(denial)) == {"negated"}
    assert employment(denial | {"relations": [stated]})["relations"][0]["assertion"] == "uncertain"
    assert assertions(employment(spared)) == {"affirmed"}
    employment.model.config.assertions = learn_assertions(
        labelled("[{}] spared the man [{}].", "negated") + labelled("[{}] gave the man [{}].", "affirmed")
    )
    assert assertions(employment(spared)) == {"negated"}


@pytest.mark.parametrize("name", ["joint", "maja"])
def test_a_saved_extractor_flags_denials(released, monkeypatch, name):
    monkeypatch.setattr("modeling_klue_re.maja_model.load_parser", given_parser)
    extract = pipeline("relation-extraction", model=str(released / name))
    texts = ["La [gripe] no causa [fiebre].", "La [gripe] causa [fiebre].", "A [gripe] não causa [febre]."]
    results = extract([document(text, ["Concept"] * 2) for text in texts], threshold=0)
    assert list(map(assertions, results)) == [{"negated"}, {"affirmed"}, {None}]


def test_at_most_one_held_out_sentence_in_ten_is_taken_wrongly():
    results = held_out()
    for language in "es", "en", "ko":
        denials, facts = results[f"{language} negated"], results[f"{language} affirmed"]
        assert denials["affirmed"] <= denials.total() / 10
        assert facts["negated"] + facts["uncertain"] <= facts.total() / 10


def test_findings_in_a_negations_scope_on_nubes(corpora):
    assert nubes_scores(sorted((corpora / "nubes").glob("*.ann"))[1::2])["f1"] >= 0.85
