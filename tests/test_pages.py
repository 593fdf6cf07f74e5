import json
import subprocess
import sys

import numpy as np
import pytest
from browsing import MARKUP
from documents import write_brat
from playwright.sync_api import expect
from sklearn.metrics import auc, precision_recall_curve
from tiny import record, write_jsonl

from data_scripts.metrics.records import Scorer
from data_scripts.predictions import write_predictions
from klue_re.loading import load_model
from klue_re.pages.inspection import inspect
from klue_re.pages.report import report

LABELS = ["no_relation", "소속", MARKUP]


@pytest.fixture
def gold(tmp_path):
    rows = [record(f"한도윤 {n} {MARKUP} 솔빛전자", "한도윤", "솔빛전자", LABELS[n % 3], f"id{n}") for n in range(90)]
    return write_jsonl(tmp_path / "gold.jsonl", [row | {"source": "wiki"} for row in rows])


def predictions(path, wrong):
    """The first `wrong` rows get the next label, with rising confidence."""
    chances = [np.roll([0.6 + n / 300, 0.4 - n / 300, 0], n + (n < wrong)).tolist() for n in range(90)]
    write_predictions(path, [({"guid": f"id{n}"}, row) for n, row in enumerate(chances)], LABELS)
    return path


def test_weighted_scores_are_those_of_repeated_rows():
    draw = np.random.default_rng(0)
    gold, probabilities, weights = draw.integers(3, size=60), draw.random((60, 3)).round(1), draw.integers(3, size=60)
    rows, predicted = np.repeat(np.arange(60), weights), probabilities.argmax(1)
    scores = Scorer(gold, predicted, probabilities, 0)(weights.astype(float))
    assert scores == pytest.approx(Scorer(gold[rows], predicted[rows], probabilities[rows], 0)())
    curves = (precision_recall_curve(gold[rows] == label, probabilities[rows, label]) for label in range(3))
    assert scores["auprc"] == pytest.approx(100 * np.mean([auc(recall, precision) for precision, recall, _ in curves]))


def test_a_difference_is_told_from_noise(run, gold, tmp_path):
    def compare(first, second):
        files = [predictions(tmp_path / f"{wrong}.jsonl", wrong) for wrong in (first, second)]
        return json.loads(run("report", gold, *files, "--output_file", tmp_path / "r.html").out)["accuracy"]

    close, far = compare(30, 29), compare(30, 10)
    assert not close["difference"]["exceeds_noise"] and far["difference"]["exceeds_noise"]
    half_width = 196 * (2 / 9 / 90) ** 0.5
    assert far["interval"] == pytest.approx([far["score"] - half_width, far["score"] + half_width], abs=1.5)
    assert "the second is better" in (tmp_path / "r.html").read_text()


def test_a_paragraph_is_resampled_by_its_sentences(run, tmp_path):
    def annotated(name, count):
        lines = (f"T{n}\tX {12 * n} {12 * n + 4}\tAsma\n" for n in range(count))
        return write_brat(tmp_path / name, "Asma duele. " * 30, "".join(lines))

    files = annotated("gold", 30), annotated("first", 25), annotated("second", 26)
    f1 = json.loads(run("report", *files, "--output_file", tmp_path / "r.html").out)["f1"]
    assert f1["interval"][0] < f1["score"] < f1["interval"][1] and not f1["difference"]["exceeds_noise"]


def test_a_report_needs_no_probabilities_and_no_mistakes(run, gold, tmp_path):
    results = json.loads(run("report", gold, gold, "--output_file", tmp_path / "r.html").out)
    assert results == {name: {"score": 100, "interval": [100, 100]} for name in ("micro_f1", "accuracy")}


