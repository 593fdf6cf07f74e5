import io
import logging
import os
import shutil
from types import SimpleNamespace

import pytest
import sentencepiece
import torch
from huggingface_hub.utils import are_progress_bars_disabled
from tiny import BACKBONES, TRAIN, record
from transformers import AutoModel
from transformers.utils import logging as transformers_logging

from data_scripts import InputError, read_records
from klue_re import onnx_model
from klue_re.loading import load_model, load_pretrained
from modeling_klue_re import RelationTokenizer


def copy_without(folder, tmp_path, pattern):
    return shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(pattern, "checkpoint-*"))


@pytest.mark.parametrize("name", BACKBONES)
def test_a_backbone_without_a_tokenizer_is_refused(backbone, tmp_path, name):
    with pytest.raises(InputError, match="its tokenizer is missing"):
        load_pretrained(str(copy_without(backbone(name), tmp_path, "tokenizer*")))


def test_so_is_a_trained_model(trained, tmp_path):
    with pytest.raises(InputError, match="its tokenizer is missing"):
        load_model(str(copy_without(trained, tmp_path, "tokenizer*.json")))


@pytest.mark.parametrize(("name", "file"), [("xlm_roberta", "sentencepiece.bpe.model"), ("deberta", "spm.model")])
def test_a_sentencepiece_file_is_a_tokenizer(backbone, tmp_path, name, file):
    folder, model = copy_without(backbone(name), tmp_path, "tokenizer*"), io.BytesIO()
    texts = [row["sentence"] for row in read_records(TRAIN)] + ["Ann works at Acme."] * 20
    options = {"vocab_size": 800, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=model, **options)
    (folder / file).write_bytes(model.getvalue())
    tokenizer = RelationTokenizer.from_backbone(load_pretrained(str(folder))[1], max_length=64, marker_style="none")
    assert tokenizer.decode(tokenizer(record())["input_ids"], skip_special_tokens=True).startswith("Ann works at Acme")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_bin_weights_load_unless_they_hold_code(backbone, tmp_path):
    folder = copy_without(backbone(), tmp_path, "*.safetensors")
    weights = AutoModel.from_pretrained(backbone()).state_dict()
    torch.save(weights, folder / "pytorch_model.bin")
    torch.testing.assert_close(load_pretrained(str(folder))[0].state_dict(), weights)
    torch.save(weights | {"extra": MakesAFolder(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="holds code"):
        load_pretrained(str(folder))
    assert not (tmp_path / "ran").exists()


def process_settings():
    hook = transformers_logging.set_tqdm_hook(None)
    transformers_logging.set_tqdm_hook(hook)
    bars = hook, transformers_logging.is_progress_bar_enabled(), are_progress_bars_disabled()
    return bars, transformers_logging.get_verbosity(), logging.root.manager.disable, logging.root.handlers[:]


def test_loading_and_exporting_change_no_setting_of_the_process(trained, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    from klue_re.exporting import export

    transformers_logging.enable_progress_bar()
    monkeypatch.setattr(logging.root, "handlers", [])
    before = process_settings()
    export(str(trained), tmp_path, TRAIN, int8=True)
    with pytest.raises(InputError):
        load_model(str(tmp_path))
    assert process_settings() == before and "ORT_DISABLE_TELEMETRY" not in os.environ


@pytest.mark.parametrize(("version", "advice"), [((3, 14), ": pip install"), ((3, 15), "no build for Python 3.15")])
def test_the_export_says_what_it_lacks(refusal, tmp_path, monkeypatch, version, advice):
    monkeypatch.setattr(onnx_model, "find_spec", lambda name: name != "onnxruntime")
    monkeypatch.setattr(onnx_model, "sys", SimpleNamespace(version_info=version))
    message = refusal("export", "model", "--output_dir", tmp_path)
    assert "needs onnxruntime" in message and advice in message
