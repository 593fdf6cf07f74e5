"""One training run, from settings to a saved model."""

import logging
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import set_seed

from data_scripts import InputError
from modeling_klue_re.markers import STYLES

from ..loading import load_pretrained
from ..publishing import publish
from .arguments import RelationTrainingArguments
from .assembly import assemble, resolve_design
from .batches import Examples
from .data import Corpus, load_corpus
from .run_folder import RunFolder
from .settings import Settings
from .summary import identity, summarize
from .trainer import RelationTrainer

logger = logging.getLogger(__name__)

_SCORES = ("micro_f1", "auprc", "accuracy")


def train(settings: Settings, args: RelationTrainingArguments) -> dict[str, float]:
    """Train, or resume the same run, and return the saved model's validation scores."""
    hub = args.take_hub_settings()
    output_dir = Path(args.output_dir)
    if (
        Path(settings.model_name_or_path).resolve().is_relative_to(output_dir.resolve())
        and Path(settings.model_name_or_path).exists()
    ):
        raise InputError(f"--output_dir {output_dir} holds the model that training starts from: choose another")
    set_seed(args.seed)
    start = load_pretrained(settings.model_name_or_path)
    _, marking = resolve_design(settings, *start)
    corpus = load_corpus(settings, typed=STYLES[marking["marker_style"]].untyped is not None)

    folder = RunFolder(output_dir, identity(settings, args, corpus))
    if not settings.overwrite_output_dir and (summary := folder.finished_summary()):
        logger.info(f"{output_dir} already holds this run's finished model. --overwrite_output_dir trains it again.")
        scores = summary["scores"]
    else:
        folder.check(overwrite=settings.overwrite_output_dir)
        scores = _fit(settings, args, corpus, start, folder)
    if args.should_save and not settings.keep_checkpoints:
        folder.remove_checkpoints()
    if hub and args.process_index == 0:
        logger.info(f"Published at {publish(output_dir, hub.pop('repo_id') or output_dir.resolve().name, **hub)}")
    args.distributed_state.destroy_process_group()
    return scores


def _fit(settings: Settings, args: Any, corpus: Corpus, start: tuple[Any, Any], folder: RunFolder) -> dict[str, float]:
    model, tokenizer = assemble(settings, corpus, *start)
    model.precision = args.precision
    try:
        train, validation = (Examples(rows, tokenizer, corpus.labels) for rows in (corpus.train, corpus.validation))
        trainer = RelationTrainer(model, tokenizer, settings, args, train, validation)
    except (ValueError, RuntimeError) as error:  # too short a --max_length, or a --report_to that is not installed
        raise InputError(str(error)) from None
    logger.info(f"Training on {len(train):,} rows with {len(corpus.labels)} labels; validating on {len(validation):,}.")
    if cut := int((train.lengths >= tokenizer.model_max_length).sum()):
        logger.info(
            f"{cut:,} training rows reach {tokenizer.model_max_length} tokens, and are cut around the entities."
        )

    chosen = Path(args.resume_from_checkpoint) if args.resume_from_checkpoint not in (None, "true", "True") else None
    if chosen and not (chosen / "trainer_state.json").is_file():
        raise InputError(f"--resume_from_checkpoint {chosen} is no checkpoint")
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        folder.begin(keep=chosen)
    trainer.accelerator.wait_for_everyone()
    if checkpoint := chosen or folder.last_checkpoint():
        logger.info(f"Resuming from {checkpoint}.")
    try:
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        scores = _final_scores(trainer)
        trainer.accelerator.wait_for_everyone()
        if args.should_save:
            summary = summarize(settings, args, corpus, model, tokenizer)
            folder.finish(model, tokenizer, summary | {"scores": scores, "history": trainer.state.log_history})
    except (OSError, SafetensorError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "inline_container" not in str(error):  # how `torch.save` fails to write
            raise
        raise InputError(
            f"cannot save in {folder.path}: {error}. Once there is room, the same command resumes"
        ) from None
    logger.info(f"Saved the model in {folder.path}.")
    return scores


def _final_scores(trainer: RelationTrainer) -> dict[str, float]:
    """Those of the weights that the model now holds."""
    state = trainer.state
    step = (
        state.best_global_step
        if trainer.args.load_best_model_at_end and state.best_model_checkpoint
        else state.global_step
    )
    logged = next((entry for entry in state.log_history if entry["step"] == step and "eval_auprc" in entry), None)
    metrics = logged or trainer.evaluate()
    return {name: metrics[f"eval_{name}"] for name in _SCORES}
