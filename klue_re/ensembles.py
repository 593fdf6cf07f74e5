"""Joins trained models into one."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError
from data_scripts.labels import check_same_labels
from data_scripts.voting import checked_weights
from modeling_klue_re import EnsembleModel, EnsembleTokenizer

from .loading import load_classifier
from .model_folder import model_identity, read_summary
from .training.run_folder import RunFolder, check_apart

logger = logging.getLogger(__name__)


def save_ensemble(
    names: Sequence[str | Path], output_dir: Path, weights: Sequence[float] | None = None, *, overwrite: bool = False
) -> None:
    if file := next((name for name in names if Path(name).is_file()), None):
        raise InputError(f"{file} is a file, not a model: for prediction files, give --output_file")
    check_apart(output_dir, names)
    weights = checked_weights(weights, len(names))
    identity = {"members": list(map(model_identity, names)), "weights": weights}
    with RunFolder(output_dir, identity, overwrite=overwrite) as folder:
        if not folder.finished:
            ensemble = build_ensemble(names, weights)
            with folder.saving({"korean": read_summary(Path(names[0])).get("korean", False)}) as stage:
                for part in ensemble:
                    part.save_pretrained(stage)
            logger.info(f"Saved the ensemble in {output_dir}.")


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
        if model.config.context_sentences != first.context_sentences:
            raise InputError(f"{names[0]} and {name} were trained with different --context_sentences")
        models += getattr(model, "members", [model])
        tokenizers += getattr(tokenizer, "members", [tokenizer])
        shares += [weight * share for share in getattr(model.config, "weights", [1.0])]
    try:
        return EnsembleModel.from_members(models, shares), EnsembleTokenizer.from_members(tokenizers)
    except ValueError as error:
        raise InputError(str(error)) from None
