import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from documents import write_corpus
from serving import JSON, Client, Traffic, nearly, serving, wait_until
from tiny import NER_TEXT as TEXT
from tiny import UNSEEN, VALIDATION, record

import klue_re
from klue_re.serving import gate
from klue_re.serving.listening import listen

RECORDS = list(klue_re.read(VALIDATION))
MARKED = "<subj:PER>Ann Lee</subj> works at <obj:ORG>Acme</obj>."
SPANISH = ["La gripe afecta el pulmón. El hígado no causa tos.", "asma se llama anemia.", "", "Nada que ver aquí."]


def document(words, entity_type="PER"):
    entities = [{"type": entity_type, "spans": [[4 * at, 4 * at + 3]]} for at in range(words)]
    return {"text": "Ann " * words, "entities": entities}


@pytest.fixture(scope="module")
def model(trained):
    return klue_re.load(trained, precision="fp32")


@pytest.fixture(scope="module")
def client(model):
    with serving(model, ["models.example"]) as client:
        yield client


@pytest.fixture
def traffic(monkeypatch):
    return Traffic(monkeypatch)


def assert_as_alone(traffic, client, model, bodies):
    for (status, answer), body in zip(traffic.together(client, bodies), bodies, strict=True):
        assert (status, answer) == (200, {"results": nearly(model.predict(**body))})


def test_requests_of_every_kind_share_batches_and_get_their_own_answers(traffic, client, model):
    bodies = [{"rows": [row]} for row in RECORDS[:26]] + [
        {"rows": [{"id": "own", "text": MARKED, "note": 1}, MARKED], "threshold": 1},
        {"rows": [{"body": "Ann works at Acme.", **record(), "ticket": 7}], "columns": {"sentence": "body"}},
        {"rows": [record() | {"sentence": ""}, record()], "skip_bad_rows": True},
        {"rows": RECORDS},
        {"rows": [document(3)]},
        {"rows": [{"text": "", "entities": []}]},
    ]
    assert_as_alone(traffic, client, model, bodies)
    assert list(map(len, traffic.batches)) == [30, 2, 1, len(RECORDS) - 2]  # a threshold has its own


def test_an_extractor_keeps_each_request_s_options(traffic, extractor):
    model = klue_re.load(extractor("joint"), precision="fp32")
    [found] = model.predict(SPANISH[:1])
    assert found["relations"]
    bodies = [{"rows": SPANISH}, {"rows": SPANISH, "threshold": 1}, {"rows": [found]}, {"rows": [SPANISH[1]]}]
    with serving(model) as client:
        assert_as_alone(traffic, client, model, [*bodies, {"rows": [found], "keep_entities": False}])
    assert len(traffic.batches) == 2


def test_a_ner_model_finds_entities_and_fills_in_types(traffic, trained, ner_model):
    model = klue_re.load(trained, precision="fp32", ner_model=str(ner_model), ner_types={"PS": "PER"})
    untyped = {"sentence": TEXT, "subject": "Ann Lee", "object": "Acme"}
    bodies = [{"rows": [TEXT]}, {"rows": [untyped | {"note": 1}]}, {"rows": [record(), untyped]}, {"rows": [TEXT] * 2}]
    with serving(model) as client:
        assert_as_alone(traffic, client, model, bodies)
        assert client.predict([untyped])[0]["subject_entity"]["type"] == "PER"


@pytest.mark.parametrize("kind", ["pairs", "joint"])
def test_an_int8_export_is_not_swayed_by_other_clients_rows(traffic, run, trained, extractor, tmp_path, kind):
    pytest.importorskip("onnxruntime")
    source, rows = (trained, RECORDS[:8]) if kind == "pairs" else (extractor(kind), SPANISH[0].split(". "))
    data = VALIDATION if kind == "pairs" else write_corpus(tmp_path / "validation", 5)
    run("export", source, "--output_dir", tmp_path / "onnx", "--int8", "--validation_file", data)
    model = klue_re.load(tmp_path / "onnx")
    with serving(model) as client:
        answers = traffic.together(client, [{"rows": [row]} for row in rows])
    assert answers == [(200, {"results": model.predict([row])}) for row in rows]


