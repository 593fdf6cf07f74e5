import json
import shutil

import pytest
import torch
from tiny import BACKBONES, TRAIN, VALIDATION, record
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

import klue_re
from data_scripts import InputError, read_records
from klue_re.loading import load_model
from modeling_klue_re import ARCHITECTURES, base_model
from modeling_klue_re.encoder_kernels import dropout

HEADS = [name for name, model in ARCHITECTURES.items() if model.reads == "records"]
ROWS = [*list(read_records(VALIDATION))[:9], record(), record("Ann " + "works " * 300 + "at Acme")]


def build(folder, **choices):
    model, tokenizer = klue_re.new_model(TRAIN, model_name_or_path=folder, **choices)
    model.precision = "fp32"
    return model.eval(), tokenizer, tokenizer(ROWS, padding=True, return_tensors="pt")


def logits_and_gradients(model, batch):
    output = model(**batch, labels=torch.arange(len(ROWS)) % 7)
    return output.logits, torch.autograd.grad(output.loss, list(model.parameters()))


@pytest.mark.parametrize("architecture", HEADS)
def test_packed_path_matches_the_plain_backbone(backbone, monkeypatch, architecture):
    model, _, batch = build(backbone(), architecture=architecture)
    with torch.no_grad():
        for weight in model.encoder.encoder.parameters():  # so that attention and biases matter
            weight.add_(torch.randn_like(weight) / 5)
    with monkeypatch.context() as patch:
        patch.setattr(model.encoder, "forward", lambda **_: pytest.fail("took the plain path"))
        packed = logits_and_gradients(model, batch)
        with torch.no_grad():
            prepacked = model(**batch).logits
    monkeypatch.setattr(base_model, "covers", lambda *_: False)
    plain = logits_and_gradients(model, batch)
    torch.testing.assert_close(packed, plain, atol=1e-5, rtol=1e-3)
    torch.testing.assert_close(prepacked, plain[0], atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("shift", [-30, 30])
def test_attention_scores_beyond_the_range_of_exp(backbone, monkeypatch, shift):
    model, _, batch = build(backbone())
    attention = model.encoder.encoder.layer[0].attention.self
    attention.query.bias.data.fill_(1)
    attention.key.bias.data.fill_(shift)
    packed = logits_and_gradients(model, batch)
    monkeypatch.setattr(base_model, "covers", lambda *_: False)
    torch.testing.assert_close(packed, logits_and_gradients(model, batch), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("name", BACKBONES)
def test_the_backbone_arrives_whole(backbone, name):
    model, _, batch = build(backbone(name))
    ids, mask = batch["input_ids"], batch["attention_mask"]
    expected = AutoModel.from_pretrained(backbone(name))(input_ids=ids, attention_mask=mask)[0]
    torch.testing.assert_close(model.encode(ids, mask, mask.bool())[mask.bool()], expected[mask.bool()])


@pytest.mark.parametrize("name", BACKBONES)
@pytest.mark.parametrize("architecture", HEADS)
def test_saving_twice_changes_nothing(backbone, tmp_path, name, architecture):
    model, tokenizer, batch = build(backbone(name), architecture=architecture, marker_style="typed_marker")
    expected = model(**batch).logits
    for auto_class in AutoModel, AutoModelForSequenceClassification:
        folder = tmp_path / auto_class.__name__
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        model, tokenizer = auto_class.from_pretrained(folder, precision="fp32"), AutoTokenizer.from_pretrained(folder)
        assert type(model) is ARCHITECTURES[architecture]
        torch.testing.assert_close(model(**tokenizer(ROWS, padding=True, return_tensors="pt")).logits, expected)


@pytest.mark.parametrize("name", ["klue_roberta", "deberta"])
def test_a_row_does_not_depend_on_its_batch(backbone, name):
    model, tokenizer, batch = build(backbone(name))
    alone = torch.cat([model(**tokenizer(row, return_tensors="pt")).logits for row in ROWS])
    torch.testing.assert_close(model(**batch).logits, alone)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
@torch.no_grad()
def test_lower_precision_is_used_and_stays_close(trained, precision):
    model, tokenizer = load_model(str(trained))
    batch = tokenizer(ROWS, padding=True, return_tensors="pt")
    model.precision = "fp32"
    exact = model(**batch).logits.softmax(-1)
    model.precision = precision
    assert 0 < (model(**batch).logits.softmax(-1) - exact).abs().max() < 0.05


def test_dropout_keeps_its_rate_and_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(1000, 400), 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.003)


def test_stock_pipeline_agrees_with_predict_without_the_package(trained, check_without_the_package):
    check_without_the_package(trained)


def test_importing_the_package_makes_remote_code_needless(trained):
    classify = pipeline("text-classification", model=str(trained))
    assert classify([record()]) == classify("<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>.")


def edited_copy(folder, tmp_path, edit):
    copied = shutil.copytree(folder, tmp_path / "edited", ignore=shutil.ignore_patterns("checkpoint-*"))
    config = json.loads((copied / "config.json").read_text())
    edit(config)
    (copied / "config.json").write_text(json.dumps(config))
    return copied


def test_a_config_cannot_switch_on_code_for_its_backbone(trained, tmp_path):
    code = {"auto_map": {"AutoModel": "extra.Model", "AutoConfig": "extra.Config"}, "trust_remote_code": True}
    folder = edited_copy(trained, tmp_path, lambda config: config["encoder_config"].update(code))
    (folder / "extra.py").write_text("raise SystemExit('ran')")
    model, _ = load_model(str(folder))
    assert type(model.encoder).__name__ == "RobertaModel"
    assert "extra.Model" not in model.config.to_json_string()


def test_a_newer_format_asks_for_an_upgrade(trained, tmp_path):
    folder = edited_copy(trained, tmp_path, lambda config: config.update(format_version=config["format_version"] + 1))
    with pytest.raises(InputError, match="upgrade klue-re"):
        load_model(str(folder))
