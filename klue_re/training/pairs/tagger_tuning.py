"""Teaches a NER model the user's entities: their types, and where they start and end."""

import logging
import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import batched
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup, set_seed

from modeling_klue_re.batching import pad
from modeling_klue_re.extraction_tagger import OUTSIDE, EntityTagger
from modeling_klue_re.pair_input import spelled_as_in
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import Example, tokenize

from ...progress import progress

logger = logging.getLogger(__name__)

_BATCH, _MOST_STEPS = 4, 500  # for each of two stages
_EPOCHS, _EPOCHS_FOR_NEW_TYPES = 3, 8
_RATE, _CLASSIFIER_RATE = 1e-4, 1e-3
_HELD_OUT = 5  # one sentence in so many
_NOISE = 0.05  # of F1, on so few sentences
_UNLIKELY = 4.0  # taken off the logit of a new label, so that adding it changes no answer


def tuned_tagger(start: EntityTagger, documents: Iterable[Any], types: Sequence[str]) -> EntityTagger:
    """One for just these `types`. It is left untrained if training makes it clearly worse on held-out sentences."""
    sentences: list[Sentence] = []
    for document in documents:
        own = split_document(document | {"relations": []}, start.too_long)
        for sentence in own:
            respelled = (one._replace(type=spelled_as_in(one.type, types)) for one in sentence.entities)
            sentence.entities = [one for one in respelled if one.type in types]
        if any(sentence.entities for sentence in own):  # or else it may be waiting for its annotator
            sentences += own
    Random(0).shuffle(sentences)
    marked, cut = _marked(sentences), len(sentences) // _HELD_OUT
    known = [name and spelled_as_in(name, types) for name in start.types]
    untrained = _for_types(start, known, types, marked)
    if not sentences:
        return untrained
    epochs = _EPOCHS if set(marked) <= set(known) else _EPOCHS_FOR_NEW_TYPES
    _train(tagger := deepcopy(untrained), sentences[cut:], epochs)
    if held := sentences[:cut]:
        before, after = _f1(untrained, held), _f1(tagger, held)
        logger.info(f"On {cut:,} held-out sentences, the entities' F1 is {before:.2f} untuned and {after:.2f} tuned.")
        if after < before - _NOISE:
            logger.info("So the NER model is kept as it was.")
            return untrained
    _train(tagger, sentences, epochs)
    return tagger


def _marked(sentences: Iterable[Sentence]) -> list[str]:
    """The types that have examples. Of the others, the sentences say nothing."""
    return sorted({entity.type for sentence in sentences for entity in sentence.entities})


def _for_types(
    start: EntityTagger, spelled: Sequence[str | None], types: Sequence[str], marked: Sequence[str]
) -> EntityTagger:
    """Its labels take their `spelled` types, and those of other types become `O`. The `marked` ones are added."""
    model = start.model
    labels = [
        _label(name, opens) if name in types else OUTSIDE for name, opens in zip(spelled, start.opens, strict=True)
    ]
    new = [label for name in marked for opens in (True, False) if (label := _label(name, opens)) not in labels]
    classifier: nn.Linear = model.classifier
    for name, shift in ("weight", 0.0), ("bias", _UNLIKELY):
        rows = getattr(classifier, name).detach()
        like_any_entity = rows[[bool(one) for one in spelled]].mean(0) - shift
        setattr(classifier, name, nn.Parameter(torch.cat([rows, like_any_entity.expand(len(new), *rows.shape[1:])])))
    model.config.id2label = dict(enumerate(labels + new))
    model.config.label2id = {label: number for number, label in model.config.id2label.items()}
    return EntityTagger(model, start.tokenizer)


def _label(entity_type: str | None, opens: bool) -> str:
    return f"{'B' if opens else 'I'}-{entity_type}"


def _train(tagger: EntityTagger, sentences: Sequence[Sentence], epochs: int) -> None:
    """The lower half stays as it is, which is faster and forgets less."""
    set_seed(0)
    model, examples = tagger.model.train(), tokenize(tagger.tokenizer, tagger.limit, sentences)
    model.requires_grad_(False).classifier.requires_grad_()
    upper = [
        weight.requires_grad_()
        for name, weight in model.named_parameters()
        if (layer := re.search(r"\.layers?\.(\d+)\.", name)) and 2 * int(layer[1]) >= model.config.num_hidden_layers
    ]
    groups = [{"params": upper, "lr": _RATE}, {"params": [*model.classifier.parameters()], "lr": _CLASSIFIER_RATE}]
    orders = (Random(epoch).sample(examples, len(examples)) for epoch in range(epochs))
    batches = [batch for order in orders for batch in batched(order, _BATCH)][:_MOST_STEPS]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    marked = _marked(sentences)
    labels = zip(tagger.types, tagger.opens, strict=True)
    meanings = [_label(name, opens) if name in marked else OUTSIDE for name, opens in labels]
    for batch in progress(batches, "tuning the NER model", unit="steps"):
        _loss(tagger, batch, meanings).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()


def _loss(tagger: EntityTagger, batch: Sequence[Example], meanings: Sequence[str]) -> Tensor:
    """Several of the model's labels may mean the same, and then their chances add up."""
    model = tagger.model
    ids, mask = pad([example.ids for example in batch], model.device, tagger.tokenizer.pad_token_id)
    logits = model(input_ids=ids, attention_mask=mask).logits
    by_word = torch.cat([own[example.pieces[:, 0]] for own, example in zip(logits, batch, strict=True)])
    is_right = mask.new_tensor([[one == tag for one in meanings] for example in batch for tag in _tags(example)])
    return (by_word.logsumexp(1) - by_word.masked_fill(~is_right, -torch.inf).logsumexp(1)).mean()


def _tags(example: Example) -> list[str]:
    """Of entities that overlap, the longest counts."""
    tags = [OUTSIDE] * len(example.words)
    for entity in sorted(example.sentence.entities, key=lambda one: one.end - one.start):
        for first, end in example.word_ranges(entity.spans):
            tags[first:end] = [_label(entity.type, word == first) for word in range(first, end)]
    return tags


def _f1(tagger: EntityTagger, sentences: Sequence[Sentence]) -> float:
    both, marked = ([sentence.entities for sentence in sentences], tagger.find(sentences)), _marked(sentences)
    gold, found = (
        {(row, one.spans, one.type) for row, own in enumerate(side) for one in own if one.type in marked}
        for side in both
    )
    return 2 * len(gold & found) / max(len(gold) + len(found), 1)