def test_a_bad_row_fails_only_its_own_request(traffic, client, model):
    faults = {
        "row 2.*the sentence is empty": [record(), record() | {"sentence": ""}],
        "id 1: the text has no <subj>": [MARKED, "Ann works at Acme."],
        "row 1.*never saw the entity type 'CAT'": [MARKED.replace("PER", "CAT")],
        "never saw the entity type 'DOG'": [document(2, "DOG")],  # only the model finds this one
        "over 200 entities": [document(201)],
        "id 0: the text has no <subj>": ["Ann works at Acme."],
        "expected an object": [5],
        "in the format docred": [{"vertexSet": [], "sents": []}],
        "half of a UTF-16 character": ["\ud83d"],
    }
    good = [{"rows": [record()]}, {"rows": [document(2)]}]
    answers = traffic.together(client, [*good, *({"rows": rows} for rows in faults.values())])
    assert answers[:2] == [(200, {"results": nearly(model.predict(**body))}) for body in good]
    for (status, answer), cause in zip(answers[2:], faults, strict=True):
        assert status == 422 and re.search(cause, answer["detail"])


def test_a_crash_in_a_shared_batch_reaches_only_the_request_that_causes_it(traffic, client, model, monkeypatch):
    probabilities = model.model.probabilities

    def fragile(records, *rest, **options):
        assert all(one["guid"] != "crash" for one in records)
        return probabilities(records, *rest, **options)

    monkeypatch.setattr(model.model, "probabilities", fragile)
    answers = traffic.together(client, [{"rows": [record(guid=guid)]} for guid in ("a", "crash", "b")])
    assert [status for status, _ in answers] == [200, 500, 200]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "JSON"),
        ("[]", "the body: "),
        ({}, "rows: Field required"),
        ({"rows": []}, "rows"),
        ({"rows": str(UNSEEN)}, "rows"),
        ({"rows": [MARKED], "threshold": 2}, "threshold"),
        ({"rows": [MARKED], "label_order": str(UNSEEN)}, "label_order"),
        ({"rows": [MARKED], "keep_entities": False}, "--ner_model"),
        ('{"rows": [' + "[" * 2000 + "]" * 2000 + "]}", "nests too deeply"),
    ],
    ids=range(9),
)
def test_a_faulty_body_is_told_the_cause(client, body, cause):
    status, answer = client.call("/predict", body)
    assert status == 422 and cause in answer["detail"]


def test_odd_values_in_a_client_s_own_columns_come_back_as_json(client):
    [answer] = client.predict([record() | {"weight": float("nan"), "\ud83d": "😀"}])
    assert answer["weight"] is None and answer["\ud83d"] == "😀"


