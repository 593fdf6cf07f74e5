"""The sentences that support a fact, from file to file."""

import json

import pytest

import klue_re
from klue_re import InputError

SENTENCES = ["Mara joined in 2019.", "It rained.", "She  leads Brightfield.", "Nobody knew why."]
TEXT = "\n".join(SENTENCES)


def span(words):
    return [TEXT.index(words), TEXT.index(words) + len(words)]


def document(evidence=(0, 2), **more):
    entities = [{"type": "Name", "spans": [span(words)], "concept": words} for words in ("Mara", "Brightfield")]
    spans = [span(SENTENCES[number]) for number in evidence]
    relation = {"subject": 0, "object": 1, "label": "leads", "evidence": spans} | more
    return {"id": "d", "text": TEXT, "entities": entities, "relations": [relation]}


def with_evidence(value, **columns):
    row = document() | columns
    row["relations"][0]["evidence"] = value
    return klue_re.read([row])[0]["relations"][0]


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet", "docred", "spert", "doccano", "prodigy", "bioc"])
def test_evidence_comes_back_as_the_same_sentences(tmp_path, format):
    klue_re.write([document()], tmp_path / "out.file", format=format)
    [back] = klue_re.read(tmp_path / "out.file")
    sentences = [back["text"][start:end].replace(" ", "") for start, end in back["relations"][0]["evidence"]]
    assert sentences == ["Marajoinedin2019.", "SheleadsBrightfield."]


@pytest.mark.parametrize("format", ["label-studio", "inception", "pubtator", "dygie", "brat"])
def test_a_format_that_cannot_hold_evidence_says_so(tmp_path, format, caplog):
    klue_re.write([document()], tmp_path / ("out.ann" if format == "brat" else "out.file"), format=format)
    assert "supporting sentences" in caplog.text


def test_docred_gets_a_fact_once_with_the_numbers_of_all_its_sentences(tmp_path):
    twice = document([2])
    twice["relations"] += document([2, 0])["relations"]
    klue_re.write([twice], tmp_path / "out.json", format="docred")
    [row] = json.loads((tmp_path / "out.json").read_text())
    assert row["labels"] == [{"evidence": [2, 0], "r": "leads", "h": 0, "t": 1}]


def test_numbers_are_sentences_only_where_the_corpus_cut_the_text():
    starts = [span(sentence)[0] for sentence in SENTENCES]
    assert with_evidence([3, 0], sentence_starts=starts)["evidence"] == [span(SENTENCES[3]), span(SENTENCES[0])]
    assert with_evidence([[0, 4]], sentence_starts=starts)["evidence"] == [[0, 4]]
    with pytest.raises(InputError, match="there are 4 sentences"):
        with_evidence([4], sentence_starts=starts)


@pytest.mark.parametrize("value", ["She leads it", ["She leads it"], [3, 0], {"by": "me"}, 7])
def test_other_evidence_stays_the_users_own(value):
    assert with_evidence(value) == {"subject": 0, "object": 1, "label": "leads", "evidence.1": value}


@pytest.mark.parametrize("value", [[[0, 999]], [[5, 2]], [[-1, 4]], [[0]], [["a", "b"]]])
def test_spans_must_lie_in_the_text(value):
    with pytest.raises(InputError, match="evidence must be spans"):
        with_evidence(value)
