import csv
import gzip
import io
import json
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook
from tiny import entity, record, write_jsonl

from data_scripts import InputError, ReadOptions, read_records
from data_scripts.formats import delimited, source
from data_scripts.labels import LABEL_ORDERS, load_label_order, name_label
from data_scripts.rows.cells import clean

CLEAN = [
    record('한도윤은 "솔빛전자"에서 일한다; 정말이다.', "한도윤", "솔빛전자", guid="a"),
    record("NA paid 100,000 won", "NA", "100,000", "no_relation", guid="007"),
    record('Agent 007 joined O\'Neil\n"and" Sons', "007", 'O\'Neil\n"and" Sons', guid="c"),
]
HEADER = ["id", "sentence", "subject_entity", "object_entity", "label"]
FLAT = [
    "id",
    "sentence",
    *(f"{role}_{key}" for role in ("subject", "object") for key in CLEAN[0]["subject_entity"]),
    "label",
]


def grid(rows=CLEAN, cell=repr, header=HEADER):
    body = [[r["guid"], r["sentence"], cell(r["subject_entity"]), cell(r["object_entity"]), r["label"]] for r in rows]
    return [header, *body]


def flat(rows=CLEAN):
    body = [
        [r["guid"], r["sentence"], *r["subject_entity"].values(), *r["object_entity"].values(), r["label"]]
        for r in rows
    ]
    return [FLAT, *body]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets):
    book, file = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file.getvalue()


def as_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("read")

    def read(name, content, labels="optional", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_records(folder / name, ReadOptions(**options), labels=labels))

    return read


def exclusive(one):
    return json.dumps({"text": one["word"], "start": one["start_idx"], "end": one["end_idx"] + 1, "type": one["type"]})


