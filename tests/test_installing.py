import os
import shutil
import subprocess
import sys
from pathlib import Path

from tiny import UNSEEN

ROOT = Path(__file__).parent.parent


def test_a_wheel_trains_and_predicts_outside_the_checkout(backbone, tmp_path):
    skipped = shutil.ignore_patterns(".*", "outputs", "build", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    shutil.rmtree(source)

    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)

    assert call(sys.executable, "-c", "import klue_re.training.flags as r; print(r.BUNDLED)").startswith(str(site))
    call(site / "bin/klue-re", "train", "quickstart", "--model_name_or_path", backbone(), "--max_steps", "1")
    assert len(call(site / "bin/klue-re", "predict", "outputs/quickstart", UNSEEN).splitlines()) == 6


def test_help_and_file_commands_never_import_torch():
    script = """
import contextlib, sys
from klue_re.cli import COMMANDS, main
for argv in ["--help"], *([name, "--help"] for name in COMMANDS), ["convert", sys.argv[1]]:
    with contextlib.suppress(SystemExit):
        main(argv)
assert "torch" not in sys.modules and "transformers" not in sys.modules
"""
    assert "unseen-6" in subprocess.check_output([sys.executable, "-c", script, UNSEEN], text=True)
