"""One training run of an extractor, from settings to a saved model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from data_scripts.errors import as_input_error
from modeling_klue_re import ARCHITECTURES, Extractor
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_words import Example

from ...loading import load_pretrained
from ...progress import progress
from ..run_folder import RunFolder, check_apart
from ..settings import Settings
from ..summary import identity, summarize_extractor
from .assembly import assemble, word_tokenizer
from .data import Sentences, load_sentences
from .trainer import ExtractorTrainer
from .validation import SCORES

logger = logging.getLogger(__name__)


def train_extractor(settings: Settings, args: Any) -> dict[str, float]:
    """Train, or resume the same run, and return the saved model's strict validation scores."""
    check_apart(Path(args.output_dir), [settings.model_name_or_path])
    start, start_tokenizer = load_pretrained(settings.model_name_or_path)
    tokenizer = word_tokenizer(settings, start, start_tokenizer)
    default_language = ARCHITECTURES[settings.architecture or ""].config_class.default_language
    language = settings.language or getattr(start.config, "language", default_language)
    sentences = load_sentences(settings, tokenizer, language)
    options = {"overwrite": settings.overwrite_output_dir, "keep_checkpoints": settings.keep_checkpoints}
    with RunFolder(args.output_dir, identity(settings, args, sentences), writes=args.should_save, **options) as folder:
        if folder.finished:
            return folder.finished["scores"]
        set_seed(args.seed)
        model = assemble(settings, sentences.train, start, tokenizer, language)
        trainer = _build_trainer(model, tokenizer, settings, args, sentences)
        return trainer.fit(folder, summarize_extractor(settings, args, sentences, model), SCORES)


def _build_trainer(
    model: Extractor, tokenizer: Any, settings: Settings, args: Any, data: Sentences
) -> ExtractorTrainer:
    model.precision = args.precision
    model.to(args.device).eval()
    # Word embeddings stay as they are even in `joint`: the few that training meets would drift from all the others.
    (model.encoder.get_input_embeddings() if model.trains_encoder else model.encoder).requires_grad_(False)
    with as_input_error():
        train, validation = (_prepare(model, tokenizer, part) for part in (data.train, data.validation))
    model.calibrate(train)
    logger.info(f"Training on {len(train):,} sentences; validating on {len(validation):,}.")
    logger.info(f"{_reachable_share(model, train):.2%} of the training entities are ones that this model can express.")
    return ExtractorTrainer(model, tokenizer, settings, args, train, validation)


def _prepare(model: Extractor, tokenizer: Any, sentences: Sequence[Sentence]) -> list[Example]:
    examples: list[Example] = []
    size = WINDOW // 4
    for first in progress(range(0, len(sentences), size), "preparing", unit="batches"):
        examples += model.prepare(sentences[first : first + size], tokenizer)
        if not model.trains_encoder:
            model.keep_states(examples[first:])
    return examples


def _reachable_share(model: Extractor, examples: Sequence[Example]) -> float:
    """An entity must start and end with a word, and be one that the model can express."""
    reached: list[bool] = []
    for example in examples:
        entities = example.sentence.entities
        words = [example.word_numbers(entity.spans) for entity in entities]
        decoded = model.expressible(len(example.words), words)
        for entity, own in zip(entities, words, strict=True):
            reached.append(
                own in decoded and example.character_spans(example.word_ranges(entity.spans)) == entity.spans
            )
    return sum(reached) / len(reached)
