import base64
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import ModelCard, constants
from test_released import assert_predict_as_released, with_their_own_code
from tiny import TRAIN, VALIDATION

from data_scripts import read_records
from klue_re.card import model_card
from klue_re.loading import load_model
from klue_re.model_folder import read_summary

TOKEN = "hf_standInToken"


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status, answer = self.rfile.read(int(self.headers["Content-Length"])), 200, {}
        address = f"http://127.0.0.1:{self.server.server_port}/me/model"
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, answer = 401, {"error": "Invalid username or password."}
        elif self.path == "/api/repos/create":
            status = 409 if hasattr(self.server, "created") else 200
            self.server.created, answer = getattr(self.server, "created", json.loads(body)), {"url": address}
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            answer = {"files": [{"path": one["path"], "uploadMode": "regular", "shouldIgnore": False} for one in files]}
        elif "/commit/" in self.path:
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.server.files = {one["path"]: base64.b64decode(one["content"]) for one in files}
            answer = {"commitUrl": f"{address}/commit/{'0' * 40}", "commitOid": "0" * 40}
        self.answer(status, answer)

    def do_GET(self):
        self.answer(200, {"id": "me/model", "private": is_private(self.server.created)})

    def answer(self, status, answer):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def is_private(created):
    return created.get("private", created.get("visibility") == "private")


@pytest.fixture
def uploaded(run, hub, tmp_path, monkeypatch):
    """Pushes a model, and gives a folder of just what the Hub received."""
    monkeypatch.setenv("HF_TOKEN", TOKEN)

    def uploaded(model):
        assert run("push", model, "me/model").out.strip().endswith("/me/model")
        (folder := tmp_path / "uploaded" / model.name).mkdir(parents=True)
        for name, content in hub.files.items():
            (folder / name).write_bytes(content)
        return folder

    return uploaded


def test_what_is_published_runs_and_leaks_nothing(uploaded, hub, trained):
    assert list(trained.glob("checkpoint-*/optimizer.pt"))
    folder = uploaded(trained)
    assert is_private(hub.created)
    data = {name for name in hub.files if not name.endswith(".py")}
    assert data == {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    sentences = [row["sentence"] for path in (TRAIN, VALIDATION) for row in read_records(path)]
    for name, content in hub.files.items():
        assert not any(secret.encode() in content for secret in (TOKEN, str(trained.parent.parent), *sentences)), name

    card = ModelCard(hub.files["README.md"].decode())
    assert f"| Micro-F1 | {read_summary(trained)['scores']['micro_f1']:.1f} |" in card.text
    assert "| learning_rate | `0.005` |" in card.text and card.text.strip().startswith("# model\n")
    on_the_hub = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert on_the_hub == pytest.approx(read_summary(trained)["scores"], abs=0.05)
    ((answer,),) = with_their_own_code([(folder, "text-classification", card.data["widget"][0]["text"])])
    assert answer["label"] == "per:employee_of"


def test_public_on_request(run, hub, trained, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    run("push", trained, "me/model", "--public")
    assert not is_private(hub.created)


def test_a_refused_login_gives_advice(refusal, hub, trained, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrongToken")
    message = refusal("push", trained, "me/model")
    assert "hf auth login" in message and "hf_wrongToken" not in message


def test_the_stock_push_flag_takes_the_same_road_and_hides_its_token(run, hub, train_flags, tmp_path):
    output = run(
        *train_flags, "--push_to_hub", "--hub_model_id", "me/model", "--hub_token", TOKEN, "--keep_checkpoints"
    )
    assert is_private(hub.created) and "training_args.bin" not in hub.files
    assert TOKEN not in output.out + output.err
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_names_in_a_card_stay_text(trained):
    model, tokenizer = load_model(str(trained))
    tokenizer.entity_types = ["a: 'b' #c"]
    model.config.id2label = {0: "x`\n---\n<b>"}
    card = model_card("me/model", model, tokenizer, {})
    assert card.data["widget"][0]["text"].startswith("<subj:a: 'b' #c>")
    assert "`` x` --- <b> ``" in card.text


def test_an_existing_public_repository_needs_the_flag(run, refusal, hub, trained, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.created = {"private": False}
    assert "exists and is public" in refusal("push", trained, "me/model") and not hasattr(hub, "files")
    hub.created = {"private": True}
    run("push", trained, "me/model")
    assert "model.safetensors" in hub.files


def test_a_published_extractor_is_whole(uploaded, extractor):
    folder = uploaded(extractor("joint"))
    assert not (folder / "training_run.json").exists()
    assert "relation_f1" in {result.metric_type for result in ModelCard.load(folder / "README.md").data.eval_results}
    (found,) = with_their_own_code([(folder, "relation-extraction", "La tos afecta el pulmón.")])
    assert [entity["text"] for entity in found["entities"]] == ["tos", "afecta", "pulmón"]


def test_a_released_model_is_published_with_its_own_code(uploaded, released):
    assert_predict_as_released(released, lambda name: uploaded(released / name))


def test_only_the_code_that_the_model_names_goes_up(uploaded, refusal, trained, tmp_path):
    model = shutil.copytree(trained, tmp_path / "model")
    for name in "notes.py", "joint_notes.py":
        (model / name).write_text("mine")
    assert not list(uploaded(model).glob("*notes.py"))
    (model / "pair_markers.py").unlink()
    assert "pair_markers.py is missing" in refusal("push", model, "me/model")
