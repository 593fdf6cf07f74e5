"""Puts an extractor and its tokenizer together, from a backbone or from a trained model."""

import logging
from collections.abc import Sequence
from typing import Any

from tokenizers import normalizers
from transformers import PreTrainedTokenizerFast

from data_scripts import InputError
from modeling_klue_re import ARCHITECTURES, BaseModel, Extractor
from modeling_klue_re.pair_tokenizer import special_tokens
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_cuts import find_words, learn_word_cuts

from ..assembly import control_ids, encoder_of, longest_input, set_attention_dropout
from ..settings import Settings

logger = logging.getLogger(__name__)

_LONGEST_SPAN = 64


def word_tokenizer(settings: Settings, start: Any, start_tokenizer: Any) -> PreTrainedTokenizerFast:
    """The backbone's, which also composes letters: offsets must stay those of the text as it was saved."""
    if start_tokenizer.cls_token is None or start_tokenizer.sep_token is None:
        raise InputError("the backbone's tokenizer lacks a [CLS] or [SEP] token: use an encoder")
    backend, wanted = start_tokenizer.backend_tokenizer, settings.max_length
    if isinstance(start, Extractor):
        wanted = wanted or start_tokenizer.model_max_length
    else:
        own = [] if backend.normalizer is None else [backend.normalizer]
        backend.normalizer = normalizers.Sequence([normalizers.NFC(), *own])
    limit = longest_input(encoder_of(start), wanted)
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=limit, **special_tokens(start_tokenizer))


def assemble(settings: Settings, sentences: Sequence[Sentence], start: Any, tokenizer: Any, language: str) -> Extractor:
    """A trained start of the same kind keeps its new layers, if the data needs no type or label that it lacks."""
    model_class, encoder = ARCHITECTURES[settings.architecture or ""], encoder_of(start)
    set_attention_dropout(encoder.config, settings.attention_dropout)
    cuts = learn_word_cuts(sentences, getattr(start.config, "word_cuts", ()))
    shape = _shape(sentences, cuts)
    options: dict[str, Any] = {}
    if settings.architecture == "maja":
        shape = {name: shape[name] for name in ("entity_types", "labels", "symmetric_labels")}
        if not shape["labels"]:
            raise InputError("maja needs relations to learn from. For entities alone, use --architecture joint")
        for name in "parser", "negatives_per_positive":
            if value := getattr(settings, name) or getattr(start.config, name, None):
                options[name] = value
    inherits = type(start) is model_class and all(_covers(getattr(start.config, name), shape[name]) for name in shape)
    if inherits:
        shape = {name: getattr(start.config, name) for name in shape}
    elif isinstance(start, BaseModel):
        logger.info("The starting model's other layers do not fit this data, so only its encoder is kept.")
    labels = shape.pop("labels")
    config = model_class.config_class(
        encoder_config=encoder.config,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        head_dropout=settings.head_dropout,
        language=language,
        word_cuts=cuts,
        **control_ids(tokenizer),
        **shape,
        **options,
    )
    model = model_class.from_encoder(config, encoder)
    if inherits:
        model.load_state_dict(start.state_dict())
    return model


def _shape(sentences: Sequence[Sentence], cuts: Sequence[str]) -> dict[str, Any]:
    entities = [entity for sentence in sentences for entity in sentence.entities]
    relations = [relation for sentence in sentences for relation in sentence.relations]
    lengths = [
        len(find_words(one.text[slice(*span)], cuts)) for one in sentences for e in one.entities for span in e.spans
    ]
    if too_long := sum(length > _LONGEST_SPAN for length in lengths):
        logger.warning(f"warning: {too_long:,} entities have over {_LONGEST_SPAN} words, and joint cannot find such")
    return {
        "entity_types": sorted({entity.type for entity in entities}),
        "labels": sorted({relation.label for relation in relations}),
        "symmetric_labels": sorted({relation.label for relation in relations if relation.symmetric}),
        "attributes": sorted({name for entity in entities for name in entity.attributes}),
        "max_span_words": min(max(*lengths, 8), _LONGEST_SPAN),
        "discontinuous": any(len(entity.spans) > 1 for entity in entities),
    }


def _covers(known: Any, needed: Any) -> bool:
    return set(known) >= set(needed) if isinstance(needed, list) else known >= needed
