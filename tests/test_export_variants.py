"""Files that hold more than one reading, and the less usual shapes in which tools save them."""

import json
import zipfile

import pytest
from test_exports import EXPORTS, facts
from test_label_studio import REGIONS, TEXT, arrow, region, task
from tiny import record, write_jsonl

from data_scripts import InputError, read, score, write
from klue_re import to_graph

DYGIE = {"doc_key": "d", "sentences": [["Ann", "founded", "Acme"]]}
NER, FOUNDED = [[[0, 0, "PER"], [2, 2, "ORG"]]], [[[0, 0, 2, 2, "founded"]]]
GOLD = DYGIE | {"ner": NER, "relations": FOUNDED}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def entities(document):
    return [(one["text"], one["type"]) for one in document["entities"]]


def document(text, *names, **relation):
    found = [{"type": "X", "spans": [[start, start + len(name)]]} for start, name in names]
    return {"text": text, "entities": found, "relations": [{"subject": 0, "object": 1, "label": "r"} | relation]}


@pytest.mark.parametrize("answers", [{"predicted_ner": NER}, {"predicted_relations": [[[2, 2, 0, 0, "owns", 4, 0.6]]]}])
def test_dygie_predictions_beside_the_gold_are_what_is_scored_and_drawn(run, tmp_path, answers):
    path = write_jsonl(tmp_path / "a.jsonl", [GOLD | answers])
    assert list(facts(read(path))) == [("Ann", "founded", "Acme")]
    assert score(path, path)["f1"] == (0.8 if "predicted_ner" in answers else 0)  # given entities earn nothing
    drawn = [(edge["relation"], edge["score"]) for *_, edge in to_graph(path).edges(data=True)]
    assert drawn == [("owns", 0.6)] * ("predicted_relations" in answers)
    assert json.loads(run("graph", path, "--output_file", tmp_path / "a.ttl").out)["edges"] == len(drawn)


def test_empty_gold_hides_predictions_only_in_a_file_that_has_gold():
    row = DYGIE | {"doc_key": "e", "ner": [[]], "relations": [[]], "predicted_ner": NER, "predicted_relations": FOUNDED}
    assert list(facts(read([row]))) == [("Ann", "founded", "Acme")]
    assert read([row, GOLD])[0]["entities"] == []


@pytest.mark.parametrize(
    ("fields", "assertion"),
    [
        ({"Negated": "true"}, "negated"),
        ({"speculation": True, "negation": "Yes"}, "negated"),
        ({"Certainty": "Uncertain"}, "uncertain"),
        ({"negated": "false", "comment": "negated"}, None),
        ({"negated": True, "assertion": "affirmed"}, "affirmed"),
    ],
)
def test_a_relation_s_own_mark_is_its_assertion(fields, assertion):
    assert read([document("a b", (0, "a"), (2, "b"), **fields)])[0]["relations"][0].get("assertion") == assertion
    assert read([record() | fields])[0].get("assertion") == assertion


def test_one_feature_labels_a_layer(run, tmp_path):
    lines = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=my.Thing|comment|colour|type", "#T_RL=my.Rel|Negated|how|BT_my.Thing"]
    lines += ["#Text=a b", "1-1\t0-1\ta\tcheck\tred\tDrug\t_\t_\t_", "1-2\t2-3\tb\tsure\tred\t*\ttrue\tcauses\t1-1"]
    (tmp_path / "a.tsv").write_text("\n".join(lines))
    printed = run("convert", tmp_path / "a.tsv")
    [relation] = (found := json.loads(printed.out))["relations"]
    assert entities(found) == [("a", "Drug"), ("b", "Thing")]
    assert (relation["label"], relation["assertion"]) == ("causes", "negated")
    assert "my.Thing, labelled by their feature 'type': 2" in printed.err


def test_an_inception_project_gives_each_document_once(run, tmp_path):
    full = (EXPORTS / "inception.tsv").read_text("utf-8")
    files = {"exportedproject.json": "{}", "annotation/a.txt/ann.tsv": full, "annotation/b.txt/bo.tsv": full}
    files |= {"curation/a.txt/CURATION_USER.tsv": full.replace("PER", "P"), "source/b.txt": "text"}
    files |= {"annotation/b.txt/ann.tsv": "#FORMAT=WebAnno TSV 3.3\n#Text=a\n1-1\t0-1\ta"}
    printed = run("convert", zipped(tmp_path / "a.zip", files))
    rows = map(json.loads, printed.out.splitlines())
    assert [(row["id"], row["entities"][0]["type"]) for row in rows] == [("a", "P"), ("b", "PER")]
    assert "the curated copy: 1" in printed.err and "annotator's copy: 1" in printed.err


def test_na_is_the_negative_label_of_opennre(tmp_path):
    write([record(label="no_relation")], path := tmp_path / "a.txt", "opennre")
    assert (json.loads(path.read_text())["relation"], read(path)[0]["label"]) == ("NA", "no_relation")


@pytest.mark.parametrize("name", ["tacred", "opennre", "fewrel", "semeval", "dygie", "brat"])
def test_an_unchecked_prediction_stays_one_or_the_message_says_so(run, tmp_path, name):
    row = document("Aspirin verursacht kein Fieber", (0, "Aspirin"), (24, "Fieber"), score=0.9, assertion=None)
    printed = run(
        "convert", write_jsonl(tmp_path / "a.jsonl", [row]), "--format", name, "--output_file", tmp_path / "b"
    )
    [(*_, assertion)] = to_graph(tmp_path / "b").edges(data="assertion")
    is_held = name in ("tacred", "opennre", "fewrel")
    assert (assertion == "unchecked", "will read as facts (1)" not in printed.err) == (is_held, is_held)


