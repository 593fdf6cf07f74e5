"""Loads backbones and trained models, from safetensors alone and without running their code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from data_scripts import InputError
from modeling_klue_re import (
    BaseConfig,
    BaseModel,
    ClassifierConfig,
    EnsembleConfig,
    EnsembleTokenizer,
    PairClassifier,
    PairTokenizer,
    RelationTokenizer,
)
from modeling_klue_re.extraction_tagger import WrongTypes

from .model_folder import is_exported
from .onnx_model import OnnxClassifier


def load_pretrained(
    name: str,
    auto_class: Any = AutoModel,
    *,
    revision: str | None = None,
    new_head: bool = False,
    allow_export: bool = False,
) -> tuple[Any, Any]:
    """A backbone or a trained model, in fp32, with its tokenizer. With `new_head`, only the encoder needs weights."""
    source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    with plain_errors(name):
        config = AutoConfig.from_pretrained(name, **source)
        tokenizer_class: Any = AutoTokenizer
        if isinstance(config, BaseConfig):
            if auto_class is not AutoModel:
                raise ValueError("it is a relation classifier, and this needs a language model")
            tokenizer_class = PreTrainedTokenizerFast
        if isinstance(config, ClassifierConfig):
            tokenizer_class = EnsembleTokenizer if isinstance(config, EnsembleConfig) else RelationTokenizer
        tokenizer = tokenizer_class.from_pretrained(name, **source)
        if isinstance(config, ClassifierConfig) and is_exported(name):
            if not allow_export:
                raise ValueError("it is an ONNX export, and this needs the model that it came from")
            return OnnxClassifier(config, Path(name)), tokenizer
        model, report = auto_class.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **source
        )
    needed = model.base_model_prefix if new_head else ""
    if missing := sorted(key for key in report["missing_keys"] if key.startswith(needed) and "pooler" not in key):
        raise InputError(f"cannot load {name!r}: its weights lack {missing[0]} and {len(missing) - 1} more")
    return model, tokenizer


def load_model(name: str, *, allow_export: bool = False) -> tuple[BaseModel, Any]:
    model, tokenizer = load_pretrained(name, allow_export=allow_export)
    if not isinstance(model, BaseModel):
        raise InputError(f"{name!r} is a {model.config.model_type} model, not one trained by klue-re")
    return model, tokenizer


def load_classifier(name: str, *, allow_export: bool = False) -> tuple[PairClassifier, PairTokenizer]:
    model, tokenizer = load_model(name, allow_export=allow_export)
    if not isinstance(model, PairClassifier):
        raise InputError(f"{name!r} extracts from documents, and this needs a model that labels one pair")
    return model, tokenizer


def has_accelerator() -> bool:
    return torch.accelerator.is_available()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    if Path(name).is_file():
        raise InputError(f"{name} is a file, where a model's folder or Hub name belongs")
    if Path(name).is_dir() and not Path(name, "config.json").is_file():
        raise InputError(f"the folder {name} holds no finished model: it has no config.json")
    transformers_logging.disable_progress_bar()
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()  # a backbone's unused heads are no news
    try:
        yield
    except WrongTypes as error:
        raise InputError(str(error)) from None
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        place = "" if Path(name).exists() else ", which is no folder here, from the Hub"
        raise InputError(f"cannot load {name!r}{place}: {str(error).strip().splitlines()[0]}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
