"""What every format must do, and the shapes in which real files come."""

import csv
import json
import subprocess
import sys

import pytest
from documents import write_brat
from tiny import record, write_jsonl

from data_scripts import InputError, formats, read, score, write

LOSSLESS = ["brat", "csv", "json", "jsonl", "opennre", "parquet", "tsv", "xlsx"]
TEXT = "Abc no causa 😀 Xyz, o Qrs."
ENTITIES = [
    {"text": "Abc", "type": "Drug", "spans": [[0, 3]], "concept": "MESH:D1"},
    {"text": "Xyz", "type": "Ill", "spans": [[15, 18]], "concept": "=the second"},
    {"text": "Qrs", "type": "Ill", "spans": [[22, 25]]},
]
RELATIONS = [
    {"subject": 0, "object": 1, "label": "causes", "assertion": "negated"},
    {"subject": 0, "object": 2, "label": "causes", "assertion": "uncertain"},
    {"subject": 2, "object": 0, "label": "needs", "assertion": None},
    {"subject": 1, "object": 2, "label": "same-as", "assertion": "affirmed", "symmetric": True},
]
DOCUMENT = {"id": "doc", "text": TEXT, "entities": ENTITIES, "relations": RELATIONS}


def facts(rows):
    """Of records or of documents."""
    if "entities" in rows[0]:
        ends = [
            (rows[0]["entities"][one["subject"]], rows[0]["entities"][one["object"]]) for one in rows[0]["relations"]
        ]
        rows = [
            one | {"subject_entity": a, "object_entity": b}
            for one, (a, b) in zip(rows[0]["relations"], ends, strict=True)
        ]
    return {
        (row["subject_entity"].get("concept"), row["label"], row["object_entity"].get("concept"), row.get("assertion"))
        for row in rows
        if row["label"] != "no_relation"
    }


@pytest.mark.parametrize("name", LOSSLESS)
def test_assertions_concepts_given_entities_and_own_columns_survive(tmp_path, name):
    path = tmp_path / "out"
    write([DOCUMENT | {"given_entities": True, "ward": "-B 한"}], path, name)
    rows = read(path)
    assert facts(rows) - {(None, "same-as", "=the second", "affirmed")} == facts([DOCUMENT])
    assert {(str(row["given_entities"]), row["ward"]) for row in rows} == {("True", "-B 한")}


@pytest.mark.parametrize("name", [name for name in LOSSLESS if "records" in formats.formats()[name].holds])
def test_records_come_back_as_they_were_whatever_the_file_is_called(tmp_path, name):
    rows = [record('=Ann, "of"\nAcme', guid="007") | {"assertion": "negated", "batch": "+x"}] * 2
    write(rows, tmp_path / "rows.unknown", name)
    assert read(tmp_path / "rows.unknown") == rows


def test_a_text_that_looks_like_a_formula_is_safe_in_a_table_and_comes_back(tmp_path):
    write(["=1+1", "- item"], tmp_path / "a.csv")
    assert "'=1+1" in (tmp_path / "a.csv").read_text()
    assert [row["text"] for row in read(tmp_path / "a.csv")] == ["=1+1", "- item"]


def test_no_triples_still_have_a_header(tmp_path):
    write([DOCUMENT | {"relations": []}], tmp_path / "a.csv")
    [header] = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert header.startswith("document,subject,label,object,score,assertion,")


def test_a_record_becomes_a_brat_document(tmp_path):
    write([record(guid="a"), record(label="no_relation", guid="b")], tmp_path / "corpus")
    assert [(one["id"], len(one["entities"]), len(one["relations"])) for one in read(tmp_path / "corpus")] == [
        ("a", 2, 1),
        ("b", 2, 0),
    ]


def test_convert_takes_a_format(run, refusal, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [record()])
    assert json.loads(run("convert", path, "--format", "opennre").out)["h"]["pos"] == [0, 3]
    run("convert", path, "--format", "json", "--output_file", tmp_path / "b.txt")
    assert json.loads((tmp_path / "b.txt").read_text()) == [record()]
    assert "cannot be printed" in refusal("convert", path, "--format", "xlsx")
    assert "needs --format" in refusal("convert", path, "--output_file", tmp_path / "b.pdf")
    assert "needs an ending" in refusal("convert", path, "--output_file", tmp_path / "b")
    with pytest.raises(InputError, match="nearest is 'parquet'"):
        write(path, tmp_path / "c", "parqet")