def test_a_text_is_never_taken_for_a_path(extractor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("private.txt").write_text(SPANISH[0], "utf-8")
    with serving(klue_re.load(extractor("joint"))) as client:
        for text in "private.txt", str(tmp_path / "private.txt"), ".", "missing.csv":
            for row in text, {"text": text}:
                assert [one["text"] for one in client.predict([row])] == [text]


def test_a_long_request_does_not_hold_up_a_short_one(traffic, client):
    with traffic.holding(client, RECORDS * 4) as long:
        short = traffic.send(client, {"rows": [record(guid="short")]})
    assert len(long.result()[1]["results"]) == 4 * len(RECORDS) and short.result()[0] == 200
    assert traffic.batches[0][-1]["guid"] == "short" and len(traffic.batches) > 1


def test_the_rows_of_a_client_that_hangs_up_are_dropped(traffic, client):
    with traffic.holding(client, [MARKED]):
        with client.connect() as connection:
            connection.request("POST", "/predict", json.dumps({"rows": RECORDS}), JSON)
            wait_until(lambda: len(traffic.jobs) == 2)
        wait_until(traffic.jobs[1].cancelled)
    client.predict([MARKED])
    assert list(map(len, traffic.batches)) == [1]


def test_oversized_input_is_refused_without_the_model(traffic, model):
    with serving(model, max_bytes=2000, max_rows=3, max_pairs=6) as client:
        assert client.predict([MARKED] * 3) and client.predict([document(3)])
        with traffic.holding(client, [MARKED]):
            answers = [
                client.call("/predict", b"", JSON | {"Content-Length": "2001"}),  # before any of it is sent
                client.call("/predict", iter([b" " * 1500] * 2)),  # in chunks, with no length declared
                client.call("/predict", {"rows": [MARKED] * 4}),
            ]
        answers.append(client.call("/predict", {"rows": [document(3), document(2)]}))
    flags = [(status, answer["detail"].split()[-1]) for status, answer in answers]
    assert flags == [(413, f"--max_{unit}") for unit in ("bytes", "bytes", "rows", "pairs")] and not traffic.batches


@pytest.mark.parametrize(("limits", "room"), [({"max_requests": 3}, 2), ({"max_bytes": 2000}, 8)])
def test_overload_gets_503_and_passes(traffic, model, limits, room):
    body = {"rows": [record() | {"padding": " " * 1700}]}
    with serving(model, **limits) as client:
        with traffic.holding(client, [MARKED]):
            answers = [traffic.send(client, body) for _ in range(room + 3)]
            with client.connect() as connection:
                connection.request("POST", "/predict", json.dumps(body), JSON)
                assert connection.getresponse().headers["Retry-After"] == "1"
            assert client.call("/health")[0] == 200
        assert [answer.result()[0] for answer in answers] == [200] * room + [503] * 3
        assert len(traffic.jobs) == 1 + room
        assert client.predict(body["rows"])


def test_a_stalled_upload_loses_its_place(model, monkeypatch):
    with serving(model, max_requests=1) as client:
        with monkeypatch.context() as patch:
            patch.setattr(gate, "UPLOAD_SECONDS", 0.05)
            assert client.call("/predict", b"{", JSON | {"Content-Length": "100"})[0] == 408
        assert client.predict([MARKED])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "Models.example", "Origin": "https://models.example"}, 200),
        ({"Content-Type": "application/json; charset=utf-8"}, 200),
        ({"Host": "other.example:8000", "Origin": "http://other.example:8000"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_web_pages_cannot_call_it(client, headers, status):
    assert client.call("/predict", {"rows": [MARKED]}, JSON | headers)[0] == status
    assert client.call("/health", None, headers)[0] == (403 if status == 403 else 200)


def test_the_openapi_page_runs_its_example_with_no_other_host(client, page):
    page.goto(f"http://127.0.0.1:{client.port}/docs")
    page.get_by_text("/predict").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/predict") as sent:
        page.get_by_role("button", name="Execute").click()
    assert sent.value.json() == {"results": nearly(client.predict([MARKED]))}


def test_a_port_in_use_is_refused_before_the_model_loads(refusal):
    with listen("127.0.0.1", 0) as taken:
        assert "cannot listen" in refusal("serve", "no-such-model", "--port", taken.getsockname()[1])


def test_the_command_finishes_its_requests_before_it_stops(trained, model):
    command = [sys.executable, "-m", "klue_re", "serve", trained, "--port=0", "--precision=fp32"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": Path(__file__).parent.parent}
    with subprocess.Popen(command, text=True, **options) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r"http://127.0.0.1:(\d+)", line)))
            client, body = Client(int(port)), json.dumps({"rows": RECORDS}).encode()
            with client.connect() as connection:
                connection.request("POST", "/predict", body[:1], JSON | {"Content-Length": str(len(body))})
                assert client.call("/health")[1]["labels"] == model.labels
                os.kill(server.pid, signal.SIGTERM)
                wait_until(lambda: not is_listening(client))
                connection.send(body[1:])
                assert json.load(connection.getresponse())["results"] == nearly(model.predict(RECORDS))
            assert server.communicate(timeout=60) == ("", "") and server.returncode == 0
        finally:
            server.kill()


def is_listening(client):
    try:
        return bool(client.call("/health"))
    except ConnectionError:
        return False
