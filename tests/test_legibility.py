import shutil
import subprocess
from itertools import combinations, permutations

import numpy as np
import pytest
from browsing import SCREENS, fonts_of, illegible, use_screen
from playwright.sync_api import expect
from tiny import record

from data_scripts.schema import make_entity
from klue_re.pages.inspection import inspect
from klue_re.pages.notebook import Row, Rows
from klue_re.pages.report import report

LABELS = ["no_relation", "org:number_of_employees/members", "인물:소속_기관", *(f"per:label_{n}" for n in range(12))]
SENTENCE = "한도윤은 지난해 봄부터 가람시의 오래된 항구 옆에 새로 문을 연 솔빛전자에서 일한다."


def document(text, spans, ends, label="소속", **marks):
    entities = [make_entity(text, "기관", [span]) | marks for span in spans]
    relations = [{"subject": subject, "object": object_, "label": label, **marks} for subject, object_ in ends]
    return {"id": "문서", "text": text, "entities": entities, "relations": relations}


@pytest.fixture(scope="module")
def pages(tmp_path_factory, backbone):
    folder, draw = tmp_path_factory.mktemp("pages"), np.random.default_rng(0)
    rows = [record(f"{SENTENCE} {n}", "한도윤", "솔빛전자", LABELS[n % 15], f"행{n}") for n in range(30)]
    chances = [dict(zip(LABELS, draw.dirichlet(np.ones(15)).tolist(), strict=True)) for _ in rows]
    found = [row | {"label": max(own, key=own.get), "probs": own} for row, own in zip(rows, chances, strict=True)]
    found[:3] = (row | {"probs": {label: float(label == row["label"]) for label in LABELS}} for row in rows[:3])
    spans = [(0, 3), (SENTENCE.index("솔빛"), SENTENCE.index("에서"))]
    gold, predicted = document(SENTENCE, spans, [(0, 1)]), document(SENTENCE, spans, [(0, 1), (1, 0)], score=0.9)
    report(rows, found, found, output_file=folder / "records.html")
    report([gold], [predicted], output_file=folder / "documents.html")
    inspect(rows + rows, rows, backbones=[str(backbone())], max_length=32, output_file=folder / "inspect.html")
    host = "<!doctype html><meta charset=utf-8><style>:root { color-scheme: light dark }</style>"
    (folder / "notebook.html").write_text(host + Rows([predicted, *found])._repr_html_(), "utf-8")
    return folder


@pytest.mark.parametrize("name", ["records", "documents", "inspect", "notebook"])
def test_all_can_be_read_on_every_screen(pages, page, name):
    page.goto((pages / f"{name}.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    for screen in SCREENS:
        use_screen(page, *screen)
        assert not illegible(page), screen


def test_illegible_text_is_noticed(page):
    use_screen(page, 390, "dark")
    page.set_content(
        "<h1>a</h1><p style='color: #999'>b</p><svg width=100 viewBox='0 0 400 99'><text y=20>c</text></svg>"
        "<div style='overflow: auto'><p style='margin-left: 400px'>d</p></div>"
    )
    assert illegible(page) == ["theme: a", "faint: b", "small: c", "cut off: d"]


@pytest.mark.parametrize(
    ("name", "selectors"),
    [
        ("records", [".mistake mark", ".curves figure:last-child figcaption"]),
        ("documents", [".piece", ".arc span", ".type", ".confusion thead span", ".confusion tbody div", "figcaption"]),
        ("inspect", ["tbody tr:nth-child(3) td"]),
        ("notebook", [".triples td", ".piece"]),
    ],
)
def test_korean_is_drawn_with_a_font_that_has_it(pages, page, name, selectors):
    listing = shutil.which("fc-list") and subprocess.check_output(
        ["fc-list", "-f", "%{family},", ":lang=ko"], text=True
    )
    if not listing:
        pytest.skip("no Korean font is installed")
    page.goto((pages / f"{name}.html").as_uri())
    for selector in selectors:
        assert fonts_of(page, selector) & set(listing.split(",")), selector


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("A b C", [(0, 1), (2, 3), (4, 5)]),
        ("skin cancer cells", [(0, 11), (5, 11), (0, 17)]),
        ("Washington", [(0, 10), (0, 10)]),
        ("שרה פגשה את דוד", [(0, 3), (12, 15)]),
    ],
)
def test_each_arc_has_legs_of_its_own_and_points_at_its_object(page, text, spans):
    ends = [*permutations(range(len(spans)), 2), (0, 1), (0, 0)]
    drawn = document(text, spans, ends)
    for number, one in enumerate(drawn["relations"]):
        one["label"] = str(number)
    for number, one in enumerate(drawn["entities"]):
        one["type"] = f"T{number}"
    page.set_content(Row(drawn)._repr_html_())
    expect(page.locator(".arc")).to_have_count(len(ends))
    legs = []
    for number, pair in enumerate(ends):
        arc = page.locator(".arc").filter(has=page.get_by_text(str(number), exact=True))
        box = arc.bounding_box()
        head = box["x"] + arc.evaluate("arc => parseFloat(getComputedStyle(arc, '::after').left)")
        own = sorted((box["x"], box["x"] + box["width"]), key=lambda leg: -abs(leg - head))
        for leg, entity in zip(own, pair, strict=True):
            below = page.get_by_text(f"T{entity}", exact=True).bounding_box()
            assert below["x"] < leg < below["x"] + below["width"]
        legs += own
    assert min(abs(one - other) for one, other in combinations(legs, 2)) > 9  # the width of an arrowhead


def test_a_drawing_makes_room_for_labels_that_are_longer_than_its_words(page):
    use_screen(page, 390, "light")
    page.set_content(Row(document("A b C", [(0, 1), (4, 5)], [(0, 1), (1, 0)], LABELS[1]))._repr_html_())
    spilled = page.locator(".piece, .arc span, .type").evaluate_all(
        "all => all.map(x => x.scrollWidth - x.clientWidth)"
    )
    assert spilled == [0] * 7
