import json
import math

import pytest
from tiny import BACKBONES, TRAIN, UNSEEN
from transformers import AutoConfig


def test_pretraining_learns_and_yields_a_backbone(run, refusal, backbone, train_flags, tmp_path):
    (tmp_path / "more.txt").write_text("".join(f"회사는 {n}년에 설립되었다.\r\n\r\n" for n in range(400)), "cp949")
    files = ["--train_file", UNSEEN, "--text_file", tmp_path / "more.txt", "--output_dir", tmp_path / "adapted"]
    flags = ["pretrain", *files, "--model_name_or_path", backbone(), "--learning_rate", 0.01]
    output = run(*flags)
    assert json.loads(output.out)["loss"] < math.log(AutoConfig.from_pretrained(backbone()).vocab_size) - 2
    assert run(*flags).out == output.out
    assert "finished model" in refusal(*flags, "--seed", 1)
    assert "micro_f1" in run(*train_flags, "--model_name_or_path", tmp_path / "adapted").out


@pytest.mark.parametrize("name", BACKBONES)
def test_every_backbone_pretrains(run, backbone, tmp_path, name):
    flags = ["--train_file", TRAIN, "--model_name_or_path", backbone(name), "--output_dir", tmp_path, "--max_steps", 1]
    guessing = math.log(AutoConfig.from_pretrained(backbone(name)).vocab_size)
    assert json.loads(run("pretrain", *flags).out)["loss"] == pytest.approx(guessing, abs=0.5)
