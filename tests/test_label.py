"""A language model as the annotator, against a stand-in on loopback."""

import json
import logging
import signal
import subprocess
import sys
import threading
import time
import unicodedata
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tiny

import klue_re
from data_scripts import InputError
from data_scripts.ontology import read_ontology
from klue_re.labelling import endpoint
from klue_re.labelling.grounding import Grounding
from klue_re.labelling.prompt import Named

SCHEMA = {"relations": {"works_for": {"subject": "PER", "object": "ORG", "phrase": "{subject} works for {object}"}}}
TEXTS = [f"Ann works at Acme in room {number}." for number in range(6)]
KEY = "sk-invented/for-this-test"


def claim(subject="Ann", object_="Acme", label="works_for", **others):
    return {"subject": subject, "label": label, "object": object_, "assertion": "affirmed", **others}


def reply(content=None, finish_reason="stop", *, names="Ann=PER Acme=ORG", claims=None):
    entities = [dict(zip(("text", "type"), name.split("="), strict=True)) for name in names.split()]
    content = json.dumps({"entities": entities, "relations": claims or [claim()]}) if content is None else content
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = json.loads(body["messages"][1]["content"])["text"]
        self.server.seen.append({"text": text, "body": body, "headers": str(self.headers), "time": time.monotonic()})
        status, answer, headers = self.server.answer(text)
        content = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def start():
    servers = []

    def start():
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.seen, server.answer, server.url = [], lambda _: reply(), f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("klue_re"), "handlers", [])
    (tmp_path / "schema.yaml").write_text(json.dumps(SCHEMA))
    tiny.write_jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in TEXTS])
    server = start()
    server.label = lambda rows, **more: klue_re.label(SCHEMA, rows, **{"endpoint": server.url, "model": "m"} | more)
    server.command = ["label", "schema.yaml", "texts.jsonl", "--endpoint", server.url, "--model", "m"]
    return server


def triples(document):
    starts = [entity["spans"][0][0] for entity in document["entities"]]
    return [(starts[one["subject"]], starts[one["object"]], one["assertion"]) for one in document["relations"]]


def test_texts_become_marked_documents_by_structured_output(server, run):
    run(*server.command, "--output_file", "out.json", "--format", "label-studio", "--parameters", "temperature=0")
    documents = klue_re.read("out.json")
    assert [(one["text"], one["model_labelled"]) for one in documents] == [(text, "m") for text in TEXTS]
    assert triples(documents[0]) == [(0, 13, "affirmed")]
    body = server.seen[0]["body"]
    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    assert fields["relations"]["items"]["properties"]["label"]["enum"] == ["works_for"]
    assert fields["entities"]["maxItems"] == 16
    assert body["temperature"] == 0 and "{subject} works for {object}" in body["messages"][0]["content"]


def test_only_what_the_text_and_the_schema_bear_out_is_kept(server, run, tmp_path):
    text = "Acme, Ann says, is an Annual joke. Ann does not work at Acme."
    tiny.write_jsonl(tmp_path / "texts.jsonl", [{"text": text}])
    denial = claim(evidence="Ann does not work at Acme", assertion="negated")
    claims = [denial, denial, claim("Bob"), claim("Acme", "Ann"), claim(label="owns")]
    server.answer = lambda _: reply(names="Ann=PER Acme=ORG Bob=PER =PER joke=FUN", claims=claims)
    printed = run(*server.command)
    document = json.loads(printed.out)
    assert [one["text"] for one in document["entities"]] == ["Acme", "Ann", "Ann", "Acme"]
    assert triples(document) == [(35, 56, "negated")]
    assert printed.err.count("Left out of the answers") == 5 and "not in the text (2)" in printed.err


