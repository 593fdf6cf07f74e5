"""What is recorded about a run: its identity, for resuming, and its facts, for the model card."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..model_folder import model_identity
from .data import Corpus
from .extraction.data import Sentences
from .settings import EXTRACTOR_NAMES, Settings

# Raise it when the same settings come to train other weights, so that no run is resumed across the change.
_METHOD = 2
# Settings that leave the weights alone. The data counts by its content, wherever it lies.
_INCIDENTAL = (
    "train_file",
    "validation_file",
    "unlabelled_file",
    "members",
    "read_options",
    "ner_model",
    "ner_types",
    "overwrite_output_dir",
    "keep_checkpoints",
)
_DECISIVE = (
    "num_train_epochs",
    "max_steps",
    "learning_rate",
    "lr_scheduler_type",
    "lr_scheduler_kwargs",
    "warmup_steps",
    "optim",
    "optim_args",
    "weight_decay",
    "adam_beta1",
    "adam_beta2",
    "adam_epsilon",
    "max_grad_norm",
    "label_smoothing_factor",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "train_sampling_strategy",
    "dataloader_drop_last",
    "neftune_noise_alpha",
    "seed",
    "data_seed",
    "eval_strategy",
    "eval_steps",
    "eval_delay",
    "metric_for_best_model",
    "greater_is_better",
    "load_best_model_at_end",
    "fp16",
)
_ON_CARD = (
    "loss",
    "focal_gamma",
    "class_weights",
    "label_smoothing_factor",
    "teacher_weight",
    "teacher_temperature",
    "optimizer",
    "learning_rate",
    "head_learning_rate",
    "mask_share",
    "substitute_share",
    "reverse_share",
    "negatives_per_positive",
    "lr_scheduler_type",
    "warmup_steps",
    "weight_decay",
    "num_train_epochs",
    "metric_for_best_model",
    "seed",
)


def identity(settings: Settings, args: Any, corpus: Corpus | Sentences) -> dict[str, Any]:
    left_out = (*_INCIDENTAL, *settings.inapplicable())
    own = {name: value for name, value in asdict(settings).items() if name not in left_out}
    models = {name: model_identity(own[name]) for name in ("model_name_or_path", "teacher") if own.get(name)}
    return own | models | arguments_identity(args) | {"data": corpus.digest()}


def arguments_identity(args: Any) -> dict[str, Any]:
    stock = args.to_dict()
    own = {"processes": args.world_size, "precision": args.precision, "klue-re's training method": _METHOD}
    return {name: stock[name] for name in _DECISIVE} | own


def data_facts(settings: Settings, corpus: Corpus) -> dict[str, Any]:
    korean = sum(bool(re.search("[가-힣]", record["sentence"])) for record in corpus.train)
    is_named = not settings.train_file and settings.dataset_name != "sample"
    return {
        "dataset": _hub_name(settings.dataset_name) if is_named else None,
        "korean": 2 * korean > len(corpus.train),
        "train_rows": len(corpus.train),
        "validation_rows": len(corpus.validation),
    }


def summarize(settings: Settings, args: Any, corpus: Corpus, model: Any, tokenizer: Any) -> dict[str, Any]:
    origin = "held out of the training data by sentence" if corpus.held_out else "of validation data"
    chose = args.load_best_model_at_end and "no" not in (args.eval_strategy, args.save_strategy)
    return data_facts(settings, corpus) | {
        "base_model": _hub_name(settings.model_name_or_path),
        "scored_on": f"{origin}, which also chose the checkpoint" if chose else origin,
        "card_settings": {
            "architecture": model.config.model_type.removeprefix("klue_re_"),
            **({"recurrent_layer": model.config.recurrent_layer} if model.recurrent else {}),
            "marker_style": tokenizer.marker_style,
            "pair_prefix": tokenizer.pair_prefix,
            "max_length": tokenizer.model_max_length,
            **_on_card(settings, args),
        },
    }


def summarize_extractor(settings: Settings, args: Any, sentences: Sentences, model: Any) -> dict[str, Any]:
    settings = replace(settings, negatives_per_positive=getattr(model.config, "negatives_per_positive", None))
    origin = "held out of the training data" if sentences.held_out else "of validation data"
    return {
        "train_rows": len(sentences.train),
        "validation_rows": len(sentences.validation),
        "base_model": _hub_name(settings.model_name_or_path),
        "scored_on": f"{origin}, which also chose the checkpoint and the thresholds",
        "card_settings": {"architecture": settings.architecture, **_on_card(settings, args)},
    }


def _on_card(settings: Settings, args: Any) -> dict[str, Any]:
    given = asdict(settings) | arguments_identity(args)
    given["head_learning_rate"] = float(f"{settings.head_rate(args.learning_rate):g}")
    unused = {
        "focal_gamma": settings.loss != "focal",
        "num_train_epochs": args.max_steps > 0,
        **dict.fromkeys(("teacher_weight", "teacher_temperature"), not settings.teacher),
        "label_smoothing_factor": settings.architecture in EXTRACTOR_NAMES,
        **{name: not given[name] for name in ("substitute_share", "reverse_share")},
        **dict.fromkeys(settings.inapplicable(), True),
    }
    batch_size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    return {"batch_size": batch_size, **{name: given[name] for name in _ON_CARD if not unused.get(name)}}


def _hub_name(name: str | None) -> str | None:
    """None for a local path, which is nobody else's business."""
    return None if name is None or Path(name).exists() else name
