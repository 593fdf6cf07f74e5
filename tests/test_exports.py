"""Small invented files in the formats of other tools and benchmarks, each with its traps."""

import gzip
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path
from unicodedata import normalize

import cassis
import pytest

from data_scripts import InputError, read, score, stream, write

EXPORTS = Path(__file__).with_name("exports")
FILES = sorted(path.name for path in EXPORTS.iterdir() if path.stem != "label-studio")


def facts(rows):
    for row in rows:
        if "label" in row:
            yield row["subject_entity"]["word"], row["label"], row["object_entity"]["word"]
        for one in row.get("relations", []):
            yield row["entities"][one["subject"]]["text"], one["label"], row["entities"][one["object"]]["text"]


def changed(tmp_path, name, old, new):
    content = (EXPORTS / name).read_text("utf-8")
    assert old in content
    (tmp_path / name).write_text(content.replace(old, new), "utf-8")
    return tmp_path / name


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, name):
    content = (EXPORTS / name).read_text("utf-8").replace("\n", "\r\n")
    (path := tmp_path / Path(name).stem).write_bytes(gzip.compress(content.encode("utf-8-sig")))
    assert stream(path).format.name == path.name
    assert next(facts(read(path))) == ("Ann Lee", "works_at", "Acme")
    assert read(path) == read(EXPORTS / name)


@pytest.mark.parametrize("name", FILES)
def test_decomposed_letters_and_numbers_with_a_point_change_no_entity(tmp_path, name):
    content = (EXPORTS / name).read_text("utf-8").replace("ü", "u\u0308")
    if "json" in name:
        content = re.sub(r"(?<=[ :\[])(\d+)(?=[,}\]])", r"\1.0", content)
    (tmp_path / name).write_text(content, "utf-8")
    words = (re.findall(r"'(?:text|word)': '(.*?)'", str(read(folder / name))) for folder in (tmp_path, EXPORTS))
    assert [normalize("NFC", word) for word in next(words)] == next(words)


@pytest.mark.parametrize("name", ["doccano.jsonl", "prodigy.jsonl", "dygie.jsonl"])
def test_rows_in_memory_are_known_too(name):
    assert read(list(map(json.loads, (EXPORTS / name).read_text("utf-8").splitlines()))) == read(EXPORTS / name)