@pytest.mark.parametrize(
    ("text", "names", "found"),
    [
        ("😀 Ann\r\nLee left", ["Ann Lee"], ["Ann\r\nLee"]),
        ("US and us", ["US"], ["US"]),
        ("ACME rose", ["Acme"], ["ACME"]),
        (unicodedata.normalize("NFD", "José vino"), ["José"], [unicodedata.normalize("NFD", "José")]),
        ("한도윤은 솔빛전자에서 일한다.", ["한도윤", "솔빛전자"], ["한도윤", "솔빛전자"]),
        ("Oslo Bank is in Oslo (C++).", ["Oslo", "Oslo Bank", "C++"], ["Oslo Bank", "Oslo", "C++"]),
        ("Oslo Bank", ["Oslo", "Oslo Bank"], ["Oslo", "Oslo Bank"]),
    ],
)
def test_a_name_is_found_as_the_text_spells_it(text, names, found):
    grounding = Grounding(text, (0, len(text)), read_ontology(SCHEMA), Counter())
    entities = grounding.entities([Named(text=name, type="PER") for name in names])
    assert [text[slice(*one["spans"][0])] for one in entities] == found


def test_a_long_text_is_asked_in_pieces_and_comes_back_whole(server):
    text = "Ann works at Acme. " + "It rains here today. " * 120 + "Ann likes Acme."
    long, blank = server.label([text, " "])
    assert len(server.seen) == 2 and blank["entities"] == []
    assert triples(long) == [(0, 13, "affirmed"), (len(text) - 15, len(text) - 5, "affirmed")]


def test_given_entities_and_pairs_are_kept(server):
    turned = tiny.record(label=None, guid="1")
    turned["subject_entity"], turned["object_entity"] = turned["object_entity"], turned["subject_entity"]
    untyped = {"sentence": "Ann joined Acme.", "subject_entity": "Ann", "object_entity": "Acme"}
    records = server.label([tiny.record(), turned, untyped])
    assert [one["label"] for one in records] == ["works_for", "no_relation", "works_for"]

    entities = [{"type": "ORG", "spans": [[13, 17]]}, {"type": "person", "spans": [[0, 3]]}]
    (document,) = server.label([{"text": TEXTS[0], "entities": entities}])
    assert document["given_entities"] and (document["relations"][0]["subject"], len(document["entities"])) == (1, 2)
    with pytest.raises(InputError, match="the schema has none of them"):
        server.label([{"text": TEXTS[0], "entities": [one | {"type": "Drug"} for one in entities]}])


def test_a_text_without_a_usable_answer_is_left_out_and_asked_again_only_on_request(server, run):
    fenced = f"```json\n{reply()[1]['choices'][0]['message']['content']}\n```"
    answers = [reply(fenced), reply("I cannot."), reply(finish_reason="length"), reply("{}"), reply(""), (400, {}, {})]
    server.answer = dict(zip(TEXTS, answers, strict=True)).get
    printed = run(*server.command)
    assert len(printed.out.splitlines()) == 1 and "skipped 5 of 6" in printed.err and "limit on tokens" in printed.err
    server.answer = lambda _: reply()
    assert len(run(*server.command).out.splitlines()) == 2 and len(server.seen) == 7
    assert len(run(*server.command, "--retry_failed", "--parameters", "max_tokens=9000").out.splitlines()) == 6
    assert len(server.seen) == 11


def test_a_run_in_which_nothing_works_stops_early(server):
    server.answer = lambda _: reply("Sure! Here are the relations.")
    with pytest.raises(InputError, match="no usable answer"):
        server.label([f"Text {number}." for number in range(200)], concurrency=1)
    assert len(server.seen) < 20


def test_only_a_new_question_is_paid_for(server):
    server.label(TEXTS[:2] * 3)
    server.label(TEXTS[:3])
    assert len(server.seen) == 3
    server.label(TEXTS[:1], model="other")
    server.label(TEXTS[:1], parameters={"temperature": 1})
    assert len(server.seen) == 5