def test_a_subclass_is_a_new_format(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_REGISTRY", formats.formats())

    class Short(formats.Format):
        name, holds = "short", ("records",)

        def detect(self, source):
            return "s" in source.first_object

        def read(self, source):
            return formats.numbered(
                source.objects(), lambda row: {"sentence": row["s"], "subj": row["a"], "obj": row["b"]}
            )

    [row] = read([{"s": "Ann of Acme", "a": "Ann", "b": "Acme"}])
    assert row["object_entity"]["start_idx"] == 7
    with pytest.raises(InputError, match=r"a\.jsonl: 1 of 1 rows.*\n  row 1: it has no 'b'"):
        read(write_jsonl(tmp_path / "a.jsonl", [{"s": "Ann", "a": "Ann"}]))


def test_convert_and_score_never_load_torch(tmp_path):
    documents, records = write_jsonl(tmp_path / "a.jsonl", [DOCUMENT]), write_jsonl(tmp_path / "b.jsonl", [record()])
    script = f"""
import sys
sys.modules.update(torch=None, transformers=None, datasets=None)
from klue_re.cli import main
main(["convert", {str(documents)!r}, "--to", "records", "--format", "csv"])
main(["score", *[{str(documents)!r}] * 2])
main(["score", *[{str(records)!r}] * 2, "--negative_label", "none"])
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_long_cell_leaves_the_process_limit_alone(tmp_path):
    (tmp_path / "a.csv").write_text("text\n" + "word " * 300_000)
    assert len(read(tmp_path / "a.csv")[0]["text"]) == 1_500_000
    assert csv.field_size_limit() < 1_500_000


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ";"), ("a.txt", "\t"), ("a.csv", "\t")])
def test_a_table_without_a_header(tmp_path, name, separator):
    lines = [["a", "Ann, Bo, Cy, and Di work at Acme", "Ann", "Acme", "x"], ["b", "Bo left Oslo", "Bo", "Oslo", "y"]]
    (tmp_path / name).write_text("\n".join(map(separator.join, lines)))
    rows = read(tmp_path / name, columns={"id": 1, "sentence": 2, "subject": 3, "object": 4, "label": 5})
    assert [[row["guid"], row["sentence"], row["label"]] for row in rows] == [[*line[:2], line[4]] for line in lines]
    if name != "a.txt":
        with pytest.raises(InputError, match=r"the columns are 'a', .* header seems to be missing.*sentence=2"):
            read(tmp_path / name)


@pytest.mark.parametrize("word", ["Ann", "O'Neil, Inc.", "007", "1e3", "None", "(주)솔빛: 본사"])
def test_a_dict_without_quotes_around_its_values(word):
    cell = f"{{'word': {word}, 'start_idx': 0, 'end_idx': {len(word) - 1}, 'type': PER}}"
    [row] = read([{"sentence": f"{word} of Acme", "subject": cell, "object": "{'word': Acme}"}])
    assert row["subject_entity"] == {"word": word, "start_idx": 0, "end_idx": len(word) - 1, "type": "PER"}


@pytest.mark.parametrize(
    "row",
    [
        {"text": "Ann works at Acme Inc", "h": {"name": "Ann", "pos": [0, 3]}, "t": {"pos": [13, 21], "id": "Q1"}},
        {
            "token": ["Ann", "works", "at", "Acme", "Inc"],
            "h": {"name": "ann", "pos": [0, 1]},
            "t": {"pos": [3, 5], "id": "Q1"},
        },
    ],
)
def test_opennre_rows(tmp_path, row):
    [found] = read(write_jsonl(tmp_path / "train.txt", [row | {"relation": "works"}]))
    assert (found["subject_entity"]["word"], found["label"]) == ("Ann", "works")
    assert found["object_entity"] == {"word": "Acme Inc", "start_idx": 13, "end_idx": 20, "type": None, "concept": "Q1"}


THREE = "T1\tP 0 3\tAbc\nT2\tP 15 18\tXyz\nT3\tP 22 25\tQrs\n"


def triples(path):
    return [(one["subject"], one["label"], one["object"]) for one in read(path)[0]["relations"]]


@pytest.mark.parametrize("roles", [("Arg1", "Arg2"), ("From", "To"), ("Cause", "Effect"), ("Founder", "Firm")])
def test_roles_give_the_direction_not_their_place(tmp_path, roles):
    lines = "R1\tr {0}:T1 {1}:T2\nR2\tr {1}:T3 {0}:T1\n".format(*roles).splitlines(keepends=True)
    one = write_brat(tmp_path / "one", TEXT, THREE + "".join(lines))
    other = write_brat(tmp_path / "other", TEXT, THREE + "".join(lines[::-1]))
    assert triples(one) == [(0, "r", 1), (0, "r", 2)]
    assert score(one, other)["f1"] == 1


def test_the_corpus_configuration_names_the_subject(tmp_path):
    (tmp_path / "annotation.conf").write_text("[entities]\nP\n[relations]\nr\tFounder:P, Firm:P\n[events]\n")
    assert triples(write_brat(tmp_path / "part/doc", TEXT, THREE + "R1\tr Firm:T2 Founder:T1\n")) == [(0, "r", 1)]


def test_each_member_of_an_equivalence_is_equivalent_to_each_other(run, tmp_path):
    gold = write_brat(tmp_path / "gold", TEXT, THREE + "*\tEquiv T1 T2 T3\n")
    assert [json.loads(row)["label"] for row in run("convert", gold, "--to", "records").out.splitlines()] == [
        "Equiv"
    ] * 6
    assert score(gold, write_brat(tmp_path / "other", TEXT, THREE + "*\tEquiv T2 T3 T1\n"))["f1"] == 1


def test_every_faulty_file_of_a_folder_is_named(tmp_path):
    write_brat(tmp_path / "sound", TEXT, THREE)
    for number in range(7):
        write_brat(tmp_path / f"bad{number}", TEXT, THREE + "#1\tAnnotatorNotes T7\tcheck\n")
    (tmp_path / "alone.ann").write_text(THREE)
    with pytest.raises(InputError, match=r"(?s)8 of 9 files.*alone.ann: it needs its text.*bad0.*line 4.*bad6"):
        read(tmp_path)
    assert [one["id"] for one in read(tmp_path, skip_bad_rows=True)] == ["sound"]


@pytest.mark.parametrize("name", ["", "d.a1", "d.a2", "d.txt"])
def test_entities_and_relations_in_two_files(tmp_path, name):
    for ending, content in {"txt": TEXT, "a1": THREE, "a2": "R1\tbinds Arg1:T1 Arg2:T3"}.items():
        (tmp_path / f"d.{ending}").write_text(content)
    assert triples(tmp_path / name) == [(0, "binds", 2)]


def test_a_fragment_without_width_is_no_part_of_the_entity(tmp_path):
    [entity] = read(write_brat(tmp_path / "d", TEXT, "T1\tP 0 3;4 4\tAbc \n"))[0]["entities"]
    assert entity["spans"] == [[0, 3]]


@pytest.mark.parametrize(
    ("label", "options"), [("no_relation", {}), ("No-Relation", {}), ("NA", {"negative_label": "NA"})]
)
def test_the_negative_label_is_never_a_triple(tmp_path, label, options):
    path = write_brat(tmp_path / "d", TEXT, THREE + f"R1\t{label} Arg1:T1 Arg2:T2\nR2\tr Arg1:T1 Arg2:T3\n")
    assert [one["label"] for one in read(path, **options)[0]["relations"]] == ["r"]
    write([DOCUMENT | {"relations": [{"subject": 0, "object": 1, "label": label}]}], tmp_path / "a.csv", **options)
    assert label not in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize("line", ["A1\tNegated R1", "A1\tAssertion R1 negated", "#1  Assertion R1    Negated  "])
def test_an_attribute_or_a_note_on_a_relation_is_its_assertion(tmp_path, line):
    [document] = read(write_brat(tmp_path / "d", TEXT, f"{THREE}R1\tr Arg1:T1 Arg2:T2\n{line}\n"))
    assert document["relations"][0]["assertion"] == "negated"


def test_an_unknown_assertion_is_refused():
    with pytest.raises(InputError, match="'maybe', not affirmed, negated, uncertain"):
        read([record() | {"assertion": "maybe"}])
