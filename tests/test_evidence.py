"""The sentences that support a fact, from file to file."""

import csv
import json

import pytest

import klue_re
from klue_re import InputError
from klue_re.commands.report import main as report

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


QUOTE = f"{SENTENCES[0]} … {SENTENCES[2]}"


@pytest.mark.parametrize(
    ("evidence", "quote"),
    [
        ((2, 0), QUOTE),
        ((2,), QUOTE),
        ((0, 3), f"{QUOTE}\n{SENTENCES[3]}"),
        ((1,), "\n".join(SENTENCES[:3])),
        ((), "\n".join(SENTENCES[:3])),
    ],
)
def test_a_table_and_a_graph_quote_the_evidence_and_both_ends(tmp_path, evidence, quote):
    given = [document(evidence, score=0.5)]
    klue_re.write(given, table := tmp_path / "triples.csv")
    [record] = klue_re.read(table)
    assert (record["sentence"], record["object_entity"]["start_idx"]) == (quote, quote.index("Brightfield"))
    [item] = klue_re.to_graph(given)["Mara"]["Brightfield"]["leads"]["evidence"]
    assert (item["sentence"], [item["object_start"], item["object_end"]]) == (quote, span("Brightfield"))
    pieces = item.get("sentence_spans", [[0, len(quote)]])
    assert " … ".join(TEXT[start:end] for start, end in pieces) == quote
    assert dict(klue_re.to_graph(table).edges) == dict(klue_re.to_graph(given).edges)
    retyped = [{name.replace("_", " ").title(): cell for name, cell in record.items()} | {"Score": "０．５"}]
    assert dict(klue_re.to_graph(retyped).edges) == dict(klue_re.to_graph(given).edges)


def test_a_table_holds_the_spans_of_the_evidence(tmp_path):
    klue_re.write([document(()), document([2]) | {"id": "e"}], table := tmp_path / "triples.csv")
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert [(row["evidence"], row["sentence_spans"]) for row in csv.DictReader(file)] == [
            ("", ""),
            ("32 55", "0 20;32 55"),
        ]


def test_pages_quote_a_fact_across_sentences(tmp_path):
    marked = '<mark class="subject">Mara</mark> joined in 2019. … She  leads <mark class="object">Brightfield</mark>.'
    one_paragraph = document() | {"text": TEXT.replace("\n", " ")}
    html = klue_re.read([one_paragraph])._repr_html_()
    assert marked in html
    assert html.count('class="sentence"') == len(SENTENCES)

    klue_re.write([one_paragraph], tmp_path / "gold.jsonl")
    klue_re.write([one_paragraph | {"relations": []}], tmp_path / "found.jsonl")
    report(
        [*(str(tmp_path / name) for name in ("gold.jsonl", "found.jsonl")), "--output_file", f"{tmp_path}/r.html"], ""
    )
    assert marked in (tmp_path / "r.html").read_text()
