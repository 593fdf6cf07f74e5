import csv
import json
import unicodedata

import pytest
from documents import write_brat, write_corpus
from hypothesis import given
from hypothesis import strategies as st
from tiny import write_jsonl

from data_scripts import InputError, read_documents, read_records
from data_scripts.brat_writing import format_brat
from data_scripts.formats.brat.parsing import parse_brat
from data_scripts.rows import cells

TEXT = "El cáncer de pulmón y de mama no duele.\nEl asma es disnea o ahogo 😀 grave.\n"
ANNOTATIONS = """\
T1\tConcept 3 9;10 12;13 19\tcáncer de pulmón
T2\tConcept 3 9;22 29\tcáncer de mama
T3\tAction 33 38\tduele
T4\tConcept 43 47\tasma
T5\tConcept 51 57\tdisnea
T6\tConcept 60 65\tahogo
T9\tConcept 68 73\tgrave
A1\tNegated T3
M2\tConfidence T3 High
R1\tsubject Arg1:T3 Arg2:T1
R2\ttarget Arg1:T3 Arg2:T1
R3\tcauses Cause:T1 Effect:T4
*\tsame-as T4 T5 T6
#1\tAnnotatorNotes T1\tdudoso, ¿no?
#2\tAnnotatorNotes R1\tseguro
E1\tAction:T3 Theme:T2
A3\tSpeculated E1
N1\tReference T4 UMLS:C0004096\tAsthma
"""


@pytest.fixture
def pair(tmp_path):
    return write_brat(tmp_path / "in" / "doc", TEXT, ANNOTATIONS)


def test_a_pair_is_one_document(run, pair):
    out, err = run("convert", pair)
    document = json.loads(out)
    first, second, verb, *_ = document["entities"]
    assert (document["id"], document["text"]) == ("doc", TEXT)
    assert (first["text"], first["spans"]) == ("cáncer de pulmón", [[3, 19]])
    assert (second["text"], second["spans"]) == ("cáncer de mama", [[3, 9], [22, 29]])
    assert verb["attributes"] == ["Negated", "Confidence=High"]
    equivalences = [(3, "same-as", 4), (3, "same-as", 5), (4, "same-as", 5)]
    triples = [(one["subject"], one["label"], one["object"]) for one in document["relations"]]
    assert triples == [(2, "subject", 0), (2, "target", 0), (0, "causes", 3), *equivalences]
    assert "4 of the annotations" in err
    assert all(count in err for count in ("events: 1", "notes: 2", "on events or relations: 1"))
    assert document["entities"][3]["concept"] == "UMLS:C0004096"


@pytest.mark.parametrize("through", [None, "between.jsonl"])
def test_reading_then_writing_loses_nothing(run, pair, tmp_path, through):
    if through:
        run("convert", pair, "--output_file", pair := tmp_path / through)
    run("convert", pair, "--output_file", tmp_path / "out.ann")
    assert sorted((tmp_path / "out.ann").read_text().splitlines()) == sorted(ANNOTATIONS.splitlines())
    assert (tmp_path / "out.txt").read_text() == TEXT


def test_notes_on_replaced_relations_go_with_them(pair):
    (document,) = read_documents(pair)
    lines = format_brat(document | {"relations": [{"subject": 0, "object": 1, "label": "is a"}]}).splitlines()
    assert "R2\tis_a Arg1:T1 Arg2:T2" in lines
    assert [line[:2] for line in lines if line[0] == "#"] == ["#1"]


@pytest.mark.parametrize(
    ("save", "last_offsets"),
    [
        (lambda text: text.replace("\n", "\r\n"), None),
        (lambda text: "\ufeff" + text, None),
        (lambda text: unicodedata.normalize("NFD", text), None),
        (str, "69 74"),  # as JavaScript counts the emoji
    ],
)
def test_files_as_editors_save_them(pair, tmp_path, save, last_offsets):
    annotations = ANNOTATIONS.replace("68 73", last_offsets or "68 73")
    (saved,), (clean,) = (
        read_documents(write_brat(tmp_path / "doc", save(TEXT), save(annotations))),
        read_documents(pair),
    )
    words = [" ".join(saved["text"][start:end] for start, end in one["spans"]) for one in saved["entities"]]
    assert [unicodedata.normalize("NFC", word) for word in words] == [one["text"] for one in clean["entities"]]
    assert saved["relations"] == clean["relations"]


def test_offsets_that_count_carriage_returns(tmp_path):
    for text, spans in ("a\r\nbc\r\n", [[3, 5]]), ("a\nbc\n", [[2, 4]]):
        (document,) = read_documents(write_brat(tmp_path / "doc", text, "T1\tX 3 5\tbc\r\n"))
        assert document["entities"][0]["spans"] == spans


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("R9\tis-a Arg1:T1 Arg2:T77", "'T77', which no line defines"),
        ("*\tsame-as T1 T77", "'T77'"),
        ("#3\tAnnotatorNotes T77\tx", "'T77'"),
        ("T7\tConcept 0 2\tLa", "the offsets 0 2 hold 'El'"),
        ("T7\tConcept 0 999\tEl", "no span of a text"),
        ("T1\tConcept 0 2\tEl", "already that of line 1"),
        ("T7\tConcept cero dos\tEl", "not of the form"),
        ("hola", "no brat annotation"),
    ],
)
def test_a_faulty_line_is_named(refusal, tmp_path, line, cause):
    message = refusal("convert", write_brat(tmp_path / "doc", TEXT, f"{ANNOTATIONS}\n{line}\n"))
    assert "doc.ann" in message and "line 20:" in message and cause in message


