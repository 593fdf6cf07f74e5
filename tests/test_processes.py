"""Real launches, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import TRAIN, VALIDATION, read_jsonl, write_jsonl

from data_scripts import read_records

ROOT = Path(__file__).parent.parent
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch"]


def launch_two(*argv):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}".split()
    return subprocess.run([*LAUNCH, *flags, *map(str, argv)], stdout=subprocess.PIPE, check=True, timeout=300).stdout


def test_one_batch_accumulation_and_two_processes_give_the_same_gradient(run, backbone, tmp_path):
    start = shutil.copytree(backbone(), tmp_path / "no_dropout")
    config = json.loads((start / "config.json").read_text())
    (start / "config.json").write_text(json.dumps(config | {"hidden_dropout_prob": 0.0}))
    # 16 + 16 + 3 rows, so the last step is uneven. Unclipped SGD makes the weights a record of the gradients.
    data = write_jsonl(tmp_path / "t.jsonl", list(read_records(TRAIN))[::8])
    validation = write_jsonl(tmp_path / "v.jsonl", read_jsonl(data)[:5])

    def flags(name, batch, accumulation):
        return (
            f"--train_file {data} --validation_file {validation} --model_name_or_path {start} --head_dropout 0 "
            "--optim sgd --learning_rate 0.5 --max_grad_norm 0 --warmup_steps 0 --num_train_epochs 1 --bf16 false "
            f"--use_cpu --output_dir {tmp_path / name} --per_device_train_batch_size {batch} "
            f"--gradient_accumulation_steps {accumulation}"
        ).split()

    scores = json.loads(run("train", *flags("one", 16, 1)).out)
    run("train", *flags("accumulated", 4, 4))
    assert json.loads(launch_two(ROOT / "train.py", *flags("two", 4, 2))) == pytest.approx(scores)
    one, *others = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "accumulated", "two"))
    name = "embeddings.word_embeddings.weight"
    assert (one[f"encoder.{name}"] - load_file(start / "model.safetensors")[name]).abs().max() > 1e-2
    for other in others:
        torch.testing.assert_close(other, one, atol=2e-5, rtol=1e-4)


def test_two_processes_predict_as_one_does(run, trained, tmp_path):
    flags = ["predict", trained, VALIDATION, "--use_cpu", "--precision", "fp32", "--output_file"]
    run(*flags, tmp_path / "one.jsonl")
    launch_two("-m", "klue_re", *flags, tmp_path / "two.jsonl")
    for one, two in zip(read_jsonl(tmp_path / "one.jsonl"), read_jsonl(tmp_path / "two.jsonl"), strict=True):
        assert (two["guid"], two["probs"]) == (one["guid"], pytest.approx(one["probs"], abs=1e-5))


@pytest.mark.parametrize(("flags", "limit"), [([], "None"), (["--num_cpu_threads_per_process", "1"], "1")])
def test_a_lone_launch_is_limited_to_one_thread_only_on_request(tmp_path, flags, limit):
    script = tmp_path / "threads.py"
    script.write_text("import os, klue_re.process as p; p.use_every_core(); print(os.environ.get('OMP_NUM_THREADS'))")
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [*LAUNCH, "--num_processes", "1", *flags, script]
    assert subprocess.check_output(command, env=environment, text=True).strip() == limit


@pytest.mark.parametrize(
    ("command", "given", "kept"), [("train", None, "64"), ("train", "9", "9"), ("score", None, None)]
)
def test_only_training_limits_the_cache_of_kernels(run, monkeypatch, command, given, kept):
    name = "ONEDNN_PRIMITIVE_CACHE_CAPACITY"
    monkeypatch.setattr(os, "environ", {name: given} if given else {})
    with pytest.raises(SystemExit):
        run(command, "--help")
    assert os.environ.get(name) == kept
