"""What is recorded about a run: its identity, for resuming, and its facts, for the model card."""

import re
from collections.abc import Sized
from pathlib import Path
from typing import Any

from modeling_klue_re.base_own_code import is_foreign, source_of

from ..model_folder import digest, model_identity
from .corpus import Corpus
from .pairs.negatives import MADE
from .plan import Plan, inapplicable
from .settings import DATA_FLAGS, Settings
from .task import Task

# Raise it when the same settings come to train other weights, so that no run is resumed across the change.
_METHOD = 4
_INCIDENTAL = {*DATA_FLAGS, "members", "overwrite_output_dir", "keep_checkpoints"}
_DECISIVE = """
    num_train_epochs max_steps learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps optim optim_args
    weight_decay adam_beta1 adam_beta2 adam_epsilon max_grad_norm label_smoothing_factor per_device_train_batch_size
    gradient_accumulation_steps train_sampling_strategy dataloader_drop_last neftune_noise_alpha seed data_seed
    eval_strategy eval_steps eval_delay metric_for_best_model greater_is_better load_best_model_at_end fp16
"""
_ON_CARD = """
    recurrent_layer frozen_layers focus_layer hidden_dropout marker_style pair_prefix context_sentences max_length
    loss focal_gamma class_weights label_smoothing_factor
    teacher_weight teacher_temperature optimizer learning_rate head_learning_rate mask_share substitute_share
    reverse_share reach negatives_per_positive lr_scheduler_type warmup_steps weight_decay num_train_epochs
    metric_for_best_model seed
"""


def identity(plan: Plan, corpus: Corpus) -> dict[str, Any]:
    """All that decides the weights. Data and local models count by their content, wherever they lie."""
    own = plan.settings.model_dump(exclude=_INCIDENTAL | inapplicable(plan.model_class))
    own["calibrate"] = plan.settings.calibrate or None  # off is as good as absent
    own |= plan.own_flags | ({"code": digest(source_of(plan.model_class))} if is_foreign(plan.model_class) else {})
    own |= {name: model_identity(own[name]) for name in ("model_name_or_path", "teacher") if own.get(name)}
    return (
        own | arguments_identity(plan.args) | {"architecture": plan.model_class.architecture, "data": corpus.digest()}
    )


def shaping_flags(plan: Plan) -> set[str]:
    """Those given that say how to train a backbone, or which."""
    neutral = _INCIDENTAL - {"members"} | {"dataset_name", "dataset_config_name", "negative_label", "seed", "data_seed"}
    neutral |= {"schema_file", "entailment_model"}
    return {*Settings.model_fields, *_DECISIVE.split(), *plan.own_flags}.intersection(plan.given) - neutral


def arguments_identity(args: Any) -> dict[str, Any]:
    stock = args.to_dict()
    own = {"processes": args.world_size, "precision": args.precision, "klue-re's training method": _METHOD}
    return {name: stock[name] for name in _DECISIVE.split()} | own


def data_facts(settings: Settings, corpus: Corpus, train: Sized, validation: Sized) -> dict[str, Any]:
    korean = sum(bool(re.search("[가-힣]", row.get("sentence") or row["text"])) for row in corpus.train)
    is_named = settings.train_file is None and settings.dataset_name != "sample"
    return {
        "dataset": hub_name(settings.dataset_name) if is_named else None,
        "korean": 2 * korean > len(corpus.train),
        "train_rows": len(train),
        "validation_rows": len(validation),
    }


def summarize(task: Task, corpus: Corpus, trainer: Any) -> dict[str, Any]:
    args, origin = (
        task.plan.args,
        "held out of the training data by sentence" if corpus.held_out else "of validation data",
    )
    if made := sum(row.get("source") == MADE for row in corpus.validation):
        origin += f", {made:,} of them unrelated pairs that klue-re made"
    if not task.settings.has_labels:
        origin = "that were held out, and model-labelled by the teacher"
    keeps_best = args.load_best_model_at_end and "no" not in (args.eval_strategy, args.save_strategy)
    exits = ["the early exits"] * bool(getattr(trainer.model.config, "exits", None))
    offsets = ["the labels' offsets"] * task.settings.calibrate
    chosen = " and ".join(["the checkpoint"] * keeps_best + exits + offsets + [*task.chosen_on_validation])
    return data_facts(task.settings, corpus, trainer.train_dataset, trainer.eval_dataset) | {
        "base_model": hub_name(task.settings.model_name_or_path),
        "scored_on": f"{origin}, which also chose {chosen}" if chosen else origin,
        "card_settings": _on_card(task),
    }


def _on_card(task: Task) -> dict[str, Any]:
    settings, args = task.settings, task.plan.args
    used = dict(settings) | arguments_identity(args) | task.design | task.reading
    used["head_learning_rate"] = float(f"{task.plan.head_rate:g}")
    unused = {
        "focal_gamma": settings.loss != "focal",
        "num_train_epochs": args.max_steps > 0,
        **dict.fromkeys(("teacher_weight", "teacher_temperature"), not settings.teacher),
        **{name: not used[name] for name in ("recurrent_layer", "focus_layer", "substitute_share", "reverse_share")},
        "reach": not used["reach"],
        **{name: used[name] is None for name in ("hidden_dropout", "frozen_layers")},
        "context_sentences": not used["context_sentences"],
        **dict.fromkeys(inapplicable(task.model_class), True),
    }
    return {
        "architecture": task.model_class.architecture,
        "batch_size": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
        **{name: used[name] for name in _ON_CARD.split() if not unused.get(name)},
    }


def hub_name(name: str | None) -> str | None:
    """None for a local path, which is nobody else's business."""
    return None if name is None or Path(name).exists() else name