@given(
    st.lists(
        st.tuples(st.integers(0, len(ANNOTATIONS)), st.integers(0, 3), st.text("T1 9\t\n;:*#AR\r\xa0²", max_size=3)),
        max_size=3,
    )
)
def test_any_damage_is_refused_or_survives_writing(edits):
    annotations = ANNOTATIONS
    for at, length, text in edits:
        annotations = annotations[:at] + text + annotations[at + length :]
    try:
        written = format_brat(parse_brat("doc", {"id": "doc", "text": TEXT}, annotations))
    except InputError:
        return
    assert format_brat(parse_brat("doc", {"id": "doc", "text": TEXT}, written)) == written


def test_a_folder_gives_a_folder(run, refusal, pair, tmp_path):
    write_corpus(pair.parent / "more" / "v1.2.ann", 3)
    (pair.parent / "README.txt").write_text("no annotations")
    assert "README.txt" in run("convert", pair.parent, "--output_dir", tmp_path / "out").err
    assert read_documents(tmp_path / "out") == read_documents(pair.parent)
    assert [one["id"] for one in read_documents(tmp_path / "out")] == ["doc", "more/v1.2"]
    assert "--output_dir" in refusal("convert", pair.parent, "--output_file", tmp_path / "one.ann")
    pair.with_suffix(".txt").unlink()
    assert "doc.txt" in refusal("convert", pair.parent)


def test_writing_destroys_no_input_and_stays_in_its_folder(run, refusal, pair, tmp_path):
    assert "own annotations" in refusal("convert", pair.parent, "--output_dir", pair.parent)
    (tmp_path / "notes.txt").write_text("mine")
    assert "another text" in refusal("convert", pair, "--output_file", tmp_path / "notes.ann")
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"id": "../up", "text": "a", "entities": []}])
    assert "cannot name a file" in refusal("convert", rows, "--output_dir", tmp_path / "out")
    other = write_brat(tmp_path / "other" / "doc", TEXT, "T1\tX 0 2\tEl\n")
    assert "holds annotations" in refusal("convert", pair, "--output_dir", other.parent)
    assert "lies inside" in refusal("convert", pair.parent, "--output_dir", pair.parent / "out")
    run("convert", pair, "--output_dir", other.parent, "--overwrite")
    assert read_documents(other) == read_documents(pair)
    assert pair.read_text() == ANNOTATIONS and (tmp_path / "notes.txt").read_text() == "mine"


def test_documents_become_records(run, pair):
    records = {record["guid"]: record for record in read_records(pair)}
    assert len(records) == 3 * 2 + 4 * 3 + 1
    assert [records[guid]["label"] for guid in ("doc:2:0", "doc:2:0:1", "doc:0:2")] == [
        "subject",
        "target",
        "no_relation",
    ]
    assert records["doc:3:4"]["label"] == records["doc:4:3"]["label"] == "same-as"
    assert records["doc:1:0"]["subject_entity"]["word"] == "cáncer de pulmón y de mama"
    assert records["doc:3:4"]["sentence"] == "El asma es disnea o ahogo 😀 grave."
    assert list(map(json.loads, run("convert", pair, "--to", "records").out.splitlines())) == list(records.values())


def test_triples_stay_text_in_a_spreadsheet(run, tmp_path):
    pair = write_brat(
        tmp_path / "doc", "=1+1 no sube", "T1\tX 0 4\t=1+1\nT2\tY 8 12\tsube\nA1\tNegated T2\nR1\tr Arg1:T1 Arg2:T2"
    )
    run("convert", pair, "--output_file", tmp_path / "triples.csv")
    (row,) = csv.DictReader((tmp_path / "triples.csv").read_text("utf-8-sig").splitlines())
    assert (row["subject"], row["label"], row["object_spans"], row["object_attributes"]) == (
        "'=1+1",
        "r",
        "8 12",
        "Negated",
    )


def test_a_document_may_be_longer_than_a_record(run, tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "long", 50)
    run("convert", corpus, "--output_file", tmp_path / "long.jsonl")
    monkeypatch.setattr(cells, "MAX_TEXT_LENGTH", 100)
    assert read_documents(tmp_path / "long.jsonl") == read_documents(corpus)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"entities": [{"type": "X", "spans": [[0, 99]]}]}, "spans in the text"),
        ({"entities": [{"type": "X", "spans": [[0, 2]], "text": "la"}]}, "hold 'el'"),
        ({"entities": None}, "no list of entities"),
        ({"relations": [{"subject": 0, "object": 1, "label": "r"}]}, "index the entities"),
    ],
)
def test_a_faulty_json_document_is_named(refusal, tmp_path, change, cause):
    sound = {"text": "el asma", "entities": []}
    message = refusal("convert", write_jsonl(tmp_path / "rows.jsonl", [sound, sound | change]))
    assert "row 2" in message and cause in message
