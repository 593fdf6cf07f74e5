"""`--frozen_layers`"""

import pytest
from tiny import TRAIN
from transformers import AutoModel

import klue_re


@pytest.mark.parametrize(("count", "trained"), [(0, {"0", "1"}), (1, {"1"}), (2, set())])
@pytest.mark.parametrize("flags", [{}, {"gradient_checkpointing": True}])
def test_only_the_layers_above_change(backbone, tmp_path, count, trained, flags):
    flags = flags | {"model_name_or_path": backbone("bert"), "max_steps": 3, "output_dir": tmp_path}
    after = klue_re.train(TRAIN, frozen_layers=count, **flags).model.encoder.state_dict()
    before = AutoModel.from_pretrained(backbone("bert")).state_dict()
    assert {name.split(".")[2] for name in after if not after[name].equal(before[name])} == trained


def test_a_model_that_is_trained_further_is_not_frozen(backbone, tmp_path):
    klue_re.train(TRAIN, model_name_or_path=backbone("bert"), frozen_layers=1, max_steps=1, output_dir=tmp_path)
    assert all(one.requires_grad for one in klue_re.new_model(TRAIN, model_name_or_path=tmp_path)[0].parameters())


def test_more_layers_than_there_are_is_refused(backbone):
    with pytest.raises(klue_re.InputError, match="has only 2 layers"):
        klue_re.new_model(TRAIN, model_name_or_path=backbone("bert"), frozen_layers=3)


def test_what_the_layers_share_is_frozen_too(backbone):
    model, _ = klue_re.new_model(TRAIN, model_name_or_path=backbone("deberta"), frozen_layers=1)
    assert {name[:15] for name, one in model.encoder.named_parameters() if one.requires_grad} == {"encoder.layer.1"}