SAVED = {
    "list.json": json.dumps(CLEAN, indent=2),
    "lines.json": as_jsonl(CLEAN),
    "blank_lines.jsonl": "\ufeff" + as_jsonl(CLEAN).replace("\n", "\r\n\r\n"),
    "list.json.gz": gzip.compress(json.dumps(CLEAN).encode()),
    "table.parquet.gz": gzip.compress(as_parquet(CLEAN)),
    "table.csv.gz": gzip.compress(as_csv(grid()).encode()),
    "UPPER.CSV": as_csv(grid()),
    "bom_crlf.csv": as_csv(grid(), lineterminator="\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "cp949.csv": as_csv(grid()).encode("cp949"),
    "utf16.txt": as_csv(grid(), delimiter="\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + as_csv(grid(), delimiter=";"),
    "index.csv": as_csv([[n or "", *row] for n, row in enumerate(grid())]),
    "title_and_gaps.csv": as_csv([["Labels, v2"], [], *grid()[:2], [""] * 5, [], *grid()[2:]]),
    "joined.csv": as_csv(grid(CLEAN[:1]) + grid(CLEAN[1:])),
    "headers.csv": as_csv(grid(header=["ID", " Sentence ", "Subject Entity", "object-entity", "RELATION"])),
    "json_cells_exclusive_ends.csv": as_csv(grid(cell=exclusive)),
    "flat.csv": as_csv(flat()),
    "float_offsets.csv": as_csv([[float(c) if isinstance(c, int) else c for c in row] for row in flat()]),
    "decomposed_after_counting.csv": unicodedata.normalize("NFD", as_csv(grid())),
    "title.xlsx": as_xlsx([["notes"]], [["Labels"], [], *flat()]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_saved_reads_as_the_clean_one(read, name):
    assert read(name, SAVED[name]) == CLEAN


def test_offsets_that_count_decomposed_letters(read):
    sentence, subject, object_ = (
        unicodedata.normalize("NFD", text) for text in (CLEAN[0]["sentence"], "한도윤", "솔빛전자")
    )
    assert read("a.jsonl", as_jsonl([record(sentence, subject, object_, guid="a")])) == CLEAN[:1]


def test_hanja_with_a_twin_is_left_alone(read):
    row = record("\uf9e1 works at Acme", "\uf9e1")
    assert read("a.jsonl", as_jsonl([row])) == [row]


@pytest.mark.parametrize("shift", [0, 2], ids=["characters", "utf16"])
def test_emoji_before_an_entity(read, shift):
    row = record("😀😀 Ann works at Acme")
    moved = {
        role: entity("", row[role]["word"], row[role]["type"], row[role]["start_idx"] + shift) for role in HEADER[2:4]
    }
    assert read("a.jsonl", as_jsonl([row | moved])) == [row]


def test_bare_words_without_types_ids_or_labels(read):
    [row] = read("a.csv", "sentence,subject,object\n{Ann} works at Acme,{Ann},Acme\n")
    assert (row["guid"], row["label"]) == ("0", None)
    assert row["object_entity"] == {"word": "Acme", "start_idx": 15, "end_idx": 18, "type": None}


def test_tabs_with_no_quoting(read):
    [row] = read("a.tsv", 'sentence\tsubject\tobject\n"Hi", said Ann of Acme\tAnn\tAcme\n')
    assert row["sentence"] == '"Hi", said Ann of Acme'


def test_other_column_names(read):
    content = as_csv(grid(header=["id", "문장", *HEADER[2:4], "관계"]))
    assert read("a.csv", content, columns={"sentence": "문장", "label": "관계"}) == CLEAN
    with pytest.raises(InputError, match=r"'문장'.*--columns sentence=NAME"):
        read("a.csv", content)
    with pytest.raises(InputError, match="nearest is 'sentence'"):
        read("a.csv", content, columns={"sentense": "문장"})


def test_integer_labels_need_their_order(read):
    content = as_csv(grid([record(label=1), record(label=100)]))
    with pytest.raises(InputError, match=r"row 2: .*--label_order"):
        read("a.csv", content, skip_bad_rows=True)
    for name, label in ("klue", "org:dissolved"), ("boostcamp", "org:top_members/employees"):
        assert [row["label"] for row in read("a.csv", content, label_order=LABEL_ORDERS[name])] == [label, None]
    assert [row["label"] for row in read("a.csv", content, labels="ignored")] == [None, None]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffb\r\na\r\n"),
        ("a.json", '["b", "a"]'),
        ("a.json", '{"a": 1, "b": 0}'),
        ("a.json", '{"id2label": {"1": "a", "0": "b"}}'),
    ],
)
def test_label_order_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert load_label_order(str(tmp_path / name)) == ("b", "a")


def bare(*lines):
    return "\n".join(["sentence,subject,object,label", *lines])


REFUSED = {
    "stale.jsonl": (
        as_jsonl([record(), record() | {"sentence": "Dr Ann works at Acme"}]),
        r"row 2 .*do not fit.*'Dr '",
    ),
    "end.jsonl": (as_jsonl([record() | {"subject_entity": {"word": "Ann", "start": 0, "end": 4}}]), "do not fit"),
    "twice.csv": (bare(*["Ann met Ann at Acme,Ann,Acme,x"] * 7), r"(?s)7 of 7 rows.*row 6: .*more than once.*2 more"),
    "absent.csv": (bare("Ann at Acme,Bob,Acme,x"), "'Bob' is not in the sentence"),
    "comma.csv": (bare("Ann, of Acme,Ann,Acme,x"), "row 2: it has 5 cells"),
    "quote.csv": (bare('"Ann of Acme,Ann,Acme,x', "Ann of Acme,Ann,Acme,x"), "row 2 has a stray or missing quote"),
    "unlabelled.csv": (bare("Ann of Acme,Ann,Acme,"), "row 2: it has no label"),
    "code.csv": (bare("Ann of Acme,{'word': str(1)},Acme,x"), r"'str\(1\)' is not in the sentence"),
    "neither.csv": (bare("Ann of Acme,{word},Acme,x"), "neither JSON nor a Python literal"),
    "nested.csv": (bare("Ann of Acme,{'a':" + "[" * 5000 + ",Acme,x"), "nests too deeply"),
    "nested.json": ('[{"a":' + "[" * 100_000, "nests too deeply"),
    "long.csv": (bare("Ann of Acme" + "." * 100_000 + ",Ann,Acme,x"), "the limit is 100,000"),
    "two_labels.csv": ("sentence,subject,object,label,Label\n", "two columns are named 'label'"),
    "header_only.csv": (bare(), "has no rows"),
    "empty.json": ("", "has no rows"),
    "cut.json": (json.dumps(CLEAN)[:-1], "breaks off after row 3"),
    "cut.jsonl": (as_jsonl(CLEAN)[:-9], "row 3 is not valid JSON"),
    "cut.json.gz": (SAVED["list.json.gz"][:-20], "cannot be read"),
    "half.jsonl": (json.dumps(record("Ann Acme \ud83d")), "half of a UTF-16"),
    "text.xlsx": ("a,b", "cannot be read"),
    "text.parquet": ("a,b", "cannot be read"),
    "sheets.xlsx": (as_xlsx(flat(), flat()), "both hold data"),
    "a.pdf": ("", "no known format. The formats are .*csv"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as refusal:
        read(name, content, labels="required")
    assert name in str(refusal.value)


@pytest.mark.parametrize(("module", "name", "start"), [(delimited, "a.csv.gz", b""), (source, "a.json.gz", b'[{}, "')])
def test_an_endless_row_is_refused(read, monkeypatch, module, name, start):
    monkeypatch.setattr(module, "MAX_ROW_LENGTH", 1_000_000)
    with pytest.raises(InputError, match="longer than the limit"):
        read(name, gzip.compress(start.replace(b"{}", json.dumps(record()).encode()) + b"a" * 5_000_000))


def test_convert_prints_all_or_nothing_and_counts_skipped_rows(run, refusal, capsys, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [*CLEAN, record() | {"sentence": "moved"}])
    assert "1 of 4 rows" in refusal("convert", path)
    assert not capsys.readouterr().out
    output = run("convert", path, "--skip_bad_rows")
    assert output.out == as_jsonl(CLEAN)
    assert "skipped 1 of 4 rows" in output.err


def test_a_json_list_larger_than_the_buffer(read):
    rows = [record("Ann at Acme" + "." * 5000, guid=str(number)) for number in range(900)]
    assert read("a.json", json.dumps(rows)) == rows


_FORMATS = {
    "a.json": json.dumps,
    "a.jsonl": as_jsonl,
    "a.parquet": as_parquet,
    "a.csv": lambda rows: as_csv(grid(rows)),
    "a.tsv": lambda rows: as_csv(flat(rows), delimiter="\t"),
    "a.xlsx": lambda rows: as_xlsx(grid(rows)),
}
_TEXT = st.text(st.sampled_from(",;\t\n\"'\\{} 한😀") | st.characters(categories=["L", "N", "P"]), max_size=8)


@pytest.mark.parametrize("name", _FORMATS)
@given(parts=st.tuples(*[_TEXT] * 2, *[_TEXT.filter(str.strip)] * 2).filter(lambda p: clean("".join(p)) == "".join(p)))
def test_write_then_read_is_the_identity(read, name, parts):
    before, after, subject, object_ = parts
    row = record(f"{before}{subject} {object_}{after}", subject, object_)
    assert read(name, _FORMATS[name]([row])) == [row]


_CELL = [
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "'word'",
    '"start"',
    "'end'",
    "'type'",
    ":",
    ",",
    "'Ann'",
    "0",
    "2",
    "-",
    "1e999",
    "\\",
    "\0",
]


@given(st.lists(st.sampled_from(_CELL), max_size=14).map("".join))
@example("'word':'Ann'")
@example("[]:0")
@example("'word':'Ann','start':0x" + "f" * 5000)
@example("'word':['Ann']")
@example("'word':'Ann','start':1e999")
@example("'word':'Ann','start':" + "-" * 9000 + "1")
def test_any_entity_cell_is_read_or_refused(read, cell):
    try:
        [row] = read("a.csv", as_csv([["sentence", "subject", "object"], ["Ann at Acme", f"{{{cell}}}", "Acme"]]))
    except InputError as error:
        assert "row 2" in str(error)
    else:
        assert row["subject_entity"]["word"] == "Ann"


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1251", "Иван Петров работает в Газпроме.,Иван,Газпроме,x"),
        ("gbk", "张伟在北京大学工作。,张伟,北京大学,x"),
        ("cp932", "田中さんは東京で働いている。,田中,東京,x"),
        ("cp1250", "Łukasz Żółć pracuje w Łodzi.,Łukasz,Łodzi,x"),
        ("cp1252", "El asma daña las vías respiratorias de los niños pequeños.,asma,vías,x"),
    ],
)
def test_code_pages(read, encoding, row):
    assert read("a.csv", bare(row).encode(encoding)) == read("b.csv", bare(row))


def test_utf8_with_a_row_in_a_code_page_is_refused(read):
    rows = bare(*["José Núñez trabaja en Málaga.,José,Málaga,x"] * 3).encode() + "\nAnn y José,Ann,José,x".encode(
        "cp1252"
    )
    with pytest.raises(InputError, match="no single known encoding"):
        read("mixed.csv", rows)


def test_numbers_that_are_label_names_are_not_places():
    assert [name_label(cell, ["1", "2", "3"]) for cell in ("1.0", 2, "3", -1)] == ["1", "2", "3", None]
    with pytest.raises(InputError, match="not in the label order"):
        name_label(0, ["1", "2", "3"])
