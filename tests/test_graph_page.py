"""The graph's page, in a browser."""

import random

import pytest
from browsing import SCREENS, illegible, use_screen
from graphs import CLINIC, HOSTILE, document, hostile_document, stated
from playwright.sync_api import expect

from klue_re import to_graph, write_graph

# Where a reader would click an element of the drawing, which is a canvas.
_PLACE = """([group, label]) => {
    const one = drawing.elements(group).filter((element) => element.data("label") === label)[0];
    return one.isNode() ? one.renderedPosition() : one.renderedMidpoint();
}"""
# Repeats the canvas's labels as text, so that they are judged as the rest is, and returns those that are cut off.
_COPY_LABELS = """() => drawing.elements().filter((one) => {
    const style = `color: ${one.style("color")}; font-size: ${parseFloat(one.style("font-size")) * drawing.zoom()}px`;
    document.body.append(element("p", { style }, one.data("label")));
    const { x1, x2, y1, y2 } = one.renderedBoundingBox();
    return x1 < 0 || y1 < 0 || x2 > drawing.width() || y2 > drawing.height();
}).map((one) => one.data("label"))"""
# The labels that wrap, or that have a point of their middle line in a name or near that of another label.
_CROWDED = """() => {
    const pointsOf = (edge) => [-0.5, -0.25, 0, 0.25, 0.5].map((part) => {
        const { labelWidth, labelAngle } = edge._private.rscratch, { x, y } = edge.midpoint();
        return { x: x + part * labelWidth * Math.cos(labelAngle), y: y + part * labelWidth * Math.sin(labelAngle) };
    });
    const holds = ({ x1, x2, y1, y2 }, { x, y }) => x1 < x && x < x2 && y1 < y && y < y2;
    const isCovered = (edge, point) => drawing.nodes().some((node) => holds(node.boundingBox(), point)) ||
        drawing.edges().not(edge).map(pointsOf).flat().some(({ x, y }) => !(Math.hypot(x - point.x, y - point.y) > 24));
    const wraps = (edge) => edge._private.rscratch.labelWrapCachedLines.length > edge.data("label").split("\\n").length;
    return drawing.edges().filter((edge) => wraps(edge) || pointsOf(edge).some((point) => isCovered(edge, point)))
        .map((edge) => edge.data("label"));
}"""


@pytest.fixture
def visit(page, tmp_path):
    """Fails the test if the page raises an error, or asks for anything besides itself."""
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def visit(graph):
        write_graph(graph, tmp_path / "g.html")
        page.goto((tmp_path / "g.html").as_uri())
        return page

    yield visit
    assert (requests, errors) == ([(tmp_path / "g.html").as_uri()], [])


def click(page, group, label):
    page.locator("#drawing").click(position=page.evaluate(_PLACE, [group, label]))


def drawn(page):
    return sorted(page.evaluate("drawing.edges().map((edge) => edge.data('label').replace('\\n', ' '))"))


def test_a_click_on_an_edge_shows_its_evidence(visit):
    page = visit(to_graph(CLINIC))
    click(page, "edge", "causes")
    expect(page.locator("blockquote")).to_contain_text(["ASA brings on Ulcers.", "Aspirin causes ulcers."])
    expect(page.locator("mark")).to_have_text(["ASA", "Ulcers", "Aspirin", "ulcers"])
    expect(page.locator("blockquote").last).to_contain_text("document a · subject 7–14 · object 22–28 · score 0.600")
    click(page, "node", "asthma")
    expect(page.locator("#shown")).to_have_text("1 edge around asthma")
    assert page.evaluate("drawing.edges()[0].style('line-style')") == "dashed"


def test_evidence_that_leaves_out_text_marks_the_right_words(visit):
    far = document("Hi. [Ann|PER] came 😀. It rained. So. She runs [Acme|ORG].", (1, "led_by", 0))
    far["relations"][0]["evidence"] = [[far["text"].index("So."), len(far["text"])]]
    page = visit(to_graph([far]))
    page.locator("#edges button").click()
    expect(page.locator("blockquote")).to_contain_text("Ann came 😀. … So. She runs Acme.")
    expect(page.locator("mark")).to_have_text(["Ann", "Acme"])