def test_a_repeated_name_is_one_docred_vertex(tmp_path):
    write([document("Theo met Bo. Theo left.", (0, "Theo"), (9, "Bo"), (13, "Theo"))], tmp_path / "a", "docred")
    assert sorted(to_graph(tmp_path / "a")) == ["Bo", "Theo"]


def test_doccano_counts_in_one_way_for_the_whole_file():
    """Alone, the first row fits both ways equally."""
    rows = [{"text": "😀 신한은행은 크다", "label": [[4, 6, "X"]]}, {"text": "😀 Ann Lee", "label": [[2, 5, "X"]]}]
    assert [entities(one) for one in read(rows)] == [[("은행", "X")], [("Ann", "X")]]


@pytest.mark.parametrize(
    "row",
    [
        {"data": "Ann Lee", "label": [[0, 3, "2"]]},
        {"text": "Ann Lee", "annotations": [{"label": 2, "start_offset": 0, "end_offset": 3, "user": 1}]},
    ],
)
def test_doccano_s_download_and_its_earlier_layouts(tmp_path, row):
    assert entities(read(zipped(tmp_path / "a.zip", {"admin.jsonl": json.dumps(row)}))[0]) == [("Ann", "2")]
    with pytest.raises(InputError, match=r"holds ann\.jsonl, bo\.jsonl\. Unpack it"):
        read(zipped(tmp_path / "b.zip", dict.fromkeys(("ann.jsonl", "bo.jsonl"), json.dumps(row))))


RESULT = [*REGIONS, arrow("right", "joined")]


@pytest.mark.parametrize(
    "row",
    [
        {"id": 7, "data": {"text": TEXT}, "completions": [{"result": RESULT}]},
        {"id": 1, "result": RESULT, "task": {"id": 7, "data": {"text": TEXT}}},
        task(*RESULT, data={"doc": {"body": TEXT}}),
    ],
)
def test_label_studio_s_other_layouts(row):
    assert list(facts(read([row]))) == [("Ann", "joined", "Acme\nInc")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (task(region("a", 0, 4, None, "PER"), data={"text": "/data/upload/1/a.txt"}), "only a link"),
        (task(*REGIONS, data={"text": "s3://bucket/a.txt", "title": "Ann"}), "only a link"),
        (task({"type": "paragraphlabels", "value": {"start": "0", "end": "0", "startOffset": 0}}), "Paragraphs"),
        (task({"type": "hypertextlabels", "value": {"start": "/p[1]", "end": "/p[1]", "startOffset": 0}}), "HyperText"),
    ],
)
def test_regions_on_a_text_that_the_export_lacks_are_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        read([row])


def test_every_label_studio_result_is_read_or_counted(run, tmp_path):
    def taxonomy(name, start, end):
        value = {"start": start, "end": end, "taxonomy": [["A", "B"]]}
        return {"id": name, "type": "taxonomy", "from_name": "sort", "to_name": "text", "value": value}

    result = [REGIONS[0], taxonomy("a", 2, 5), taxonomy("b", 13, 17), {"type": "rating", "value": {"rating": 3}}]
    result.append(region("t", 0, 3, "Ann", "HEAD") | {"to_name": "title"})
    path = write_jsonl(tmp_path / "a.jsonl", [task(*result, data={"title": "Ann won", "text": TEXT})])
    printed = run("convert", path)
    assert entities(found := json.loads(printed.out)) == [("Ann", "PER"), ("Acme", "A/B")]
    assert found["entities"][0]["attributes"] == ["sort=A/B"]
    assert "not on the field 'text': 1" in printed.err and "'rating' left out" in printed.err
    assert entities(read(path, columns={"text": "title"})[0]) == [("Ann", "HEAD")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"text": "a", "id": 2}, {"text": "b", "annotator": 1, "annotation_id": 1, "lead_time": 2}]'),
        ("a.csv", "annotation_id,annotator,id,label,lead_time,text\n1,1,1,[],2.1,b\n"),
    ],
)
def test_label_studio_s_flat_exports_are_refused_unless_they_hold_records(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="Export as JSON"):
        read(tmp_path / name)
    write([record() | {"annotation_id": 1, "annotator": 1, "lead_time": 2}], tmp_path / name)
    assert read(tmp_path / name)[0]["label"] == record()["label"]


def test_facts_between_genes(tmp_path):
    (tmp_path / "a.txt").write_text("1|t|A1/2 B\n1\t0\t4\tA1/2\tGene\t672;675\n1\t5\t6\tB\tGene\t71\n1\tBind\t675\t71")
    genes = [
        {"infons": {"NCBI GENE": name}, "locations": [{"offset": at, "length": 1}]} for at, name in enumerate("78")
    ]
    bioc = {"id": "1", "passages": [{"offset": 0, "text": "AB", "annotations": genes}]}
    bioc["relations"] = [{"infons": {"Gene1": "8", "Gene2": "7", "relation": "PPIm"}}]
    assert list(facts(read(tmp_path / "a.txt") + read([bioc]))) == [("A1/2", "Bind", "B"), ("B", "PPIm", "A")]


def test_a_semeval_answer_file_is_either_side_of_a_score(tmp_path):
    lines = [f"{row['guid']}\t{row['label']}" for row in read(EXPORTS / "semeval.txt", negative_label="Other")]
    (key := tmp_path / "key.txt").write_text("\r\n".join(lines[::-1]))
    (wrong := tmp_path / "wrong.txt").write_text("\n".join(lines[::-1]).replace("Whole(e2,e1)", "Whole(e1,e2)"))
    assert score(EXPORTS / "semeval.txt", key)["accuracy"] == 100
    assert score(key, wrong) == score(EXPORTS / "semeval.txt", wrong)
    assert score(key, wrong)["accuracy"] == pytest.approx(200 / 3)
