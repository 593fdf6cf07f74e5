"""What the training arguments make of the hardware."""

import json
from dataclasses import replace

import pytest
import torch
from torch import nn

from klue_re.training import arguments
from klue_re.training.arguments import RelationTrainingArguments
from klue_re.training.vocabulary import ActiveEmbedding
from modeling_klue_re.encoder_precision import fastest_dtype


def on_hardware_with(monkeypatch, dtype, **flags):
    monkeypatch.setattr(arguments, "fastest_dtype", lambda _: dtype)
    return RelationTrainingArguments(use_cpu=True, **flags)


@pytest.mark.parametrize(
    ("fastest", "flags", "expected"),
    [
        (torch.bfloat16, {}, ("auto", "no")),
        (torch.bfloat16, {"bf16": False}, ("fp32", "no")),
        (torch.bfloat16, {"fp16": True}, ("auto", "fp16")),
        (torch.float32, {"bf16": True}, ("bf16", "bf16")),
        (torch.float16, {}, ("auto", "fp16")),
        (torch.float16, {"fp16": False}, ("auto", "no")),
        (torch.float16, {"bf16": False}, ("fp32", "no")),
    ],
)
def test_precision_follows_the_hardware_and_survives_replace(monkeypatch, fastest, flags, expected):
    args = on_hardware_with(monkeypatch, fastest, **flags)
    for one in args, replace(args, seed=1):
        assert (one.precision, one.mixed_precision) == expected
    assert replace(args).to_dict() == args.to_dict()
    assert replace(args, bf16=True, fp16=None).precision == "bf16"


@pytest.mark.parametrize(("capability", "expected"), [((6, 1), torch.float32), ((7, 5), torch.float16)])
def test_gpus_without_bf16(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert fastest_dtype.__wrapped__("cuda") == expected


@pytest.mark.parametrize(("model_type", "expected"), [("bert", "bf16"), ("deberta", "no")])
def test_a_stock_model_gets_autocast_if_it_can_take_it(monkeypatch, model_type, expected):
    args = on_hardware_with(monkeypatch, torch.bfloat16)
    args.autocast_for(model_type)
    assert args.mixed_precision == expected


def test_one_process_uses_one_of_several_gpus(monkeypatch):
    monkeypatch.setattr(arguments, "has_accelerator", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    args = RelationTrainingArguments(per_device_train_batch_size=8)
    assert (args.n_gpu, args.train_batch_size) == (1, 8)


@pytest.mark.parametrize(
    ("flags", "environment"),
    [
        ("--fsdp full_shard", {}),
        ("--deepspeed zero.json", {}),
        ("", {"ACCELERATE_USE_FSDP": "true"}),
        ("", {"ACCELERATE_DEEPSPEED_ZERO_STAGE": "3"}),
        ("", {"ACCELERATE_DEEPSPEED_CONFIG_FILE": "zero.json"}),
    ],
)
def test_sharding_is_refused_at_the_start(refusal, train_flags, tmp_path, monkeypatch, flags, environment):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zero.json").write_text(json.dumps({"zero_optimization": {"stage": 3}}))
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert "FSDP and ZeRO-3" in refusal(*train_flags, *flags.split())
    assert not (tmp_path / "model").exists()


def test_the_active_rows_live_on_the_device_of_the_table():
    active = ActiveEmbedding(nn.Embedding(20, 4, device="meta"), torch.tensor([3, 5]))
    assert {tensor.device.type for tensor in (*active.buffers(), active.weight)} == {"meta"}
