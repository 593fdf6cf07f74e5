"""The packed encoder against the backbones' own code, for every family, and on a GPU too if there is one."""

import copy
from contextlib import nullcontext
from itertools import pairwise

import pytest
import torch
from tiny import DEBERTA_V3
from transformers import AutoConfig, AutoModel

from modeling_klue_re import (
    RBertConfig,
    RBertModel,
    encoder_kernels,
    encoder_onednn,
    encoder_precision,
    encoder_projections,
)
from modeling_klue_re.encoder_family import FAMILIES
from modeling_klue_re.encoder_packed import covers

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
MASK = torch.arange(70) < torch.tensor([70, 3, 41, 40, 9])[:, None]
IDS = torch.randint(3, 50, MASK.shape, generator=torch.Generator().manual_seed(0)).where(MASK, 1)
PARTICULAR = {"modernbert": {"local_attention": 16}, "deberta-v2": DEBERTA_V3}


def build(model_type="bert", precision="fp32", **settings):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 50, "pad_token_id": 1}
    settings = PARTICULAR.get(model_type, {}) | settings
    config = AutoConfig.for_model(model_type, intermediate_size=64, **shape, **settings)
    model = RBertModel.from_encoder(RBertConfig(encoder_config=config), AutoModel.from_config(config))
    with torch.no_grad():
        for weight in model.parameters():  # so that attention, biases and norms matter
            weight.add_(torch.randn_like(weight) / 8)
    model.precision = precision
    return model.eval()


def encode(model, layers=1):
    ids, mask = IDS.to(model.device), MASK.to(model.device)
    return model.encode(ids, mask, mask, layers)[mask].cpu()


def stock(model, layers=1):
    output = model.encoder(input_ids=IDS, attention_mask=MASK.long(), output_hidden_states=True)
    return torch.cat(output.hidden_states[-layers:], -1)[MASK]


def gradient(model, states):
    loss = (states * torch.randn(states.shape, generator=torch.Generator().manual_seed(0))).sum()
    return torch.cat([one.flatten().cpu() for one in torch.autograd.grad(loss, list(model.encoder.parameters()))])


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.05)])
@pytest.mark.parametrize("model_type", FAMILIES)
def test_a_family_computes_what_its_backbone_does(monkeypatch, model_type, precision, tolerance, device):
    model = build(model_type, precision)
    expected = stock(model, layers=2)
    expected_gradient = gradient(model, expected)
    monkeypatch.setattr(model.to(device).encoder, "forward", lambda **_: pytest.fail("took the plain path"))
    assert error(states := encode(model, layers=2), expected) < tolerance
    assert error(gradient(model, states), expected_gradient) < tolerance
    with torch.no_grad():
        assert error(encode(model, layers=2), expected) < tolerance


@pytest.mark.parametrize("model_type", FAMILIES)
def test_a_family_names_every_dropout_of_its_layers(model_type):
    model = build(model_type).train()
    for dropped in [module for module in model.encoder.modules() if isinstance(module, torch.nn.Dropout)]:
        for module in model.encoder.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.5 * (module is dropped)
        assert not encode(model).equal(encode(model))


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("bert", {"hidden_act": "relu"}),
        ("bert", {"is_decoder": True}),
        ("distilbert", {"activation": "relu"}),
        ("deberta-v2", {"conv_kernel_size": 3}),
        ("deberta-v2", {"share_att_key": False}),
        ("deberta-v2", {"pos_att_type": ["c2p"]}),
    ],
)
def test_other_layers_take_the_plain_path(model_type, settings):
    model = build(model_type, **settings)
    torch.testing.assert_close(encode(model), stock(model))


@pytest.fixture
def wide_registers(monkeypatch):
    """On which fp32 weights are laid out anew too."""
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")


