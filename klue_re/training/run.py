"""One training run, from settings to a saved model."""

import logging
from pathlib import Path
from typing import Any

from transformers import set_seed

from data_scripts import InputError

from ..loading import load_pretrained
from .assembly import assemble, needs_types
from .batches import Examples
from .data import Corpus, load_corpus
from .distillation import teach
from .run_folder import RunFolder, check_apart
from .settings import Settings
from .summary import identity, summarize
from .trainer import RelationTrainer

logger = logging.getLogger(__name__)

SCORES = ("micro_f1", "auprc", "accuracy")


def train(settings: Settings, args: Any, corpus: Corpus | None = None, *, reuse: bool = False) -> dict[str, float]:
    """Train, or resume the same run, and return the saved model's validation scores.

    With `reuse`, a finished model of the same run is kept even under `overwrite_output_dir`.
    """
    check_apart(Path(args.output_dir), [settings.model_name_or_path, settings.teacher])
    start = load_pretrained(settings.model_name_or_path)
    corpus = corpus or load_corpus(settings, typed=needs_types(settings, *start))
    options = {"overwrite": settings.overwrite_output_dir, "keep_checkpoints": settings.keep_checkpoints}
    run = identity(settings, args, corpus)
    with RunFolder(args.output_dir, run, reuse=reuse, writes=args.should_save, **options) as folder:
        if folder.finished:
            return folder.finished["scores"]
        trainer, used = build_trainer(settings, args, corpus, start)
        return trainer.fit(folder, summarize(settings, args, used, trainer.model, trainer.processing_class), SCORES)


def build_trainer(
    settings: Settings, args: Any, corpus: Corpus, start: tuple[Any, Any]
) -> tuple[RelationTrainer, Corpus]:
    """The trainer, and the corpus as it trains on it."""
    taught = None
    if settings.teacher:
        corpus, taught = teach(corpus, settings.teacher, use_cpu=args.use_cpu)
    set_seed(args.seed)
    model, tokenizer = assemble(settings, corpus, *start)
    model.precision = args.precision
    try:
        train, validation = (Examples(rows, tokenizer, corpus.labels) for rows in (corpus.train, corpus.validation))
        if taught is not None:
            train.fixed["teacher"] = taught
        trainer = RelationTrainer(model, tokenizer, settings, args, train, validation)
    except (ValueError, RuntimeError) as error:  # too short a --max_length, or a --report_to that is not installed
        raise InputError(str(error)) from None
    logger.info(f"Training on {len(train):,} rows with {len(corpus.labels)} labels; validating on {len(validation):,}.")
    limit = tokenizer.model_max_length
    if cut := int((train.lengths >= limit).sum()):
        logger.info(f"{cut:,} training rows reach {limit} tokens, and are cut around the entities.")
    return trainer, corpus
