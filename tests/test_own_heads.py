import sys

import pytest
import torch
from tiny import VALIDATION

import klue_re
from modeling_klue_re import ARCHITECTURES

HEAD = """
import torch
from torch import nn

from modeling_klue_re import RelationConfig, RelationModel, architecture


class NarrowConfig(RelationConfig):
    model_type = "narrow"

    def __init__(self, *, width=4, **kwargs):
        self.width = width
        super().__init__(**kwargs)


@architecture("narrow")
class NarrowModel(RelationModel):
    config_class = NarrowConfig
    flags = RelationModel.flags | {"width"}

    def spans(self, marker, start, end):
        return start, end

    def build_head(self, hidden_size, num_labels, dropout):
        inner = nn.Linear(2 * hidden_size, self.config.width)
        inner.register_buffer("scale", torch.full([3], 0.5), persistent=False)
        return nn.Sequential(nn.Flatten(), inner, nn.Linear(self.config.width, num_labels, bias=False))
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "narrow_head.py").write_text(HEAD)
    yield path
    sys.modules.pop(path.stem)
    ARCHITECTURES.pop("narrow")


def test_a_head_keeps_its_option_buffers_and_weights(run, refusal, train_flags, plugin, tmp_path):
    flags = [*train_flags, "--plugin", plugin, "--architecture", "narrow", "--width", 9, "--head_dropout", 0.4]
    run(*flags, "--max_steps", 2)
    start = {"model_name_or_path": tmp_path / "model", "output_dir": tmp_path / "further"}
    first, further = klue_re.load(tmp_path / "model"), klue_re.train(VALIDATION, learning_rate=0, max_steps=1, **start)
    assert further.model.head[1].scale.tolist() == [0.5] * 3
    assert (further.model.config.width, further.model.config.head_dropout) == (9, 0.4)
    torch.testing.assert_close(further.model.head.state_dict(), first.model.head.state_dict())
    plugin.write_text(HEAD.replace("0.5", "0.7"))
    assert "already holds a finished model" in refusal(*flags, "--max_steps", 2)


def test_a_head_that_needs_another_file_is_refused(refusal, train_flags, plugin):
    plugin.with_name("narrow_parts.py").touch()
    plugin.write_text(f"import narrow_parts\n{HEAD}")
    assert "imports narrow_parts" in refusal(*train_flags, "--plugin", plugin, "--architecture", "narrow")
