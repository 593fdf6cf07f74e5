"""The manual's examples run as they are written, with tiny stand-ins cached under the names of the Hub's models."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from klue_re.entailment import ENGLISH
from klue_re.training.settings import BACKBONE, SMALL_BACKBONE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = [ROOT / "docs/tutorial-pairs.md", ROOT / "docs/tutorial-documents.md"]
HAS_EXAMPLES = [page for page in PAGES if re.search("(?m)^```(sh|python)$", page.read_text("utf-8"))]


@pytest.fixture(scope="module")
def follow(backbone, tmp_path_factory):
    """Runs a program in a folder that looks like a clone, and returns what it prints."""
    tools = tmp_path_factory.mktemp("tools")
    for name in BACKBONE, SMALL_BACKBONE, ENGLISH, "dslim/bert-base-NER":
        repository, commit = tools / f"models--{name.replace('/', '--')}", "0" * 40
        snapshot = shutil.copytree(backbone("bert"), repository / "snapshots" / commit)
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text(commit)
        if name == ENGLISH:
            judge = AutoModelForSequenceClassification.from_pretrained(snapshot, id2label={0: "entailment", 1: "other"})
            judge.classifier.bias.data[0] = 5
            judge.save_pretrained(snapshot)
    tags = dict(enumerate(["O", "B-PER", "B-ORG", "B-LOC"]))
    AutoModelForTokenClassification.from_pretrained(snapshot, id2label=tags).save_pretrained(snapshot)
    (tools / "klue-re").write_text('#!/bin/sh\nexec python -m klue_re "$@"\n')
    (tools / "klue-re").chmod(0o755)
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"HF_HUB_CACHE": str(tools), "PATH": path, "PYTHONPATH": str(ROOT)}

    def follow(folder, *arguments):
        for name in "train.py", "data_scripts":
            if not (folder / name).exists():
                (folder / name).symlink_to(ROOT / name)
        return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True)

    return follow


@pytest.fixture(scope="module")
def after_tutorials(follow, tmp_path_factory):
    """The folder that they and the quick start leave. The workers of one test run share it."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "tutorials"
    with FileLock(folder / ".lock"):
        if not (folder / "done").exists():
            follow(folder, ROOT / "tests/manual.py", *TUTORIALS)
            shutil.copytree(folder / "my-model", folder / "outputs/quickstart")
            shutil.copytree(folder / "my-extractor", folder / "outputs/quickstart_joint")
            (folder / "done").touch()
    return folder


def test_the_tutorials_end_in_results(after_tutorials):
    assert len((after_tutorials / "new.jsonl").read_text().splitlines()) == 3
    assert "assertion" in (after_tutorials / "triples.csv").read_text()


@pytest.mark.parametrize("page", [one for one in HAS_EXAMPLES if one not in TUTORIALS], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(follow, request, tmp_path, page):
    if page.stem == "publishing":
        pytest.importorskip("onnxruntime")
    if page.stem == "README" or "go on from the tutorials" in page.read_text("utf-8"):
        shutil.copytree(request.getfixturevalue("after_tutorials"), tmp_path, symlinks=True, dirs_exist_ok=True)
    follow(tmp_path, ROOT / "tests/manual.py", page)
    if page.stem == "extending":
        only_transformers = "import sys; sys.modules.update(dict.fromkeys(['modeling_klue_re', 'klue_re'])); "
        printed = follow(tmp_path, "-c", f"{only_transformers} import use_own_head")
        assert re.fullmatch(r"\[\{'label': '[a-z:_]+', 'score': [\d.]+\}\]\n", printed)
        assert json.loads((tmp_path / "own-head/config.json").read_text())["model_type"] == "object_only"


def test_the_examples_of_the_quick_start_run(follow, after_tutorials):
    assert len(follow(after_tutorials, ROOT / "examples/classify.py", "outputs/quickstart").splitlines()) == 8
    assert follow(after_tutorials, ROOT / "examples/extract.py", "outputs/quickstart_joint").startswith("Nadia")


def test_the_reference_is_that_of_the_code():
    for name, page in runpy.run_path(ROOT / "docs/reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8").split() == page.split(), "run python docs/reference.py"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
