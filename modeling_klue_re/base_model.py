"""What every model shares: saving with its code, and the encoder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from transformers import AutoModel, PreTrainedModel

from .base_config import BaseConfig, EncoderConfig, Shortcut
from .base_own_code import is_foreign, save_class
from .encoder_packed import PackedPass, covers
from .encoder_pass import Pass, StockPass
from .encoder_precision import compute_dtype, gains_by_int8
from .encoder_projections import Products

F1_TOLERANCE = 0.5


class BaseModel(PreTrainedModel):
    """A model that saves its code with its weights.

    Attributes:
        precision: `auto` (the fastest format that the hardware has), `fp32`, `bf16`, or `int8` for inference on a
            CPU. `from_pretrained` takes it too. It is not saved.
        f1_tolerance: the points of F1 that the model may give up for speed. At 0 it takes no shortcut.
            `from_pretrained` takes it too. It is not saved.
    """

    config: BaseConfig
    config_class: type[BaseConfig]
    precision: str
    f1_tolerance: float
    auto_classes: tuple[str, ...] = ("AutoModel",)
    tokenizer_class: ClassVar[Any]
    pipeline: ClassVar[tuple[str, type]]
    _supports_sdpa = True

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Save under each auto class, of which `register_for_auto_class` keeps only one, and with the pipeline."""

        def reference(cls: type) -> str:
            return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"

        config, (task, pipeline) = self.config, self.pipeline
        config.auto_map = dict.fromkeys(self.auto_classes, reference(type(self)))
        config.auto_map["AutoConfig"] = reference(type(config))
        config.custom_pipelines = {task: {"impl": reference(pipeline), "pt": ["AutoModel"]}}
        super().save_pretrained(save_directory, *args, **kwargs)
        for weights in Path(save_directory).glob("model*.safetensors"):  # written for their owner alone
            with suppress(PermissionError):  # a disk without modes
                shutil.copymode(weights.with_name("config.json"), weights)
        for cls in filter(is_foreign, {type(part) for part in self.modules() if isinstance(part, BaseModel)}):
            save_class(cls, Path(save_directory), entry=type(self))


class EncoderModel(BaseModel):
    """A backbone, and new layers on top of it.

    Attributes:
        architecture: its name, which `@architecture` sets.
        reads: `records` or `documents`.
        flags: those training flags that apply to it and not to all. One that its config takes goes there.
        defaults: its values for training flags.
    """

    architecture: ClassVar[str]
    reads: ClassVar[str]
    flags: ClassVar[frozenset[str]]
    defaults: ClassVar[dict[str, Any]] = {}
    trains_encoder = True

    config: EncoderConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True

    def __init__(self, config: EncoderConfig, precision: str = "auto", f1_tolerance: float = F1_TOLERANCE) -> None:
        config.encoder_config._attn_implementation = None  # each backbone picks the best that it supports
        super().__init__(config)
        self.precision, self.f1_tolerance = precision, f1_tolerance
        self.encoder = AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None  # no head reads it, and distributed training refuses unused weights
        self.add_new_layers()
        self.post_init()

    def add_new_layers(self) -> None:
        raise NotImplementedError

    @classmethod
    def from_encoder(cls, config: EncoderConfig, encoder: PreTrainedModel) -> Self:
        """A new head on the weights of `encoder`, which it takes over without a copy."""
        with torch.device("meta"):
            model = cls(config)
        model.encoder.load_state_dict(encoder.state_dict(), strict=False, assign=True)
        for name, buffer in encoder.named_buffers():
            owner, _, leaf = name.rpartition(".")
            setattr(model.encoder.get_submodule(owner), leaf, buffer)
        model.add_new_layers()
        return model

    def shortcut(self, f1_tolerance: float) -> Shortcut | None:
        """The one that it takes on this hardware."""
        if not self.config.shortcuts:
            return None
        gains = self.precision == "auto" and gains_by_int8(self.encoder.get_input_embeddings().weight)
        found = self.config.shortcut(f1_tolerance, int8_gains=gains)
        return found and found | {"int8": found["int8"] and gains}

    def encode(self, input_ids: Tensor, attention_mask: Tensor, wanted: Tensor, layers: int = 1) -> Tensor:
        """The hidden states of the last `layers`, joined, which hold only where `wanted` is true."""
        with self.encoding(input_ids, attention_mask, inner=layers > 1) as batch:
            return batch.last_states(wanted, layers)

    @contextmanager
    def encoding(self, input_ids: Tensor, attention_mask: Tensor, *, inner: bool) -> Iterator[Pass]:
        """A pass, which casts for itself, so autocast is off meanwhile. With `inner`, all layers may be read."""
        if self.training and torch.is_grad_enabled():
            self.config.shortcuts = []  # what was measured holds for the weights as they were
        mask, weight = attention_mask.bool(), self.encoder.get_input_embeddings().weight
        dtype = compute_dtype(self.precision, weight)
        packed, int8 = covers(self.encoder, mask), self.precision == "int8"
        if int8 and not (packed and weight.is_cpu):
            raise ValueError("int8 needs a CPU, and a backbone that the packed encoder runs, with no hooks or adapters")
        if shortcut := self.shortcut(self.f1_tolerance):
            int8 |= shortcut["int8"]
        with torch.autocast(input_ids.device.type, enabled=False):
            if packed:
                yield PackedPass(self.encoder, input_ids, mask, Products(dtype, int8))
            else:
                yield StockPass(self.encoder, input_ids, attention_mask, dtype, inner=inner)
