"""Joins trained models into one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError
from data_scripts.labels import check_same_labels
from modeling_klue_re import EnsembleModel, EnsembleTokenizer

from .loading import load_classifier


def build_ensemble(
    names: Sequence[str | Path], weights: Sequence[float] | None = None
) -> tuple[EnsembleModel, EnsembleTokenizer]:
    """A member that is itself an ensemble shares its weight out among its own members."""
    models: list[Any] = []
    tokenizers: list[Any] = []
    shares: list[float] = []
    for name, weight in zip(names, weights or [1.0] * len(names), strict=True):
        model, tokenizer = load_classifier(str(name))
        first = (models or [model])[0].config
        check_same_labels(names[0], first.labels, name, model.config.labels)
        if model.config.negative_label != first.negative_label:
            raise InputError(f"{names[0]} and {name} have different negative labels")
        models += getattr(model, "members", [model])
        tokenizers += getattr(tokenizer, "members", [tokenizer])
        shares += [weight * share for share in getattr(model.config, "weights", [1.0])]
    try:
        return EnsembleModel.from_members(models, shares), EnsembleTokenizer.from_members(tokenizers)
    except ValueError as error:
        raise InputError(str(error)) from None