EDITS = {
    "in place": lambda linear: linear.weight.normal_(),
    "one number through data": lambda linear: linear.weight.data[3, 5].add_(1),
    "the bias through data": lambda linear: linear.bias.data[0].add_(1),
    "columns swapped": lambda linear: linear.weight.data.copy_(linear.weight.flip(1)),
    "through numpy": lambda linear: linear.weight.detach().numpy().fill(0),
}


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
@pytest.mark.parametrize("edit", EDITS)
@torch.no_grad()
def test_inference_follows_edited_weights(wide_registers, edit, precision):
    model = build(precision=precision)
    with encoder_projections.unchanging_weights():
        before = encode(model)
    EDITS[edit](model.encoder.encoder.layer[1].attention.self.value)
    assert not encode(model).equal(before)
    assert encode(model).equal(encode(copy.deepcopy(model)))


@torch.no_grad()
def test_unedited_weights_are_laid_out_once(wide_registers, monkeypatch):
    before = encode(model := build())
    monkeypatch.setattr(encoder_projections, "_build", lambda *_: pytest.fail("laid out again"))
    assert encode(model).equal(before)


@pytest.mark.parametrize("kind", ["forward_hook", "forward_pre_hook", "full_backward_hook"])
@pytest.mark.parametrize("name", ["encoder.layer.1", "encoder.layer.0.attention.self.key", ""])
@pytest.mark.filterwarnings("ignore:.*backward hook")
def test_hooks_on_the_backbone_fire(name, kind):
    model, calls = build(), []
    with getattr(model.encoder.get_submodule(name), f"register_{kind}")(lambda *_: calls.append(1)):
        encode(model).sum().backward()
    assert calls or (kind, name) == ("full_backward_hook", "")  # torch cannot hook an output that is no tensor
    assert covers(model.encoder, MASK)


def test_global_hooks_fire():
    model, called = build(), []
    with torch.nn.modules.module.register_module_forward_hook(lambda module, *_: called.append(module)):
        encode(model)
    assert model.encoder.encoder.layer[0].output.dense in called


def test_asking_for_hidden_states_once_does_not_end_the_packed_path():
    stock(model := build())
    assert covers(model.encoder, MASK)


@pytest.mark.parametrize("precision", ["auto", "int8"])
@torch.no_grad()
def test_the_plain_path_runs_where_torch_lacks_the_operators(monkeypatch, request, precision):
    for cached in encoder_onednn.works, encoder_precision.fastest_dtype:
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    for library in "mkldnn", "onednn":
        monkeypatch.setattr(torch.ops, library, object())
    model = build(precision=precision)
    with pytest.warns(match="no int8 kernels") if precision == "int8" else nullcontext():
        assert error(encode(model), stock(model)) < 1e-4


def test_the_first_deberta_runs_when_bf16_is_asked_for():
    model = build("deberta", "bf16", relative_attention=True, pos_att_type=["p2c", "c2p"])
    expected = stock(model)
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(encode(model), expected)


def test_fp16_is_chosen_only_where_no_gradient_could_vanish(monkeypatch):
    monkeypatch.setattr(encoder_precision, "fastest_dtype", lambda _: torch.float16)
    assert encoder_precision.compute_dtype("auto", torch.ones(1)) == torch.float32
    with torch.no_grad():
        assert encoder_precision.compute_dtype("auto", torch.ones(1)) == torch.float16
        assert 1e-5 < error(encode(model := build(precision="auto")), stock(model)) < 0.01


def test_flash_attention_is_told_where_every_row_lies(monkeypatch):
    def stand_in(qkv, bounds, longest, probability):
        assert (bounds.dtype, bounds[-1], bounds.diff().max()) == (torch.int32, len(qkv), longest)
        rows = (qkv[start:end].permute(1, 2, 0, 3) for start, end in pairwise(bounds.tolist()))
        return torch.cat([torch.nn.functional.scaled_dot_product_attention(*row).transpose(0, 1) for row in rows])

    monkeypatch.setattr(encoder_kernels, "_has_flash", lambda *_: True)
    monkeypatch.setattr(encoder_kernels, "_flash", stand_in)
    assert error(encode(model := build()), stock(model)) < 1e-4
