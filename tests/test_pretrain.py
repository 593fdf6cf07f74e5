import json
import math
from collections import Counter
from itertools import chain

import pytest
from tiny import BACKBONES, TRAIN, UNSEEN
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from data_scripts import read_records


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
    assert guessing / 2 < json.loads(run("pretrain", *flags, "--learning_rate", 0).out)["loss"] < guessing + 0.5
    # A new head knows the tokens' frequencies before any learning.
    sentences = list({row["sentence"] for row in read_records(TRAIN)})
    counts = Counter(chain(*AutoTokenizer.from_pretrained(tmp_path)(sentences, add_special_tokens=False).input_ids))
    likeliest = int(AutoModelForMaskedLM.from_pretrained(tmp_path).get_output_embeddings().bias.argmax())
    assert likeliest in dict(counts.most_common(3))


def test_a_trained_head_is_kept(run, backbone, tmp_path):
    folders = [backbone(), tmp_path / "first", tmp_path / "second"]
    for start, output, rows in zip(folders, folders[1:], [TRAIN, UNSEEN], strict=False):
        flags = ["--model_name_or_path", start, "--output_dir", output, "--max_steps", 1, "--learning_rate", 0]
        run("pretrain", "--train_file", rows, *flags)
    first, second = (AutoModelForMaskedLM.from_pretrained(one).get_output_embeddings().bias for one in folders[1:])
    assert first.any() and first.equal(second)