@pytest.mark.parametrize(("stop", "asked_twice"), [(signal.SIGINT, 0), (signal.SIGKILL, 1)])
def test_a_stopped_run_goes_on(server, run, tmp_path, monkeypatch, stop, asked_twice):
    def answer(text):
        if text == TEXTS[2]:
            process.send_signal(stop)
        return reply()

    server.answer, command = answer, [*server.command, "--concurrency=1", "--output_file=out.jsonl"]
    monkeypatch.setenv("PYTHONPATH", klue_re.__path__[0] + "/..")
    # A job in a shell's background starts with Ctrl-C ignored.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import klue_re.__main__"
    process = subprocess.Popen([sys.executable, "-c", program, *command])
    assert process.wait() in (130, -signal.SIGKILL) and not (tmp_path / "out.jsonl").exists()
    server.answer = lambda _: reply()
    run(*command)
    assert len(klue_re.read("out.jsonl")) == 6 and len(server.seen) == 6 + asked_twice


def test_a_rate_limit_pauses_every_request(server, monkeypatch):
    """The client's own pause, which only its one thread would make, is taken away."""
    monkeypatch.setattr("openai._base_client.time.sleep", lambda _: None)
    server.answer = lambda _: (429, {}, {"retry-after": "0.5"}) if len(server.seen) == 1 else reply()
    assert len(server.label(TEXTS[:1])) == 1
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 0.5


def test_requests_keep_to_the_pace(server):
    began = time.monotonic()
    server.label(TEXTS[:4], requests_per_minute=120)
    assert server.seen[-1]["time"] - began >= 1.5


def test_nothing_of_the_environment_goes_unless_it_is_named(server, start, monkeypatch):
    elsewhere = start()
    for name in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nAuthorization: private")
    for name in "OPENAI_BASE_URL", "http_proxy", "all_proxy":
        monkeypatch.setenv(name, elsewhere.url)
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    server.label(TEXTS[:1])
    server.label(TEXTS[1:2], api_key_env="MY_KEY")
    without, with_key = (one["headers"] for one in server.seen)
    assert "private" not in without + with_key and "Bearer" not in without and f"Bearer {KEY}\n" in with_key

    server.answer = lambda _: (307, {}, {"location": f"{elsewhere.url}/chat/completions"})
    with pytest.raises(InputError, match="status 307"):
        server.label(TEXTS)
    assert not elsewhere.seen


def test_no_key_reaches_a_message_a_log_or_a_file(server, refusal, run, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer = lambda _: (401, {"error": f"{KEY} is wrong"}, {})
    mistakes = ["--api_key_env", "MY_KEY"], ["--api_key_env", KEY], ["--api_key", KEY], [f"--api_key={KEY}"]
    said = [refusal(*server.command, *flags) for flags in (*mistakes, ["--endpoint", f"{server.url}?key={KEY}"])]
    assert "[key] is wrong" in said[0] and all("--api_key_env" in one for one in said)
    server.answer = lambda _: reply()
    said += [*run(*server.command, *mistakes[0], "--output_file=out.jsonl"), caplog.text]
    said += [path.read_text("latin-1") for path in tmp_path.rglob("*.*")]
    assert KEY not in "".join(said)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--endpoint=", "must be an address"),
        ("--concurrency=0", "above 0"),
        ("--parameters stream=true", "cannot set stream"),
        ("--answers_file=texts.jsonl", "not a database"),
        ("--output_file=texts.jsonl", "also an input"),
    ],
)
def test_a_mistake_costs_nothing(server, refusal, flags, cause):
    assert cause in refusal(*server.command, *flags.split())
    assert not server.seen and len(klue_re.read("texts.jsonl")) == 6


def test_an_endpoint_that_fails_is_named(server, refusal, monkeypatch):
    monkeypatch.setattr(endpoint, "_RETRIES", 0)
    server.answer = lambda _: (200, "a home page", {})
    assert "did not answer with a chat completion" in refusal(*server.command)
    server.answer = lambda _: (429, "no credit", {})
    assert "no credit" in refusal(*server.command)
    monkeypatch.setattr(Handler, "do_POST", lambda _: None)
    assert f"cannot reach {server.url}" in refusal(*server.command)