def test_the_report_on_records(run, gold, tmp_path, page):
    predicted = predictions(tmp_path / "predicted.jsonl", 9)
    run("report", gold, predicted, "--output_file", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    scores = json.loads(run("score", gold, predicted).out)
    expect(page.locator("#section-1 tr").nth(1)).to_contain_text(f"Micro-F1{scores['micro_f1']:.1f}")
    worst = page.locator(".mistake").first
    expect(worst).to_contain_text(f"Row 9, id id8 한도윤 8 {MARKUP} 솔빛전자")
    expect(worst.locator("mark")).to_have_text(["한도윤", "솔빛전자"])
    expect(page.locator("figcaption")).to_have_text([*sorted(LABELS), ""])
    expect(page.locator(".confusion tr", has_text="27").locator("td")).to_have_count(9)
    expect(page.locator("nav")).to_contain_text("By type pair By source")


def test_the_report_on_documents_draws_arcs_between_their_entities(run, tmp_path, page):
    text, entities = f"한도윤 y {MARKUP} afecta", f"T1\tPER 0 3\t한도윤\nT2\t<b> 6 {6 + len(MARKUP)}\t{MARKUP}\n"
    gold = write_brat(tmp_path / "gold", text, f"{entities}R1\tcauses Arg1:T1 Arg2:T2")
    predicted = write_brat(tmp_path / "predicted", text, f"{entities}R1\tcauses Arg1:T2 Arg2:T1")
    results = json.loads(run("report", gold, predicted, "--scenario", 1, "--output_file", tmp_path / "r.html").out)
    assert [results[name]["score"] for name in results] == pytest.approx([2 / 3, 2 / 3, 1, 0])
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator(".mistake").first.locator(".arc")).to_have_class(["arc forward wrong", "arc backward wrong"])
    expect(page.locator(".sentence").first.locator(".type")).to_have_text(["PER", "<b>"])


def worst_examples(page, path, label):
    page.goto(path.as_uri())
    expect(page.locator("td:has(.worst) a").last).to_have_text(label)
    page.locator("td:has(.worst) a").last.click()
    expect(page.locator(":target .mistake").first).to_be_in_viewport()
    return page.locator(":target .mistake")


def test_the_worst_label_leads_to_its_own_mistakes_however_unsure(tmp_path, page):
    labels = ["sure"] * 31 + ["unsure"] * 35 + ["no_relation"]
    lines = (f"r{n},Ann works at Acme {n}.,Ann,Acme,{label}\n" for n, label in enumerate(labels))
    (tmp_path / "gold.csv").write_text("id,sentence,subject,object,label\n" + "".join(lines))
    scores = [0.99] * 31 + [0.4 + n / 1000 for n in range(36)]
    found = [({"guid": f"r{n}"}, [score, (1 - score) / 2, (1 - score) / 2]) for n, score in enumerate(scores)]
    write_predictions(tmp_path / "found.jsonl", found, ["no_relation", "sure", "unsure"])
    report(tmp_path / "gold.csv", tmp_path / "found.jsonl", output_file=tmp_path / "r.html")
    examples = worst_examples(page, tmp_path / "r.html", "unsure")
    expect(examples.locator(".note")).to_have_text([f"Row {n + 2}, id r{n}" for n in range(65, 55, -1)])
    expect(examples.first).to_contain_text("Gold unsure, predicted no_relation with score 0.434")
    expect(page.locator("summary")).to_have_text(["unsure: 10 of 35", "sure: 10 of 31"])


def test_a_mistake_in_a_document_says_where_it_is(tmp_path, page):
    entities = "T1\tX 6 9\tTea\nT2\tX 16 19\tflu\n"
    for side, relation in ("gold", "R1\tcures Arg1:T1 Arg2:T2"), ("predicted", ""):
        write_brat(tmp_path / side / "a", "Rest.", "")
        write_brat(tmp_path / side / "b", "Rest.\nTea cures flu.", entities + relation)
    report(tmp_path / "gold", tmp_path / "predicted", output_file=tmp_path / "r.html")
    example = worst_examples(page, tmp_path / "r.html", "cures")
    expect(example).to_contain_text("b.ann, id b, line 2 of its text, offset 6 Tea → flu Gold cures, predicted (none)")


def findings(path, assertion, **marks):
    """Two sentences with a relation each. The second has `assertion`."""
    text = "Tea cures flu. Tea cures gout."
    spans = [(0, 3), (10, 13), (15, 18), (25, 29)]
    entities = [{"text": text[a:b], "type": "X", "spans": [[a, b]], "score": 0.9} for a, b in spans]
    relations = [
        {"subject": 0, "object": 1, "label": "cures", "assertion": "affirmed", "score": 0.8},
        {"subject": 2, "object": 3, "label": "harms" if marks else "cures", "assertion": assertion, "score": 0.7},
    ]
    return write_jsonl(path, [{"id": "a", "text": text, "entities": entities, "relations": relations, **marks}])


