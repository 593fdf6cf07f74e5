"""Documents in two processes. One real launch runs all the cases."""

import json
from pathlib import Path

import documents
import pytest
from test_processes import launch_two
from tiny import write_jsonl

import klue_re
from data_scripts.named_datasets import SAMPLE
from klue_re import sharding

SAME = ("short", "long", "table", "pairs", "brat")


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """One long document, and its lines as short ones, of which some are empty."""
    folder = tmp_path_factory.mktemp("sharding")
    long = documents.write_corpus(folder / "long", 203, 2).with_suffix(".txt")
    lines = [text for line in long.read_text("utf-8").splitlines() for text in [line, ""][: 1 + ("Nada" in line)]]
    return long, write_jsonl(folder / "short.jsonl", [{"id": f"d{at}", "text": one} for at, one in enumerate(lines)])


@pytest.fixture(scope="module")
def folder(texts, extractor, trained):
    (long, short), joint = texts, extractor("joint")
    brat = [joint, short, "--output_dir"]
    commands = {
        "short": [joint, short],
        "long": [joint, long],
        "table": [joint, short, "--format", "csv"],
        "pairs": [trained, SAMPLE / "documents_validation.jsonl"],
        "brat": [*brat, "NAME"],
    }
    cases = {name: {"argv": argv} for name, argv in commands.items()}
    cases |= {f"{name}-alone": {"argv": argv, "alone": True} for name, argv in commands.items()}
    cases |= {
        "stopped": {"argv": [*brat, "again"], "fails": "input"},
        "resumed": {"argv": [*brat, "again"]},
        "refused": {"argv": [*brat, "again"]},
        "crashed": {"argv": [joint, short, "--output_file", "crashed.jsonl"], "fails": "memory"},
    }
    (file := long.with_name("cases.json")).write_text(json.dumps(cases, default=str))
    assert launch_two(Path(__file__).with_name("two_processes.py"), file) == b""
    return long.parent


def endings(folder, case, key):
    return [json.loads(path.read_text())[key] for path in sorted(folder.glob(f"{case}.?.json"))]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*")}


@pytest.mark.parametrize("case", SAME)
def test_two_processes_share_the_work_and_write_the_bytes_of_one(folder, case):
    assert endings(folder, case, "error") == [None, None]
    shares, (whole,) = endings(folder, case, "sentences"), endings(folder, f"{case}-alone", "sentences")
    assert sum(shares) == whole and min(shares) > whole / 4
    printed, by_the_second, alone = (
        (folder / f"{name}.out").read_bytes() for name in (f"{case}.0", f"{case}.1", f"{case}-alone.0")
    )
    assert (printed, by_the_second, files(folder / case)) == (alone, b"", files(folder / f"{case}-alone"))
    assert b"subject" in printed + b"".join(files(folder / case).values())


def test_a_stopped_run_goes_on(folder):
    assert 0 < sum(endings(folder, "resumed", "sentences")) < sum(endings(folder, "brat", "sentences"))
    assert files(folder / "again").keys() == files(folder / "brat").keys()
    found, expected = (map(documents.without_scores, klue_re.read(folder / name)) for name in ("again", "brat"))
    assert list(found) == list(expected)


@pytest.mark.parametrize(
    ("case", "cause"), [("stopped", "gave up"), ("refused", "holds annotations already"), ("crashed", "gave up")]
)
def test_an_error_in_one_process_ends_both_with_its_message(folder, case, cause):
    assert [cause in error for error in endings(folder, case, "error")] == [True, True]
    assert not list(folder.glob("*crashed.jsonl*"))


def test_lots_give_what_the_pipeline_finds(texts, extractor, monkeypatch):
    monkeypatch.setattr(sharding, "WINDOW", 50)
    monkeypatch.setattr(sharding, "token_budget", lambda device: 20)
    model, rows = klue_re.load(extractor("joint")), [row for path in texts for row in klue_re.read(path)]
    found, expected = (
        map(documents.without_scores, one) for one in (model.extract(rows, None), model.extraction(rows))
    )
    assert list(found) == list(expected)
