"""Output that a killed process left."""

import subprocess
import sys

import pytest

from data_scripts import InputError, Output, read, write

TEXTS = [{"id": name, "text": "Ann"} for name in ("a", "b", "sub/c")]
FOUND = {"entities": [{"type": "P", "spans": [[0, 3]]}]}
# Dies as it is about to put the last text in its place, with drafts open.
KILLED = f"""
import os, pathlib, sys
from data_scripts import Output
replace = pathlib.Path.replace
pathlib.Path.replace = lambda draft, path: os._exit(9) if path.name in ("c.txt", "out.jsonl") else replace(draft, path)
output = Output(sys.argv[1])
output.resume({TEXTS}, "model")
output.write(text | {FOUND} for text in {TEXTS})
"""


def kill(path):
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == 9
    assert list(path.parent.rglob("*.part"))
    return path


def test_a_killed_run_is_known_as_such_and_goes_on(tmp_path):
    folder = kill(tmp_path / "out")
    with pytest.raises(InputError, match="did not finish"):
        read(folder)
    with pytest.raises(InputError, match="unfinished run of another model"):
        Output(folder).resume(TEXTS, "another")
    with pytest.raises(InputError, match="unfinished run"):
        write([text | FOUND for text in TEXTS], folder)
    output = Output(folder)
    assert output.resume(iter(TEXTS), "model") == {"a", "b"}
    output.write([TEXTS[2] | FOUND])
    assert [len(one["entities"]) for one in read(folder)] == [1, 1, 1]
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} == {".ann", ".txt"}


def test_an_edit_made_since_is_not_replaced(tmp_path):
    folder = kill(tmp_path / "out")
    (folder / "a.ann").write_text("T1\tCorrected 0 3\tAnn\n")
    with pytest.raises(InputError, match="holds annotations already"):
        Output(folder).resume(TEXTS, "model")


def test_a_file_appears_whole_and_the_next_run_removes_its_draft(tmp_path):
    path = kill(tmp_path / "out.jsonl")
    assert not path.exists()
    write(TEXTS, path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["a", "../up", ".hidden", "sub//c", "/root", "sub/"])
def test_no_document_is_written_unless_all_can_be(tmp_path, name):
    with pytest.raises(InputError, match=r"repeated|cannot name a file"):
        write([*TEXTS, {"id": name, "text": "Bo"}], tmp_path / "out")
    assert not list(tmp_path.iterdir())
