import json
import re
import subprocess
import sys

from tiny import record

from klue_re.pages.notebook import Row, Rows, to_dataframe

TEXT = "Tea never\ncures <b>flu</b>. Rest helps."
DOCUMENT = {
    "id": "a",
    "text": TEXT,
    "entities": [
        {"text": word, "type": "X", "spans": [[TEXT.index(word), TEXT.index(word) + len(word)]], "attributes": []}
        for word in ("Tea", "<b>flu</b>", "Rest")
    ],
    "relations": [
        {"subject": 0, "object": 1, "label": "cures", "score": 0.5, "assertion": "negated"},
        {"subject": 2, "object": 1, "label": "helps", "score": 0.25, "assertion": None},
    ],
    "ward": 7,
}


def test_a_document_shows_its_triples_with_their_assertions():
    html = Row(DOCUMENT)._repr_html_()
    cells = re.findall("<td[^>]*>(.*?)</td>", html)
    assert cells[:5] == ["Tea", "cures", "&lt;b&gt;flu&lt;/b&gt;", "negated", "0.500"]
    assert cells[8] == "not checked" and "<b>flu" not in html


def test_rows_stay_plain_data_and_show_the_first_few():
    rows = Rows([record(guid=str(number)) | {"text": "mine"} for number in range(12)])
    assert json.loads(json.dumps(rows)) == rows and isinstance(rows[0], Row) and isinstance(rows[2:], Rows)
    assert rows[2:][0] is rows[2]
    html = rows._repr_html_()
    assert html.count('<mark class="subject">Ann</mark>') == 10 and "10 of 12 rows" in html
    assert "0.750" in Row(guid="0", label="a", probs={"a": 0.75, "b": 0.25})._repr_html_()


def test_a_dataframe_has_a_line_for_each_triple_or_record():
    triples = Rows([DOCUMENT]).to_dataframe()
    assert triples[["subject", "label", "score", "ward"]].to_numpy().tolist() == [
        ["Tea", "cures", 0.5, 7],
        ["Rest", "helps", 0.25, 7],
    ]
    assert triples["assertion"][0] == "negated"
    assert to_dataframe(DOCUMENT | {"relations": []})["assertion"].empty
    (line,) = to_dataframe([record() | {"score": 0.5}]).to_dict("records")
    assert (line["subject"], line["object_type"], line["score"]) == ("Ann", "ORG", 0.5)


def test_drawing_needs_no_torch():
    code = f"from klue_re.pages.notebook import Row; Row({DOCUMENT})._repr_html_()"
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules['torch'] = None; {code}"], check=True)
