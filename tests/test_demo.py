import csv
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from browsing import MARKUP, SCREENS, illegible, use_screen
from playwright.sync_api import expect

from klue_re.loading import load_model
from klue_re.pages.pair_form import pair_of, share_read
from modeling_klue_re.ensemble_tokenizer import EnsembleTokenizer
from modeling_klue_re.schema import Entity


@pytest.mark.parametrize(
    ("subject", "object_", "starts"), [("Ann", "Acme", (0, 18)), ("Acme", "Ann", (18, 0)), ("Acme", "Acme", (18, 9))]
)
def test_the_advice_on_a_word_that_occurs_twice_works(subject, object_, starts):
    sentence = "Ann left Acme for Acme."
    for _ in range([subject, object_].count("Acme")):
        with pytest.raises(ValueError, match="occurs more than once") as refusal:
            pair_of(sentence, subject, "A", object_, "B")
        advised = re.search("<.*>", str(refusal.value))[0]
        before, _, after = sentence.rpartition(" Acme")
        sentence = f"{before} {advised}{after}"
    pair = pair_of(sentence, subject, "A", object_, "B")
    assert pair.sentence == "Ann left Acme for Acme."
    assert pair[1:] == (
        Entity.at(starts[0], starts[0] + len(subject), "A"),
        Entity.at(starts[1], starts[1] + len(object_), "B"),
    )


def test_a_mark_may_lie_inside_the_other_entity_and_bring_its_type():
    pair = pair_of("Acme <obj:LOC>Oslo</obj> left Oslo.", " Acme Oslo ", "", "stale", "ORG")
    assert pair[1:] == (Entity.at(0, 9, None), Entity.at(5, 9, "LOC"))


@pytest.mark.parametrize(
    ("sentence", "subject", "object_", "cause"),
    [
        ("Ann left.", "Ann", "Ann", "same mention"),
        ("<subj>Ann</subj> left.", "", "Ann", "same mention"),
        ("<subj><obj>Ann</obj></subj> left.", "", "", "same mention"),
        ("Ann left.", "Ann", "", "name the object"),
        ("Ann left.", "Bo", "Ann", "the subject 'Bo' is not in the sentence"),
        ("<subj>Ann left Acme.", "Ann", "Acme", "no <subj>…</subj>"),
        (" ", "Ann", "Acme", "empty"),
    ],
)
def test_the_pair_form_refuses(sentence, subject, object_, cause):
    with pytest.raises(ValueError, match=cause):
        pair_of(sentence, subject, "PER", object_, "ORG")


def test_a_text_counts_as_cut_from_its_first_token_too_many(trained):
    single = load_model(str(trained))[1]

    def pair(words):
        return pair_of("Ann Acme" + " at" * words, "Ann", "PER", "Acme", "ORG")

    room = single.model_max_length - len(single("<subj:PER>Ann</subj> <obj:ORG>Acme</obj>")["input_ids"])
    for tokenizer in single, EnsembleTokenizer.from_members([single, single]):
        shares = [share_read(pair(room + extra), tokenizer) for extra in (0, 1, single.model_max_length)]
        assert shares[0] == 1 and shares[1] < 1 and shares[2] == 0.5


@contextmanager
def demo(model, page):
    expect.set_options(timeout=30_000)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-u", "-m", "klue_re", "demo", model, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            assert any(f"http://127.0.0.1:{port}" in line for line in app.stdout)
            listening = [one.laddr for one in psutil.Process(app.pid).net_connections() if one.status == "LISTEN"]
            assert listening == [("127.0.0.1", port)]
            page.goto(f"http://127.0.0.1:{port}")
            yield
        finally:
            app.kill()


def check_every_screen(page):
    page.add_style_tag(content="* { transition: none !important }")
    for width, scheme in SCREENS:
        use_screen(page, width, scheme)
        page.wait_for_function("dark => document.body.classList.contains('dark') == dark", arg=scheme == "dark")
        assert not illegible(page), (width, scheme)


def test_the_demo_scores_a_pair(trained, page):
    def classify(sentence):
        page.get_by_label("Sentence").fill(sentence)
        page.get_by_role("button", name="Classify").click()

    with demo(trained, page):
        page.get_by_role("button", name="한도윤은 솔빛전자에서 일한다.").click()
        expect(page.locator("mark")).to_have_text(["한도윤", "솔빛전자"])
        expect(page.locator(".scores tbody tr")).to_have_count(5)
        expect(page.get_by_role("alert")).to_have_count(0)
        classify("한도윤은 솔빛전자와 솔빛전자")
        expect(page.locator(".problem")).to_contain_text("<obj>솔빛전자</obj>")
        classify(f"한도윤은 솔빛전자와 <obj>솔빛전자</obj> {MARKUP}" + " at" * 150)
        expect(page.locator(".notice")).to_contain_text("too long")
        expect(page.locator(".record p")).to_contain_text(f"한도윤은 솔빛전자와 솔빛전자 {MARKUP}")
        check_every_screen(page)


def test_the_demo_extracts_triples_to_copy_and_download(extractor, page):
    def extract(text):
        page.get_by_role("textbox").fill(text)
        page.get_by_role("button", name="Extract").click()

    with demo(extractor("joint"), page):
        extract("")
        expect(page.locator(".problem")).to_have_text("the text is empty")
        page.get_by_role("button", name="La gripe").click()
        expect(page.locator(".sentence")).to_contain_text("pulmones")
        extract(f"La gripe afecta el hígado.\n{MARKUP} ${{document.title='run'}} {{{{x}}}}")
        expect(page.locator(".sentence").first.locator(".arc")).to_have_text(["subject", "target"])
        assert "${document.title='run'} {{x}}" in "".join(page.locator(".piece").all_text_contents())
        extract("El hígado no causa gripe.")
        expect(page.locator(".arc").last).to_contain_text("(negated)")
        shown = [row.locator("td").all_text_contents() for row in page.locator(".triples tbody tr").all()]
        assert shown[-1][3] == "negated"

        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        saved, copied = download.value.path().read_text("utf-8-sig"), page.evaluate("navigator.clipboard.readText()")
        for table, delimiter in (saved, ","), (copied, "\t"):
            rows = csv.DictReader(table.splitlines(), delimiter=delimiter)
            names = "subject", "label", "object", "assertion"
            assert [[*map(row.get, names), f"{float(row['score']):.3f}"] for row in rows] == shown
        check_every_screen(page)
