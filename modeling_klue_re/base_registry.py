"""The architectures, by name."""

from collections.abc import Callable
from typing import Any

import transformers
from transformers import AutoConfig, AutoTokenizer

from .base_config import IS_INSTALLED
from .base_model import BaseModel, EncoderModel

ARCHITECTURES: dict[str, Any] = {}


def architecture[Model: type[EncoderModel]](name: str) -> Callable[[Model], Model]:
    """Make a model class available as `--architecture name`. All else about it stands in the class."""

    def declare(model: Model) -> Model:
        model_type = model.config_class.model_type
        others = {one.config_class.model_type for other, one in ARCHITECTURES.items() if other != name}
        if not model_type or model_type in others:
            raise ValueError(f"{model.__name__} needs a config_class with a model_type of its own")
        if ARCHITECTURES.get(name, model).__module__ != model.__module__:
            raise ValueError(f"the architecture {name!r} exists already: choose another name")
        model.architecture, ARCHITECTURES[name] = name, model
        return register(model)

    return declare


def register[Model: type[BaseModel]](model: Model) -> Model:
    """Teach the auto classes a model. A checkpoint's copy of this code is reached through its `auto_map` instead."""
    if IS_INSTALLED:
        config = model.config_class
        model.register_for_auto_class()
        config.register_for_auto_class()
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoTokenizer.register(config, model.tokenizer_class, exist_ok=True)
        for name in model.auto_classes:
            getattr(transformers, name).register(config, model, exist_ok=True)
    return model


def architecture_of(model_type: str) -> Any:
    """The class that a saved config names, or None."""
    return next((model for model in ARCHITECTURES.values() if model.config_class.model_type == model_type), None)