def test_filters_and_search(visit):
    page = visit(to_graph(CLINIC))
    page.get_by_label("Least score").fill("0.75")
    assert drawn(page) == ["causes", "causes (negated)", "interacts"]
    page.get_by_label("Entity type").select_option("Illness")
    assert drawn(page) == ["causes", "causes (negated)"]
    page.get_by_label("Assertion").select_option("affirmed")
    assert drawn(page) == ["causes"]
    page.get_by_label("Relation").select_option("interacts")
    assert drawn(page) == []
    page.get_by_label("Entity type").select_option("")
    page.get_by_label("Search").fill("asa")
    page.keyboard.press("Enter")
    expect(page.locator("#shown")).to_have_text("1 edge around Aspirin")


def test_evidence_goes_when_its_edge_does(visit):
    page = visit(to_graph(CLINIC))
    click(page, "node", "ulcers")
    page.locator("#edges button").click()
    page.get_by_label("Entity type").select_option("Drug")
    expect(page.locator("blockquote")).to_have_count(2)
    page.get_by_label("Entity type").select_option("Illness")
    expect(page.locator("#evidence")).to_be_empty()


def test_the_overview_leaves_room_for_its_labels(visit, page):
    names = "Paul Ferris", "Delta Foods", "Nadia Ferris", "Glassport Marine", "Theo Lambert", "Orion Labs", "Al", "Oslo"
    ends = (1, 0), (1, 2), (3, 2), (4, 3), (3, 4), (4, 5), (5, 4), (6, 5), (4, 7)
    relations = [(a, "per:employee_of", b, stated(0.9, "uncertain")) for a, b in ends]
    page.set_viewport_size({"width": 1280, "height": 800})
    visit(to_graph([document(" ".join(f"[{name}|X]" for name in names), *relations)]))
    expect(page.locator("#shown")).to_have_text("9 edges")
    page.screenshot()  # labels are measured when they are painted
    assert page.evaluate(_CROWDED) == []


def test_users_text_stays_text(visit):
    page = visit(to_graph([hostile_document(), hostile_document("<!--<script>"), hostile_document("__proto__")]))
    page.get_by_label("Search").fill("</script>")
    page.locator("#matches button").click()
    page.get_by_label("Relation").select_option(HOSTILE)
    assert drawn(page) == [f"{HOSTILE[:31]}…".replace("/", "/\u200b")]
    page.locator("#edges button").click()
    expect(page.locator("mark")).to_have_text([HOSTILE, "한도윤"])
    assert page.title() == "Knowledge graph" and not page.locator("img").count()


@pytest.mark.parametrize("screen", SCREENS[1:], ids=str)
def test_all_can_be_read(visit, page, screen):
    use_screen(page, *screen)
    visit(to_graph([*CLINIC, hostile_document("long" * 50)]))
    page.get_by_label("Search").fill("Aspirin")
    page.locator("#edges button").last.click()
    assert page.evaluate(_COPY_LABELS) == []
    page.locator("#matches button").click()
    assert page.evaluate(_COPY_LABELS) == []
    assert illegible(page) == []


def test_fifty_thousand_edges_are_shown_a_neighbourhood_at_a_time(visit):
    graph, draw = to_graph(CLINIC), random.Random(0)
    graph.add_nodes_from((f"n{at}", graph.nodes["gout"] | {"names": []}) for at in range(5000))
    edge = graph["Aspirin"]["ulcers"]["causes"] | {"evidence": []}
    graph.add_edges_from(("Aspirin", f"n{at}", edge) for at in range(5000))
    graph.add_edges_from((f"n{draw.randrange(5000)}", f"n{draw.randrange(5000)}", edge) for _ in range(44_995))
    page = visit(graph)
    expect(page.locator("#size")).to_have_text("5,006 nodes and 50,000 edges")
    expect(page.locator("#shown")).to_contain_text(f"1–{len(drawn(page))} of 5,005 edges around Aspirin")
    assert 8 <= len(drawn(page)) < 100
    page.get_by_text("Next").click()
    expect(page.locator("#shown")).to_contain_text(f"{len(drawn(page)) + 1}–")
    page.get_by_label("Search").fill("n42")
    page.keyboard.press("Enter")
    expect(page.locator("#shown")).to_contain_text(f"{graph.degree('n42')} edges around n42")
