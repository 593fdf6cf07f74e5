"""The recipe in examples/, on a Ray of its own that stays on loopback."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import documents
import pandas as pd
import pytest

import klue_re

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs ray, which has no build for Python 3.15")

LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps it to loopback
    "RAY_worker_niceness": "0",  # or else the other tests starve its workers
}
# The first worker to meet document 300 is killed, with that batch's results in its hands.
DRIVER = """
import os, pathlib, signal, ray, ray_data

class Killed(ray_data.Extract):
    def __call__(self, batch):
        found = super().__call__(batch)
        if "d300" in batch["id"].to_pylist() and not (mark := pathlib.Path.home() / "killed").exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return found

ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=100 * 2**20, _temp_dir=os.environ["HOME"])
assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
ray_data.Extract = Killed
ray_data.main()
"""


@pytest.fixture
def home():
    with TemporaryDirectory() as folder:  # tmp_path is too long for Ray's sockets
        # Without this file, Ray asks the clouds' metadata addresses where it runs, even with statistics off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        yield Path(folder)


def test_the_recipe_survives_a_killed_worker_and_gives_the_result_of_one_process(extractor, home, tmp_path):
    lines = documents.write_corpus(tmp_path / "text", 600, 2).with_suffix(".txt").read_text("utf-8").splitlines()
    texts = [*lines[:400], *[""] * 300, *lines[400:]]  # in some batch, nothing is found
    corpus = pd.DataFrame({"id": [f"d{at}" for at in range(len(texts))], "text": texts, "year": range(len(texts))})
    (tmp_path / "corpus").mkdir()
    for part, rows in corpus.groupby(corpus.index // 300):
        rows.to_parquet(tmp_path / f"corpus/{part}.parquet", index=False)

    root = Path(__file__).parent.parent
    environment = os.environ | LOCAL | {"HOME": str(home), "PYTHONPATH": f"{root / 'examples'}{os.pathsep}{root}"}
    arguments = [extractor("joint"), "corpus", "found", "--workers", "2", "--rows_per_file", "1"]
    subprocess.run([sys.executable, "-c", DRIVER, *arguments], cwd=tmp_path, env=environment, check=True, timeout=900)

    assert (home / "killed").exists() and len(list(tmp_path.glob("found/*"))) > 2
    found, expected = klue_re.read(pd.read_parquet(tmp_path / "found")), klue_re.load(arguments[0]).predict(corpus)
    assert [(one["id"], one["year"]) for one in found] == [(one["id"], one["year"]) for one in expected]
    assert list(map(documents.without_scores, found)) == list(map(documents.without_scores, expected))
    scores = [[relation["score"] for one in rows for relation in one["relations"]] for rows in (found, expected)]
    assert len(scores[0]) > 500 and scores[0] == pytest.approx(scores[1], abs=0.02)
