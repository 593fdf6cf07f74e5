"""A run of a model that finds entities and relations in raw text."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from tokenizers import normalizers
from tokenizers.pre_tokenizers import ByteLevel
from transformers import PreTrainedTokenizerFast

from data_scripts import InputError
from data_scripts.equivalence import with_links_as_concepts
from data_scripts.errors import as_input_error
from modeling_klue_re import BaseModel, Extractor
from modeling_klue_re.assertion import learn_assertions
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.extraction_passages import sentences_of, split_passages
from modeling_klue_re.pair_tokenizer import special_tokens
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_cuts import learn_word_cuts
from modeling_klue_re.text_languages import check_language
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import Example, count_tokens, too_long

from ...progress import progress
from ..corpus import Corpus
from ..task import Task
from .data import read_corpus
from .noise import Noise
from .reach import DEFAULT_REACH, crosses_sentences, reach_in_words, tell_facts_beyond, tell_relations_beyond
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
        share, reach = self.settings.validation_share, self._known_reach()
        return read_corpus(*self.sources(), share=share, language=language, reach=reach)

    def trainer(self, corpus: Corpus) -> ExtractorTrainer:
        settings, tokenizer = self.settings, self.new_tokenizer()
        if (reach := self._known_reach()) is None:
            reach = DEFAULT_REACH if crosses_sentences(corpus.train, self.design["language"]) else 0
        if "reach" in self.design:
            self.design["reach"] = reach
        documents, unit = (corpus.train, corpus.validation), "passages" if reach else "sentences"
        if reach:
            documents = [*map(with_links_as_concepts, corpus.train)], [*map(with_links_as_concepts, corpus.validation)]
        cut = [[self._cut(document, tokenizer, reach) for document in part] for part in documents]
        sentences, held = (list(chain.from_iterable(part)) for part in cut)
        model = self.new_model(sentences, tokenizer).to(self.plan.args.device).eval()
        # Word embeddings stay as they are: the few that training meets would drift from all the others.
        (model.encoder.get_input_embeddings() if model.trains_encoder else model.encoder).requires_grad_(False)
        prepare = partial(_prepare, model, tokenizer)
        train, validation = prepare(sentences), Validation(documents[1], Extraction(model, tokenizer), prepare)
        model.calibrate(train)

        logger.info(f"Training on {len(train):,} {unit}; validating on {len(held):,}.")
        texts = {sentence.text for sentence in sentences}
        if shared := sum(sentence.text in texts for sentence in held):
            logger.warning(f"warning: {shared:,} validation {unit} also occur in training. That raises the scores.")
        if reach:
            logger.info(reach_in_words(reach))
            for part, own, passages in zip(("training", "validation"), documents, cut, strict=True):
                tell_facts_beyond(part, own, passages)
        else:
            tell_relations_beyond("training", model, corpus.train, train)
            gold = [replace(raw, sentence=one) for raw, one in zip(validation.raw.examples, held, strict=True)]
            tell_relations_beyond("validation", model, corpus.validation, gold)
        shares = {name: getattr(settings, f"{name}_share") for name in ("mask", "substitute", "reverse")}
        return ExtractorTrainer(
            model,
            _for_passages(self.plan.args, sentences) if reach else self.plan.args,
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
            if isinstance(backend.pre_tokenizer, ByteLevel):
                backend.pre_tokenizer.add_prefix_space = True  # else a first word has other, rarer tokens
        return PreTrainedTokenizerFast(
            tokenizer_object=backend, model_max_length=self.max_length, **special_tokens(tokenizer)
        )

    def new_model(self, sentences: Sequence[Any], tokenizer: Any) -> Extractor:
        """A trained start of the same kind keeps its new layers, if the data needs no type or label that it lacks."""
        start, singles = self.start[0], sentences
        if self.design.get("reach"):
            singles = [one for passage in sentences for _, one in sentences_of(passage)]
        learned = {
            "word_cuts": (cuts := learn_word_cuts(sentences, getattr(start.config, "word_cuts", ()))),
            "assertions": {**(getattr(start.config, "assertions", None) or {}), **learn_assertions(singles)},
        }
        shape = self.model_class.shape(sentences, cuts)
        inherits = type(start) is self.model_class and all(
            _covers(getattr(start.config, name), shape[name]) for name in shape.keys() - {"groups_mentions"}
        )
        if inherits:
            groups = bool(shape.get("groups_mentions") or (start.config.groups_mentions and self.design["reach"]))
            shape = {name: groups if name == "groups_mentions" else getattr(start.config, name) for name in shape}
        elif isinstance(start, BaseModel):
            logger.info("The starting model's other layers do not fit this data, so only its encoder is kept.")
        model = self.assemble(tokenizer, shape.pop("labels"), shape | learned)
        if inherits:
            model.load_state_dict(start.state_dict(), strict=False)  # only one of them may have layers for passages
        return model

    def _known_reach(self) -> int | None:
        """None if the data must decide."""
        if "reach" not in self.design:
            return 0
        return self.design["reach"] or None if self.settings.reach is None else self.settings.reach

    def _cut(self, document: Any, tokenizer: Any, reach: int) -> Sequence[Sentence]:
        """As it will be cut in use, where no relation tells the way."""
        limit, language = partial(too_long, tokenizer, tokenizer.model_max_length), self.design["language"]
        if not reach:
            return split_document(document, limit, language, as_raw_text=True)
        sentences = split_document(document | {"relations": []}, limit, language)
        return split_passages(document, sentences, partial(count_tokens, tokenizer), reach)


def _for_passages(args: Any, passages: Sequence[Any]) -> Any:
    """The batch size counts sentences, so that a step takes like time and memory for either kind of model."""
    args, sentences = copy(args), sum(len(passage.bounds) for passage in passages)
    args.per_device_train_batch_size = max(round(args.per_device_train_batch_size * len(passages) / sentences), 1)
    return args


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
