"""What ModernBERT adds to the packed encoder. `test_encoder.py` has what all families share."""

import pytest
import torch
from test_encoder import DEVICES, build, encode, error, gradient, stock
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from modeling_klue_re.encoder_packed import covers, is_bert_shaped

BIASES = dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias"), True)


def batch(*lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randint(3, 50, mask.shape, generator=torch.Generator().manual_seed(0)).where(mask, 1), mask


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("settings", [{}, BIASES | {"local_attention": 7}])
@pytest.mark.parametrize("lengths", [(9, 2), (10, 1, 10), (16, 16, 8), (531, 130, 3)])
def test_outputs_and_gradients_are_the_backbones_at_any_length(lengths, settings, device):
    """The window reaches 8 tokens to either side."""
    model, (ids, mask) = build("modernbert", **settings), batch(*lengths)
    wanted = mask & (ids % 3 > 0)
    expected = model.encoder(input_ids=ids, attention_mask=mask.long())[0][wanted]
    expected_gradient = gradient(model, expected)
    ids, mask, wanted = (one.to(device) for one in (ids, mask, wanted))
    assert covers(model.to(device).encoder, mask)
    assert error(states := model.encode(ids, mask, wanted)[wanted].cpu(), expected) < 1e-4
    assert error(gradient(model, states), expected_gradient) < 1e-4


@torch.no_grad()
def test_int8_is_near():
    model = build("modernbert", "int8")
    assert 1e-4 < error(encode(model), stock(model)) < 0.05


def test_attention_dropout_applies_only_in_training():
    model = build("modernbert", attention_dropout=0.5)
    assert error(encode(model), stock(model)) < 1e-4
    assert not encode(model.train()).equal(encode(model))


def test_no_tensor_grows_with_the_square_of_the_length():
    sizes = []

    class Measuring(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            sizes.extend(one.untyped_storage().nbytes() for one in tree_leaves(result) if torch.is_tensor(one))
            return result

    model, (ids, mask) = build("modernbert", local_attention=128), batch(8192)
    with Measuring():
        model.encode(ids, mask, mask).sum().backward()
    assert 8192 * 32 * 4 < max(sizes) < 8192**2 / 8


@pytest.mark.parametrize(
    "settings", [{"hidden_activation": "silu"}, {"rope_scaling": {"rope_type": "dynamic", "factor": 2.0}}]
)
def test_other_layers_take_the_plain_path(settings):
    assert not covers(build("modernbert", **settings).encoder, batch(3)[1])


def test_pooled_spans_do_not_go_through_its_layers():
    assert not is_bert_shaped(build("modernbert").encoder.config)
