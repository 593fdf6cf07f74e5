"""Masked-language-model training on the task's own text, which yields a backbone."""

import logging
import random
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling, set_seed

from data_scripts import InputError

from ..loading import load_pretrained, longest_input
from ..model_folder import model_identity
from .flags import Flags
from .isolation import isolated
from .losses import IGNORED, FocalLoss
from .plan import training_arguments
from .resumable import ResumableTrainer
from .run_folder import RunFolder, check_apart
from .summary import arguments_identity

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 1000


class _MaskedTrainer(ResumableTrainer):
    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Only masked positions reach the head, which for a multilingual vocabulary costs more than the encoder."""
        masked = inputs["labels"] != IGNORED

        def keep_masked(_module: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[masked]

        backbone: Any = self.model
        with backbone.base_model.register_forward_hook(keep_masked):
            return super().compute_loss(model, {**inputs, "labels": inputs["labels"][masked]}, *args, **kwargs)


@isolated()
def pretrain(
    name: str, texts: Sequence[str], flags: Flags, *, revision: str | None, mask_share: float, overwrite: bool
) -> dict[str, float]:
    """Train or resume, and return the loss on held-out texts. `flags` are those of `TrainingArguments`."""
    if not 0 < mask_share < 1:
        raise InputError("--mlm_probability must be between 0 and 1")
    # Masks are drawn anew for each evaluation, so the last checkpoint is a safer choice than the best.
    defaults = {"output_dir": "outputs/backbone", "load_best_model_at_end": False}
    args = training_arguments({**defaults, **flags, "metric_for_best_model": "loss", "prediction_loss_only": True})
    if args.take_hub_settings():
        raise InputError("pretrain does not publish: upload its folder with `hf upload`")
    texts = sorted(set(texts))
    if len(texts) < 2:
        raise InputError("pretraining needs at least two different sentences")
    check_apart(Path(args.output_dir), [name])
    data = sha256("\0".join(texts).encode()).hexdigest()
    identity = {
        "model": model_identity(name),
        "revision": revision,
        "data": data,
        "mask_share": mask_share,
    } | arguments_identity(args)
    with RunFolder(args.output_dir, identity, overwrite=overwrite, writes=args.should_save) as folder:
        if folder.finished:
            return folder.finished["scores"]
        return _build_trainer(name, revision, texts, args, mask_share).fit(folder, {}, ["loss"])


def _build_trainer(name: str, revision: str | None, texts: list[str], args: Any, mask_share: float) -> _MaskedTrainer:
    set_seed(args.seed)
    model, tokenizer = load_pretrained(name, AutoModelForMaskedLM, revision=revision, new_head=True)
    args.autocast_for(model.config.model_type)
    random.Random(0).shuffle(texts)
    encoded = tokenizer(texts, truncation=True, max_length=longest_input(model.base_model))
    rows = [{"input_ids": ids} for ids in encoded["input_ids"]]
    held = min(max(round(_HELD_OUT_SHARE * len(rows)), 1), _MOST_HELD_OUT)
    _teach_frequencies(model.get_output_embeddings(), encoded["input_ids"][held:])
    logger.info(f"Pretraining on {len(rows) - held:,} sentences; validating on {held:,}.")
    collator = DataCollatorForLanguageModeling(tokenizer, mlm_probability=mask_share)
    return _MaskedTrainer(model, args, collator, rows[held:], rows[:held], tokenizer, compute_loss_func=FocalLoss())


@torch.no_grad()
def _teach_frequencies(decoder: torch.nn.Linear, rows: Sequence[list[int]]) -> None:
    """A new head starts with the tokens' frequencies. Else the encoder learns them, by making all its states alike."""
    if decoder.bias is not None and not decoder.bias.any():
        counts = (
            torch.tensor([token for row in rows for token in row[1:-1]]).long().bincount(minlength=len(decoder.bias))
        )
        decoder.bias.copy_((counts + len(rows) / len(counts)).log())
