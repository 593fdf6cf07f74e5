"""Loads what finds entities, and fills in the types that records lack."""

import logging
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, cast

from data_scripts import Data
from data_scripts.reading import Table
from data_scripts.rows.columns import LabelUse
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.extraction_tagger import OUTSIDE, EntityTagger, Tagger
from modeling_klue_re.schema import Sentence

from .loading import best_device, check_vocabulary, load_config, load_model, plain_errors
from .progress import progress
from .word_list import WordList, read_word_lists

logger = logging.getLogger(__name__)

_ROLES = ("subject_entity", "object_entity")
# Characters on each side of an entity, so that it lies within the tagger's tokens however long the sentence is.
_CONTEXT = 200


def load_tagger(name: str, renamed: Mapping[str, str], wanted: Sequence[str] = (), device: Any = None) -> EntityTagger:
    """`name` may also be a model of ours that has a NER model inside."""
    device, is_ours = device or best_device(), getattr(load_config(name), "tagger_config", None)
    with plain_errors(name):
        if is_ours:
            model, tokenizer = load_model(name)
            return cast(EntityTagger, EntityTagger.inside(model.to(device), tokenizer, renamed, wanted))
        tagger = EntityTagger.load(name, renamed, wanted, device)
        check_vocabulary(tagger.tokenizer)
    return tagger


def tagger_for(
    wanted: Sequence[str],
    device: Any,
    ner_model: str | None,
    ner_types: Mapping[str, str] | None,
    word_list: Any,
    own: Tagger | None = None,
) -> Tagger | None:
    """What finds entities of the `wanted` types. `ner_model` takes the place of the relation model's `own`."""
    tagger = load_tagger(ner_model, ner_types or {}, wanted, device) if ner_model else own
    return tagger if word_list is None else WordList(read_word_lists(word_list, wanted), tagger)


def with_types(source: Data, labels: LabelUse, tagger: Tagger) -> Data:
    """`source`, with a type on each entity. Types that it has stay."""
    records: list[Any] = list(source.records(labels=labels))
    untyped = [(record["sentence"], record[role]) for record in records for role in _ROLES if not record[role]["type"]]
    waiting, unseen = iter(progress(untyped, "finding types", unit="entities")), 0
    while window := list(islice(waiting, WINDOW)):
        sentences, spans = [], []
        for text, entity in window:
            start, end = entity["start_idx"], entity["end_idx"] + 1
            offset = max(start - _CONTEXT, 0)
            sentences.append(Sentence(text[offset : end + _CONTEXT]))
            spans.append((start - offset, end - offset))
        for (_, entity), (entity_type, seen) in zip(window, tagger.classify(sentences, spans), strict=True):
            entity["type"] = entity_type
            unseen += not seen
    if untyped:
        logger.info(f"{source}: filled in {len(untyped):,} entity types.")
    if unseen and not tagger.fallback:
        logger.warning(
            f"warning: the NER model sees no entity in {unseen:,} of them, which get its likeliest type. "
            f"--ner_types {OUTSIDE}=TYPE gives them that one instead."
        )
    return Data(Table(str(source), records, is_read=True), source.options)