def test_given_entities_earn_no_score_and_assertions_show(run, refusal, tmp_path, page):
    gold, out = findings(tmp_path / "gold.jsonl", "negated"), ["--output_file", tmp_path / "r.html"]
    given = findings(tmp_path / "given.jsonl", "uncertain", given_entities=True)
    results = json.loads(run("report", gold, given, "--scenario", 1, *out).out)
    assert results.keys() == {"given_entities", "scenario_f1", "relation_f1"}
    assert results["scenario_f1"]["score"] == json.loads(run("score", gold, given, "--scenario", 1).out)["f1"] == 0.5
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator("#section-1 td:first-child")).to_contain_text(["scenario 3", "between given entities"])
    expect(page.locator("nav")).not_to_contain_text("entities", ignore_case=True)
    expect(page.locator(".mistake").first.locator(".arc")).to_have_text(["cures (negated)", "harms (uncertain)"])
    counts = page.locator("section", has=page.get_by_role("heading", name="Assertions", exact=True)).locator("tr")
    expect(counts).to_have_text(["LabelAffirmedNegatedUncertainNot checked", "cures1000", "harms0010"])
    assert "only one was given" in refusal("report", gold, gold, given, *out)


def test_a_report_loads_no_torch(gold, tmp_path):
    documents = findings(tmp_path / "documents.jsonl", None)
    code = "import sys; from klue_re.cli import main\nfor file in sys.argv[1:]: main(['report', file, file])\n"
    code += "assert not {'torch', 'transformers'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code, gold, documents], cwd=tmp_path, check=True)


def test_a_report_takes_rows_that_abstain(tmp_path):
    gold = [record(label=label, guid=label) for label in "ab"]
    found = [{"guid": "a", "label": "a"}, {"guid": "b", "label": None, "abstained": True}]
    found = [row | {"probs": {"a": 0.6, "b": 0.4}} for row in found]
    assert report(gold, found, output_file=tmp_path / "r.html")["micro_f1"]["score"] == pytest.approx(200 / 3)
    assert "Gold <b>b</b>, predicted <b>(none)</b>" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("is_trained", [False, True])
def test_inspect_counts_the_rows_that_training_cuts(run, train_flags, backbone, tmp_path, is_trained):
    flags = ["--question", "{subject} {object}" + " at" * 20, "--max_length", 64] if is_trained else []
    run(*train_flags, "--max_steps", 1, *flags)
    rows = [record("Ann Acme" + " at" * count, guid=str(count)) for count in range(140)]
    tokenizer = load_model(str(tmp_path / "model"))[1]
    kept = [len(ids) for ids in tokenizer(rows)["input_ids"]]
    cut = kept.count(tokenizer.model_max_length) - 1  # one fits exactly
    sections = inspect(rows, backbones=[str(tmp_path / "model" if is_trained else backbone())])
    assert cut > 20 and sections[-1].note.startswith(f"{cut} rows have over {tokenizer.model_max_length} tokens")


@pytest.fixture
def inspected(run, gold, backbone, tmp_path):
    rows = [
        record(guid="a"),
        record(guid="b"),
        record(label=MARKUP, guid="c"),
        record("Ann ☃ Acme" + " at" * 50, guid="d"),
    ]
    data, other = (
        write_jsonl(tmp_path / "data.jsonl", rows),
        write_jsonl(tmp_path / "other.jsonl", [record(label="\x1b[2J")]),
    )
    flags = ["--model_name_or_path", backbone(), "--max_length", 32, "--output_file", tmp_path / "data.html"]
    return " ".join(run("inspect", data, other, *flags).out.split())


def test_inspect_prints_what_the_data_holds(inspected):
    for finding in (
        "4 rows in 2 different sentences, with 2 labels",
        f"per:employee_of 3 75.0% {MARKUP} 1 25.0%",
        "PER → ORG 4 2",
        "1 rows repeat",
        f"a, b, c Ann Acme per:employee_of, {MARKUP}",
        "share those, with another label 1",
        "17 65 65 0.862% 25.0% 0.0% 1 0 0 0",  # [CLS], [SEP] and ten marker tokens are counted
        "1 rows have over 32 tokens",
    ):
        assert finding in inspected
    assert "<svg" not in inspected and "<span" not in inspected


def test_the_inspection_page(inspected, tmp_path, page):
    page.goto((tmp_path / "data.html").as_uri())
    expect(page.locator("td svg")).to_have_count(2)
    expect(page.locator("#section-1 td").nth(4)).to_have_text(MARKUP)
    assert str(tmp_path.parent) not in page.content()
