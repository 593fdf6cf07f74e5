"""What the pair classifiers share: the encoder, pooling over spans, and saving."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from .configuration_relation import RelationConfig
from .packed_encoder import covers, encode_packed, thaw
from .precision import compute_dtype


class RelationModel(PreTrainedModel):
    """An encoder, and a head that reads the mean state of a few token spans.

    Args:
        precision: `auto` (bf16 where the hardware has it, else fp32), `fp32`, `bf16`, or `int8` for inference on a
            CPU. It is an attribute too, and is not saved.
    """

    config_class: type[RelationConfig] = RelationConfig
    config: RelationConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(self, config: RelationConfig, precision: str = "auto") -> None:
        config.encoder_config._attn_implementation = None  # each backbone picks the best that it supports
        super().__init__(config)
        self.precision = precision
        self.encoder = AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None  # no head reads it, and distributed training refuses unused weights
        self.head = self.build_head(config.encoder_config.hidden_size, len(config.labels), config.head_dropout)
        self.post_init()

    @classmethod
    def from_encoder(cls, config: RelationConfig, encoder: PreTrainedModel) -> Self:
        """A new head on the weights of `encoder`, which it takes over without a copy."""
        with torch.device("meta"):
            model = cls(config)
        model.encoder.load_state_dict(encoder.state_dict(), strict=False, assign=True)
        for name, buffer in encoder.named_buffers():
            owner, _, leaf = name.rpartition(".")
            setattr(model.encoder.get_submodule(owner), leaf, buffer)
        model.head = model.build_head(config.encoder_config.hidden_size, len(config.labels), config.head_dropout)
        return model

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        """A module from pooled states `[batch, spans, hidden]` to logits."""
        raise NotImplementedError

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        """The starts and ends `[batch, spans]` to pool, from the subject's and object's positions `[batch, 2]`."""
        raise NotImplementedError

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entity_positions: Tensor,
        labels: Tensor | None = None,
        return_dict: bool | None = None,
    ) -> SequenceClassifierOutput | tuple[Tensor, ...]:
        starts, ends = self.spans(*entity_positions.unbind(-1))
        columns = torch.arange(input_ids.shape[1], device=input_ids.device)
        inside = (starts[..., None] <= columns) & (columns < ends[..., None])
        states = self.encode(input_ids, attention_mask, wanted=inside.any(1))
        with torch.autocast(input_ids.device.type, enabled=False):
            weights = (inside / (ends - starts)[..., None]).to(self.dtype)
            logits = self.head(weights @ states.to(self.dtype))
        loss: Any = None if labels is None else nn.functional.cross_entropy(logits, labels)
        output = SequenceClassifierOutput(loss=loss, logits=logits)
        return output.to_tuple() if return_dict is False else output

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

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """Save with the code, under both auto classes: `register_for_auto_class` keeps only one."""

        def reference(instance: object) -> str:
            return f"{type(instance).__module__.rpartition('.')[2]}.{type(instance).__name__}"

        self.config.auto_map = {
            "AutoConfig": reference(self.config),
            "AutoModel": reference(self),
            "AutoModelForSequenceClassification": reference(self),
        }
        super().save_pretrained(*args, **kwargs)
