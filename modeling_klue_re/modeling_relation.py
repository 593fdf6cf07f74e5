"""What the single models share: the encoder, and pooling over spans."""

from typing import Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from .configuration_relation import RelationConfig
from .modeling_classifier import Output, PairClassifier
from .packed_encoder import covers, encode_packed, thaw
from .precision import compute_dtype
from .recurrent import Recurrent


class RelationModel(PairClassifier):
    """An encoder, and a head that reads the mean state of a few token spans."""

    config_class: type[RelationConfig] = RelationConfig
    config: RelationConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True

    def __init__(self, config: RelationConfig, precision: str = "auto") -> None:
        config.encoder_config._attn_implementation = None  # each backbone picks the best that it supports
        super().__init__(config)
        self.precision = precision
        self.encoder = AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None  # no head reads it, and distributed training refuses unused weights
        self._add_new_layers()
        self.post_init()

    def _add_new_layers(self) -> None:
        config, width = self.config, self.config.encoder_config.hidden_size
        self.recurrent = Recurrent(config.recurrent_layer, width) if config.recurrent_layer else None
        self.head = self.build_head(width, len(config.labels), config.head_dropout)

    @classmethod
    def from_encoder(cls, config: RelationConfig, encoder: PreTrainedModel) -> Self:
        """A new head on the weights of `encoder`, which it takes over without a copy."""
        with torch.device("meta"):
            model = cls(config)
        model.encoder.load_state_dict(encoder.state_dict(), strict=False, assign=True)
        for name, buffer in encoder.named_buffers():
            owner, _, leaf = name.rpartition(".")
            setattr(model.encoder.get_submodule(owner), leaf, buffer)
        model._add_new_layers()
        return model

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
        columns = torch.arange(input_ids.shape[1], device=input_ids.device)
        inside = (starts[..., None] <= columns) & (columns < ends[..., None])
        wanted = attention_mask.bool() if self.recurrent else inside.any(1)
        states = self.encode(input_ids, attention_mask, wanted).to(self.dtype)
        with torch.autocast(input_ids.device.type, enabled=False):
            if self.recurrent:
                states = self.recurrent(states, attention_mask)
            weights = (inside / (ends - starts)[..., None]).to(self.dtype)
            logits = self.restrict(self.head(weights @ states), entity_type_ids)
        return self.output(logits, labels, return_dict)

    def encode(self, input_ids: Tensor, attention_mask: Tensor, wanted: Tensor) -> Tensor:
        """The last hidden states, which hold only where `wanted` is true."""
        device_type, mask = input_ids.device.type, attention_mask.bool()
        weight = next(self.parameters())
        dtype = compute_dtype(self.precision, weight)
        packed, int8 = covers(self.encoder, mask), self.precision == "int8"
        if int8 and not (packed and weight.is_cpu):
            raise ValueError("int8 needs a CPU, and a BERT, RoBERTa, XLM-R or ELECTRA backbone")
        if packed:
            with torch.autocast(device_type, enabled=False):
                return encode_packed(self.encoder, input_ids, mask, wanted, dtype, int8=int8)
        with torch.autocast(device_type, dtype, enabled=dtype != weight.dtype):
            return self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]

    def train(self, mode: bool = True) -> Self:
        thaw(self.encoder)  # some optimizers change weights without counting a new version
        return super().train(mode)
