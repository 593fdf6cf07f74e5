"""Loads backbones and trained models, without running their code."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from data_scripts import InputError
from modeling_klue_re import BaseConfig, BaseModel, EntailmentModel, PairClassifier, PairTokenizer, RelationTokenizer
from modeling_klue_re.extraction_tagger import WrongTypes

from .model_folder import is_exported
from .onnx_model import load_export

_SHORTEST, _LONGEST_DEFAULT = 32, 512


def load_pretrained(
    name: str,
    auto_class: Any = AutoModel,
    *,
    revision: str | None = None,
    new_head: bool = False,
    allow_export: bool = False,
) -> tuple[Any, Any]:
    """A backbone or a trained model, in fp32, with its tokenizer. With `new_head`, only the encoder needs weights."""
    config, tokenizer = load_config_and_tokenizer(name, revision)
    with plain_errors(name):
        if isinstance(config, BaseConfig) and auto_class is not AutoModel:
            raise ValueError("it is a relation classifier, and this needs a language model")
        if auto_class is AutoModel and not tokenizer.is_fast:
            raise ValueError("its tokenizer is not a fast one, so it cannot tell where each token lies in the text")
        if isinstance(config, BaseConfig) and is_exported(name):
            if not allow_export:
                raise ValueError("it is an ONNX export, and this needs the model that it came from")
            return load_export(config, Path(name)), tokenizer
        no_code = {"trust_remote_code": False, "weights_only": True}
        model, report = auto_class.from_pretrained(
            name, revision=revision, dtype=torch.float32, output_loading_info=True, **no_code
        )
    needed = model.base_model_prefix if new_head else ""
    if missing := sorted(key for key in report["missing_keys"] if key.startswith(needed) and "pooler" not in key):
        raise InputError(f"cannot load {name!r}: its weights lack {missing[0]} and {len(missing) - 1} more")
    return model, tokenizer


def load_config(name: str, revision: str | None = None) -> Any:
    with plain_errors(name):
        return AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)


def load_config_and_tokenizer(name: str, revision: str | None = None) -> tuple[Any, Any]:
    config = load_config(name, revision)
    with plain_errors(name):
        models: Any = MODEL_MAPPING
        loader = models[type(config)].tokenizer_class if isinstance(config, BaseConfig) else AutoTokenizer
        try:
            tokenizer = loader.from_pretrained(name, revision=revision, trust_remote_code=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"its tokenizer is missing or unusable: {error}") from None
        if not isinstance(config, BaseConfig):
            check_vocabulary(tokenizer)
    return config, tokenizer


def check_vocabulary(tokenizer: Any) -> None:
    """Where the files are missing, `transformers` makes up a tokenizer to which every word is unknown."""
    if len(tokenizer) - len(tokenizer.get_added_vocab()) < 5:
        raise ValueError("its tokenizer is missing: save that in the same folder, with tokenizer.save_pretrained")


def load_model(name: str, *, revision: str | None = None, allow_export: bool = False) -> tuple[BaseModel, Any]:
    model, tokenizer = load_pretrained(name, revision=revision, allow_export=allow_export)
    if not isinstance(model, BaseModel):
        raise InputError(f"{name!r} is a {model.config.model_type} model, not one trained by klue-re")
    return model, tokenizer


def load_classifier(name: str) -> tuple[PairClassifier, PairTokenizer]:
    model, tokenizer = load_model(name)
    if not isinstance(model, PairClassifier):
        raise InputError(f"{name!r} extracts from documents, and this needs a model that labels one pair")
    refuse_entailment(model, name)
    return model, tokenizer


def refuse_entailment(model: Any, name: str) -> None:
    if isinstance(model, EntailmentModel):
        raise InputError(f"{name!r} is an entailment model, and this needs an ordinary one: klue-re distill makes it")


def longest_input(encoder: Any, wanted: int | None = None) -> int:
    """`wanted` tokens, or by default all that the encoder takes, up to 512."""
    unused = getattr(getattr(encoder, "embeddings", None), "padding_idx", -1) + 1  # RoBERTa skips the first positions
    limit = getattr(encoder.config, "max_position_embeddings", _LONGEST_DEFAULT) - unused
    if wanted is not None and not _SHORTEST <= wanted <= limit:
        raise InputError(f"--max_length must be from {_SHORTEST} to {limit}, the most that this backbone takes")
    return wanted or min(limit, _LONGEST_DEFAULT)


def inherited_marking(tokenizer: Any, marker_style: str | None) -> dict[str, Any]:
    """How a trained model's tokenizer marks a pair. Its words for types and its question go only with its own style."""
    if not isinstance(tokenizer, RelationTokenizer):
        return {}
    wording = ("type_words", "question") if marker_style in (None, tokenizer.marker_style) else ()
    return {name: getattr(tokenizer, name) for name in ("marker_style", "pair_prefix", *wording)}


def best_device(*, use_cpu: bool = False) -> torch.device:
    return (not use_cpu and torch.accelerator.current_accelerator(check_available=True)) or torch.device("cpu")


def has_accelerator() -> bool:
    return torch.accelerator.is_available()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    if Path(name).is_file():
        raise InputError(f"{name} is a file, where a model's folder or Hub name belongs")
    if Path(name).is_dir() and not Path(name, "config.json").is_file():
        raise InputError(f"the folder {name} holds no finished model: it has no config.json")
    try:
        with ExitStack() as restore, patient_bars():
            restore.callback(transformers_logging.set_verbosity, transformers_logging.get_logger().level)
            transformers_logging.set_verbosity_error()  # a backbone's unused heads are no news
            yield
    except WrongTypes as error:
        raise InputError(str(error)) from None
    except (UnpicklingError, EOFError):
        raise InputError(f"cannot load {name!r}: its .bin file is damaged, or holds code besides weights") from None
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        place = "" if Path(name).exists() else ", which is no folder here, from the Hub"
        if "custom code" in str(error):
            advice = "If it has a head of its own that you trust, import that .py file first, or give it as --plugin"
            raise InputError(f"cannot load {name!r} without running its code. {advice}") from None
        raise InputError(f"cannot load {name!r}{place}: {str(error).strip().splitlines()[0]}") from None


@contextmanager
def patient_bars() -> Iterator[None]:
    """Meanwhile, the bars of `transformers` for loading and saving show after a second, and vanish when done."""
    quiet = {"delay": 1, "leave": False}
    earlier = transformers_logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | quiet))
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(earlier)
