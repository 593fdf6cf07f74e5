"""A run of a model that finds entities and relations in raw text."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tokenizers import normalizers
from transformers import PreTrainedTokenizerFast

from data_scripts import InputError
from data_scripts.errors import as_input_error
from modeling_klue_re import BaseModel, Extractor
from modeling_klue_re.assertion import learn_assertions
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.pair_tokenizer import special_tokens
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_cuts import learn_word_cuts
from modeling_klue_re.text_languages import check_language
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import Example, too_long

from ...progress import progress
from ..corpus import Corpus
from ..task import Task
from .data import read_corpus
from .noise import Noise
from .trainer import ExtractorTrainer
from .validation import SCORES, Validation

logger = logging.getLogger(__name__)


class ExtractionTask(Task):
    model_class: type[Extractor]
    scores = SCORES
    chosen_on_validation = ("the thresholds",)

    def read(self) -> Corpus:
        with as_input_error():
            language = check_language(self.design["language"])
        return read_corpus(*self.sources(), share=self.settings.validation_share, language=language)

    def trainer(self, corpus: Corpus) -> ExtractorTrainer:
        settings, tokenizer = self.settings, self.new_tokenizer()
        sentences, held = (self._sentences(part, tokenizer) for part in (corpus.train, corpus.validation))
        model = self.new_model(sentences, tokenizer).to(self.plan.args.device).eval()
        # Word embeddings stay as they are: the few that training meets would drift from all the others.
        (model.encoder.get_input_embeddings() if model.trains_encoder else model.encoder).requires_grad_(False)
        prepare = partial(_prepare, model, tokenizer)
        train, validation = prepare(sentences), Validation(corpus.validation, Extraction(model, tokenizer), prepare)
        model.calibrate(train)

        logger.info(f"Training on {len(train):,} sentences; validating on {len(held):,}.")
        texts = {sentence.text for sentence in sentences}
        if shared := sum(sentence.text in texts for sentence in held):
            logger.warning(f"warning: {shared:,} validation sentences also occur in training. That raises the scores.")
        _tell_reach("training", model, corpus.train, train)
        gold = [replace(raw, sentence=one) for raw, one in zip(validation.raw.examples, held, strict=True)]
        _tell_reach("validation", model, corpus.validation, gold)
        shares = {name: getattr(settings, f"{name}_share") for name in ("mask", "substitute", "reverse")}
        return ExtractorTrainer(
            model,
            self.plan.args,
            train_dataset=train,
            processing_class=tokenizer,
            validation=validation,
            noise=Noise(model, tokenizer, train, **shares),
            head_rate=self.plan.head_rate,
            patience=settings.early_stopping_patience,
        )

    def new_tokenizer(self) -> PreTrainedTokenizerFast:
        """The backbone's, which also composes letters: offsets must stay those of the text as it was saved."""
        start, tokenizer = self.start
        if tokenizer.cls_token is None or tokenizer.sep_token is None:
            raise InputError("the backbone's tokenizer lacks a [CLS] or [SEP] token: use an encoder")
        backend = tokenizer.backend_tokenizer
        if not isinstance(start, Extractor):
            own = [] if backend.normalizer is None else [backend.normalizer]
            backend.normalizer = normalizers.Sequence([normalizers.NFC(), *own])
        return PreTrainedTokenizerFast(
            tokenizer_object=backend, model_max_length=self.max_length, **special_tokens(tokenizer)
        )

    def new_model(self, sentences: Sequence[Sentence], tokenizer: Any) -> Extractor:
        """A trained start of the same kind keeps its new layers, if the data needs no type or label that it lacks."""
        start = self.start[0]
        learned = {
            "word_cuts": (cuts := learn_word_cuts(sentences, getattr(start.config, "word_cuts", ()))),
            "assertions": {**(getattr(start.config, "assertions", None) or {}), **learn_assertions(sentences)},
        }
        shape = self.model_class.shape(sentences, cuts)
        inherits = type(start) is self.model_class and all(
            _covers(getattr(start.config, name), shape[name]) for name in shape
        )
        if inherits:
            shape = {name: getattr(start.config, name) for name in shape}
        elif isinstance(start, BaseModel):
            logger.info("The starting model's other layers do not fit this data, so only its encoder is kept.")
        model = self.assemble(tokenizer, shape.pop("labels"), shape | learned)
        if inherits:
            model.load_state_dict(start.state_dict())
        return model

    def _sentences(self, documents: Sequence[Any], tokenizer: Any) -> list[Sentence]:
        """Cut as they will be in use, where no annotation tells the way."""
        limit, language = partial(too_long, tokenizer, tokenizer.model_max_length), self.design["language"]
        return [one for document in documents for one in split_document(document, limit, language, as_raw_text=True)]


def _covers(known: Any, needed: Any) -> bool:
    return set(known) >= set(needed) if isinstance(needed, list) else known >= needed


def _prepare(model: Extractor, tokenizer: Any, sentences: Sequence[Sentence]) -> list[Example]:
    examples: list[Example] = []
    size = WINDOW // 4
    for first in progress(range(0, len(sentences), size), "preparing", unit="batches"):
        examples += model.prepare(sentences[first : first + size], tokenizer)
        if not model.trains_encoder:
            model.keep_states(examples[first:])
    return examples


def _tell_reach(part: str, model: Extractor, documents: Sequence[Any], examples: Sequence[Example]) -> None:
    """A relation needs both its entities in one sentence. Each must begin and end with a word, and be expressible."""
    entities = relations = within = 0
    for example in examples:
        words = [example.word_numbers(entity.spans) for entity in example.sentence.entities]
        decoded = model.expressible(len(example.words), words)
        reached = [
            own in decoded and example.character_spans(example.word_ranges(entity.spans)) == entity.spans
            for entity, own in zip(example.sentence.entities, words, strict=True)
        ]
        entities, within = entities + sum(reached), within + len(example.sentence.relations)
        relations += sum(reached[one.subject] and reached[one.object] for one in example.sentence.relations)
    all_entities, all_relations = (sum(len(one.get(key, [])) for one in documents) for key in ("entities", "relations"))
    lost = f"{all_relations - relations:,} of {all_relations:,} gold relations are out of this model's reach"
    causes = f"{all_relations - within:,} cross the end of a sentence or of --max_length tokens"
    causes += f", and {all_entities - entities:,} entities cannot be expressed"
    if (relations, entities) == (all_relations, all_entities):
        logger.info(f"In the {part} data, {lost}.")
    else:
        logger.warning(f"In the {part} data, {lost}: {causes}.")
