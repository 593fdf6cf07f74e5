"""What the single models share: pooling over spans of tokens."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .base_model import EncoderModel
from .pair_classifier import Output, PairClassifier
from .pair_config import RelationConfig
from .pair_recurrent import Recurrent
from .pair_tokenizer import RelationTokenizer
from .pooling import mean_over, within

type TypePair = tuple[str, str]


class RelationModel(EncoderModel, PairClassifier):
    """An encoder, and a head that reads the mean state of a few token spans."""

    config_class: type[RelationConfig] = RelationConfig
    config: RelationConfig
    tokenizer_class = RelationTokenizer
    reads = "records"
    flags = frozenset(
        {"num_folds", "members", "ner_model", "ner_types", "teacher", "teacher_weight", "teacher_temperature"}
        | {"recurrent_layer", "marker_style", "type_words", "pair_prefix", "question", "head_dropout"}
        | {"loss", "focal_gamma", "class_weights", "label_smoothing_factor", "optimizer", "head_learning_rate"}
    )
    needs_types = False  # even with markers that show none
    needs_prefix = False  # to be told which pair is meant

    @classmethod
    def shape(
        cls, seen: Mapping[TypePair, Collection[str]], labels: Sequence[str], negative_label: str | None
    ) -> dict[str, Any]:
        """The config's values that the training data decides. It has `seen` these labels for each pair of types."""
        return {"type_pairs": sorted(map(list, seen)) or None}

    def add_new_layers(self) -> None:
        config, width = self.config, self.config.encoder_config.hidden_size
        self.recurrent = Recurrent(config.recurrent_layer, width) if config.recurrent_layer else None
        self.head = self.build_head(width, len(config.labels), config.head_dropout)
        for module in self.head.modules():  # loading leaves garbage in a buffer that was not saved
            for name, buffer in list(module.named_buffers(recurse=False)):
                module.register_buffer(name, buffer, persistent=True)

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        """A module from pooled states `[batch, spans, hidden]` to logits."""
        raise NotImplementedError

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        """The starts and ends `[batch, spans]` to pool, from the subject's and object's positions `[batch, 2]`."""
        raise NotImplementedError

    def restrict(self, logits: Tensor, entity_type_ids: Tensor | None) -> Tensor:
        """The final logits, from the head's."""
        return logits

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entity_positions: Tensor,
        entity_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        return_dict: bool | None = None,
    ) -> Output:
        starts, ends = self.spans(*entity_positions.unbind(-1))
        inside = within(starts, ends, input_ids.shape[1])
        wanted = attention_mask.bool() if self.recurrent else inside.any(1)
        states = self.encode(input_ids, attention_mask, wanted)
        with torch.autocast(input_ids.device.type, enabled=False):
            if self.recurrent:
                states = self.recurrent(states, attention_mask)
            logits = self.restrict(self.head(mean_over(states, inside)), entity_type_ids)
        return self.output(logits, labels, return_dict)
