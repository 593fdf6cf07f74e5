import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

# Before any Hugging Face import: tests use no network, and leave the user's caches alone.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(HF_HOME=_HOME.name, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
if "PYTEST_XDIST_WORKER" in os.environ:  # threads that compete for a core are several times slower
    os.environ["OMP_NUM_THREADS"] = "1"
for _name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_MODULES_CACHE", "HF_DATASETS_CACHE"):
    os.environ.pop(_name, None)

import documents  # noqa: E402
import pytest  # noqa: E402
import tiny  # noqa: E402
import torch  # noqa: E402
from hypothesis import settings  # noqa: E402
from playwright.sync_api import sync_playwright  # noqa: E402
from transformers import AutoModelForTokenClassification, AutoTokenizer  # noqa: E402

from data_scripts import read_records  # noqa: E402
from klue_re.cli import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def base_tokenizer():
    return cache(tiny.build_tokenizer)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory, base_tokenizer):
    @cache
    def folder(name="klue_roberta"):
        return tiny.save_backbone(name, base_tokenizer(tiny.BACKBONES[name][1]), tmp_path_factory.mktemp(name))

    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, backbone):
    """A model that has learned the sample."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    flags = f"--dataset_name sample --model_name_or_path {backbone()} --output_dir {folder} --keep_checkpoints"
    main(["train", *flags.split(), "--learning_rate", "5e-3", "--num_train_epochs", "8"])
    return folder


@pytest.fixture(scope="session")
def extractor(tmp_path_factory, backbone):
    """A model of the given architecture that has learned the invented corpus."""

    @cache
    def folder(architecture):
        place = tmp_path_factory.mktemp(architecture)
        train, validation = (
            documents.write_corpus(place / "train", 80),
            documents.write_corpus(place / "validation", 15, 1),
        )
        flags = f"--train_file {train} --validation_file {validation} --model_name_or_path {backbone('bert')}"
        flags += (
            f" --architecture {architecture} --output_dir {place / 'model'} --learning_rate 5e-3 --num_train_epochs 15"
        )
        flags += " --mask_share 0 --learning_rate 2e-3 --head_learning_rate 2e-3 --num_train_epochs 25" * (
            architecture == "joint"
        )
        with patch("modeling_klue_re.maja_model.load_parser", documents.given_parser):
            main(["train", *flags.split(), "--per_device_train_batch_size=8"])
        return place / "model"

    return folder


@pytest.fixture
def run(capsys):
    """Runs a command, and returns its stdout and stderr."""

    def run(*argv):
        capsys.readouterr()
        main([str(part) for part in argv])
        return capsys.readouterr()

    return run


@pytest.fixture
def refusal(run):
    """Runs a command that must fail, and returns its message."""

    def refusal(*argv):
        with pytest.raises(SystemExit) as stop:
            run(*argv)
        assert str(stop.value.code).startswith("error: ")
        return stop.value.code

    return refusal


@pytest.fixture
def train_flags(backbone, tmp_path):
    """A short run on the sample. Later flags override these."""
    data = ["--train_file", tiny.TRAIN, "--model_name_or_path", backbone(), "--output_dir", tmp_path / "model"]
    return ["train", *data, "--num_train_epochs", "1", "--learning_rate", "5e-3"]


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("KLUE_RE_BROWSER") or shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on the PATH, and KLUE_RE_BROWSER names no other")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test if the page asks any other machine for anything, or runs the users' text."""
    page, outside = browser.new_page(), []
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: (outside.append(route.request.url), route.abort())
    )
    yield page
    assert not outside and page.title() != "run" and not page.locator("img[src=x]").count()
    page.close()


_WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["modeling_klue_re", "klue_re", "data_scripts", "datasets", "accelerate"]))
from transformers import AutoModel, AutoTokenizer, pipeline
folder, again, rows = sys.argv[1], sys.argv[2], json.load(sys.stdin)
AutoModel.from_pretrained(folder, trust_remote_code=True).save_pretrained(again)
AutoTokenizer.from_pretrained(folder, trust_remote_code=True).save_pretrained(again)
classify = pipeline(model=again, trust_remote_code=True)
print(json.dumps([classify(rows), classify(rows, batch_size=4)]))
"""


@pytest.fixture
def check_without_the_package(run, tmp_path):
    """Saves a model again with `transformers` alone, and compares the stock pipeline on it with `predict`."""

    def check(model):
        command = [sys.executable, "-c", _WITHOUT_THE_PACKAGE, model, tmp_path / "again"]
        rows = json.dumps(list(read_records(tiny.VALIDATION)))
        done = subprocess.run(command, input=rows, cwd=tmp_path, text=True, capture_output=True)
        assert done.returncode == 0 and "not supported" not in done.stderr, done.stderr
        expected = [json.loads(line) for line in run("predict", model, tiny.VALIDATION).out.splitlines()]
        assert len({row["label"] for row in expected}) > 3
        for results in json.loads(done.stdout):
            assert [row["label"] for row in results] == [row["label"] for row in expected]
            assert [row["score"] for row in results] == pytest.approx([row["score"] for row in expected], abs=0.01)

    return check


@pytest.fixture(scope="session")
def corpora():
    if "KLUE_RE_DATA" not in os.environ:
        pytest.skip("KLUE_RE_DATA does not point to the real corpora")
    return Path(os.environ["KLUE_RE_DATA"])


@pytest.fixture(scope="session", params=["format-1", "format-2"])
def released(request, tmp_path_factory):
    """A folder of tiny models and their predictions, as a release wrote them."""
    place = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released") / "models.tar.xz", place, filter="data")
    return place / request.param


@pytest.fixture(scope="session")
def ner_model(backbone, tmp_path_factory):
    """It has learned one sentence by heart."""
    tags_by_word = {"Ann": "B-PS", "Lee": "I-PS", "Acme": "B-ORG", "Oslo": "B-CITY"}
    labels, folder = ["O", *tags_by_word.values()], tmp_path_factory.mktemp("ner")
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(backbone("bert"))
    model = AutoModelForTokenClassification.from_pretrained(backbone("bert"), id2label=dict(enumerate(labels)))
    tokens = ["[CLS]", *tokenizer.tokenize(tiny.NER_TEXT), "[SEP]"]
    ids, tags = (
        tokenizer.convert_tokens_to_ids(tokens),
        [labels.index(tags_by_word.get(token, "O")) for token in tokens],
    )
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(40):
        optimizer.zero_grad()
        model(torch.tensor([ids]), labels=torch.tensor([tags])).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