@pytest.mark.parametrize(
    "name", ["spert.json", "docred.json", "dygie.jsonl", "tacred.json", "pubtator.txt", "semeval.txt"]
)
def test_a_benchmark_is_written_back_as_it_was(run, name):
    printed, parse = run("convert", EXPORTS / name, "--format", Path(name).stem), json.loads if "json" in name else str
    assert (parse(printed.out), "Left out" in printed.err) == (parse((EXPORTS / name).read_text("utf-8")), False)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("doccano.jsonl", '"to_id":40', '"to_id":4', "row 2: id 12: a relation points to 4, which is no entity"),
        ("doccano.jsonl", '"id":41', '"id":40', "row 2: id 12: two entities have the id 40"),
        ("prodigy.jsonl", '"end":21', '"end":91', "row 2: the offsets 17 to 91 are no span of a text of 32 characters"),
        ("spert.json", '"end": 5', '"end": 9', "row 1: id 12: an entity at token 4 is no span of the 8 tokens"),
        ("spert.json", '"tail": 1', '"tail": 2', "row 1 .id 12.: a relation needs"),
        ("docred.json", '"sent_id": 0', '"sent_id": 2', "row 1: id Ann Lee: a mention is in sentence 2"),
        ("docred.json", '"pos": [0, 1]', '"pos": [6, 8]', "row 1: id Ann Lee: a mention at .6, 8. leaves sentence 0"),
        ("docred.json", '"t": 1', '"t": -1', "row 1: id Ann Lee: a relation points to -1"),
        ("dygie.jsonl", "[5, 6, 8, 8,", "[5, 6, 8, 12,", "row 1: id d1: an entity at token 8 is no span"),
        ("tacred.json", '"obj_end": 4,', "", "row 1: id e7: it has no 'obj_end'"),
        ("fewrel.json", "[[4]]", "[[40]]", "row 1: an entity at token 40"),
        ("semeval.txt", "<e2>pot</e2>", "pot", "row 2: id 2: expected a sentence in quotes, with each of"),
        ("pubtator.txt", "33\t37", "30\t34", "row 1: id 12: an entity is 'Acme', but its offsets 30 to 34 hold"),
        ("pubtator.txt", "12\tworks", "13\tworks", "row 1: id 12: '13.* is no abstract, mention or fact"),
        ("bioc.xml", "</passage>", "", "mismatched tag: line 13"),
        ("bioc.json", '"refid": "T2"', '"refid": "T9"', "row 1: id 12: a relation points to 'T9'"),
        ("inception.tsv", "2-2[1_0]", "2-4", "a relation points to .*2-4"),
        ("inception.tsv", "32-36", "33-37", "'Acme', but its offsets 19 to 23 hold 'cme '"),
        ("inception.tsv", "\tNN\t_", "", "line 8, .* is no row of a token with the header's columns"),
        ("doccano.jsonl", '"Nothing to mark here."', "null", "row 1: id 11: the text is None"),
        ("tacred.json", '"obj_end": 4', '"obj_end": "n/a"', "row 1: id e7: an offset is 'n/a', not a whole number"),
    ],
)
def test_a_bad_file_names_the_item_and_the_cause(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=f"(?s){name}: .*({message})"):
        read(changed(tmp_path, name, old, new))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"passage": {"words": []}}]'),
        ("a.jsonl", '{"text": "a", "entities": [{"begin": 0}]}'),
        ("a.xml", "<corpus/>"),
    ],
)
def test_an_unknown_file_gets_the_list_of_formats(refusal, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert "The formats are bioc, brat, csv, doccano, docred, dygie" in refusal("convert", tmp_path / name)


@pytest.mark.parametrize(
    "row",
    [
        {"text": "1|t|A title", "entities": [], "relations": []},
        {"text": "a b", "entities": [], "relations": [], "tokens": ["a", "b"], "spans": [], "data": {}},
    ],
)
def test_our_own_rows_are_not_taken_for_another_format(tmp_path, row):
    write([row], tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == [{"id": "0"} | row]


@pytest.mark.parametrize(("text", "start"), [("😀😀 Ann Lee", 5), ("😀😀 Ann Lee", 3), ("👩‍🔬 Ann Lee", 2)])
def test_doccano_counts_in_three_ways(text, start):
    [document] = read([{"text": text, "label": [[start, start + 3, "PER"]]}])
    assert document["entities"][0]["text"] == "Ann"


def test_only_what_prodigy_accepted_is_data(run):
    printed = run("convert", EXPORTS / "prodigy.jsonl")
    assert (len(printed.out.splitlines()), "not accept: 2" in printed.err) == (1, True)


@pytest.mark.parametrize("name", ["docred.json", "pubtator.txt", "bioc.xml"])
def test_a_fact_between_concepts_joins_the_mentions_of_one_sentence(name):
    [document] = read(EXPORTS / name)
    first, second = (entity for entity in document["entities"] if entity["text"] == "Acme")
    assert first["concept"] == second["concept"]
    assert document["entities"][document["relations"][0]["object"]] is second


def test_a_composite_mention_is_an_entity_for_each_concept():
    [document] = read(EXPORTS / "pubtator.txt")
    assert [entity.get("concept") for entity in document["entities"]] == ["Q2", "Q1", "Q2", None, "Q3", "Q4"]
    assert document["entities"][document["relations"][1]["object"]]["part"] == "West Bay"


def test_a_denial_is_never_written_as_a_fact(run, tmp_path):
    [document] = read(EXPORTS / "pubtator.txt")
    document["relations"][0]["assertion"] = "negated"
    write([document], tmp_path / "a.jsonl")
    printed = run("convert", tmp_path / "a.jsonl", "--format", "pubtator")
    assert "works_at" not in printed.out
    assert "pubtator cannot hold them: negated or uncertain relations (1)" in printed.err


@pytest.mark.parametrize(("options", "negative"), [({}, "no_relation"), ({"negative_label": "Other"}, "Other")])
def test_semeval_keeps_the_direction_in_the_label_and_other_is_negative(options, negative):
    found = list(facts(read(EXPORTS / "semeval.txt", **options)))
    assert found[1:] == [("lid", negative, "pot"), ("pot", "Component-Whole(e2,e1)", "lid")]
    assert score(EXPORTS / "semeval.txt", EXPORTS / "semeval.txt", **options)["accuracy"] == 100


def test_the_official_measure_of_semeval():
    gold = ["A(e1,e2)", "A(e1,e2)", "A(e2,e1)", "B(e1,e2)", "no_relation"]
    predicted = ["A(e1,e2)", "A(e1,e2)", "A(e1,e2)", "B(e1,e2)", "B(e2,e1)"]
    rows = [{"sentence": "a b", "subject": "a", "object": "b", "label": label} for label in gold]
    scores = score(rows, [{"guid": guid, "label": label} for guid, label in enumerate(predicted)])
    assert scores["semeval_macro_f1"] == pytest.approx(100 * 2 / 3)  # A has 2 of 3 and 3, and B 1 of 1 and 2


def test_webanno_rows_are_stacked_escaped_and_finer_than_tokens():
    [document] = read(EXPORTS / "inception.tsv")
    assert [(one["text"], one["type"], one.get("concept")) for one in document["entities"]] == [
        ("Ann Lee", "PER", "http://x.org/Q1"),
        ("Lee", "FAMILY_NAME", None),
        ("Acme", "ORG", None),
        ("Zür", "PART", None),
    ]


def test_webanno_annotations_may_be_numbered_from_zero(tmp_path):
    rows = ["#T_SP=webanno.custom.Thing|value", "#Text=A b", "1-1\t0-1\tA\tPER[0]", "1-2\t2-3\tb\tPER[0]"]
    (tmp_path / "a.tsv").write_text("\n".join(["#FORMAT=WebAnno TSV 3.2", *rows]))
    assert [entity["text"] for entity in read(tmp_path / "a.tsv")[0]["entities"]] == ["A b"]


def test_a_folder_of_inception_exports_with_layers_of_their_own(tmp_path):
    types = cassis.load_dkpro_core_typesystem()
    thing, link = (types.create_type(f"webanno.custom.{name}") for name in ("Thing", "Link"))
    for layer, name, kind in (thing, "sort", "String"), (thing, "Plural", "Boolean"), (link, "how", "String"):
        types.create_feature(layer, name, f"uima.cas.{kind}")
    for name in "Governor", "Dependent":
        types.create_feature(link, name, thing)
    cas = cassis.Cas(types, sofa_string="😀 Ann has cats")
    ann, cats = thing(begin=2, end=5, sort="PER", Plural=False), thing(begin=10, end=14, Plural=True)
    token = types.get_type("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token")(begin=2, end=5)
    cas.add_all([token, ann, cats, link(begin=10, end=14, Governor=ann, Dependent=cats, how="has")])
    cas.to_json(tmp_path / "a.json")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.xmi", cas.to_xmi())
        archive.writestr("TypeSystem.xml", types.to_xml())
    shutil.copy(EXPORTS / "inception.tsv", tmp_path / "INITIAL_CAS.tsv")
    documents = read(tmp_path)
    assert list(facts(documents)) == [("Ann", "has", "cats")] * 2
    assert [(one["type"], one["attributes"]) for one in documents[1]["entities"]] == [
        ("PER", []),
        ("Thing", ["Plural"]),
    ]
    cas.to_xmi(tmp_path / "c.xmi")
    with pytest.raises(InputError, match=r"c\.xmi: it needs the export's TypeSystem\.xml"):
        read(tmp_path)


def test_a_cas_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cassis", None)
    with pytest.raises(InputError, match=r"klue-re\[inception\]"):
        write(EXPORTS / "spert.json", tmp_path / "a.zip", "inception")


@pytest.mark.parametrize(
    ("name", "documents", "relations"),
    [
        ("conll04/test.json", 288, 422),
        ("scierc/test.json", 551, 974),
        ("cdr/test.pubtator.txt.gz", 500, 1066),
        ("re-docred/dev_revised.json.gz", 500, 17284),
    ],
)
def test_a_real_corpus_has_its_counts_and_is_written_back_as_it_was(corpora, tmp_path, name, documents, relations):
    rows = list(data := stream(corpora / name))
    assert (len(rows), sum(len(row["relations"]) for row in rows)) == (documents, relations)
    write(rows, tmp_path / "again", data.format.name)
    content = (corpora / name).read_bytes()
    parse = json.loads if "json" in name else bytes.split
    assert parse((tmp_path / "again").read_bytes()) == parse(gzip.decompress(content) if ".gz" in name else content)


def test_the_other_real_corpora_have_their_counts(corpora):
    counts = {"conll04/train": 922, "conll04/dev": 231, "scierc/train": 1861, "scierc/dev": 275}
    assert {name: len(read(corpora / f"{name}.json")) for name in counts} == counts
    for name, count in ("train", 1038), ("dev", 1012):
        assert sum(len(row["relations"]) for row in read(corpora / f"cdr/{name}.pubtator.txt.gz")) == count
    rows = read(corpora / "fewrel/val_wiki.json.gz")
    assert (len(rows), len({row["label"] for row in rows})) == (16 * 700, 16)
    assert (rows[0]["object_entity"]["word"], rows[0]["object_entity"]["concept"]) == ("Mississippi River", "Q1497")
