"""One fine-tuned encoder pass finds the entities of a sentence or a passage, their attributes and their relations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .base_registry import architecture
from .batching import pad
from .extraction_config import JointConfig
from .extraction_model import Entities, Extractor
from .joint_concepts import FactScorer, Grouper
from .joint_layers import EntityEncoder, Mentions, PairScorer, SpanScorer, label_set_loss
from .joint_windows import encode_in_windows, tokenize_passages
from .layers import Dropout, rare_labels
from .schema import Entity, Passage, Sentence, Span
from .text_cuts import find_words
from .text_sentences import MAX_ENTITIES
from .text_words import Example

_LONGEST_SPAN = 64
_ROUNDS = 2
# Attributes are so rare that, unweighted, the other losses drown them.
_ATTRIBUTE_WEIGHT = 10.0


@architecture("joint")
class JointModel(Extractor):
    """Each span of words is scored for each type, and as a part of a discontinuous entity. Links join the parts."""

    config: JointConfig
    config_class = JointConfig
    flags = Extractor.flags | {
        "frozen_layers",
        "head_dropout",
        "head_learning_rate",
        "mask_share",
        "substitute_share",
        "reverse_share",
        "reach",
    }
    defaults = Extractor.defaults | {
        "learning_rate": 6e-5,
        "head_learning_rate": 1e-3,
        "per_device_train_batch_size": 16,
        "num_train_epochs": 15,
        "head_dropout": 0.15,
        "mask_share": 0.15,
    }

    @classmethod
    def shape(cls, sentences: Sequence[Sentence], word_cuts: Sequence[str]) -> dict[str, Any]:
        entities = [(sentence.text, entity) for sentence in sentences for entity in sentence.entities]
        lengths = [len(find_words(text[start:end], word_cuts)) for text, one in entities for start, end in one.spans]
        return super().shape(sentences, word_cuts) | {
            "attributes": sorted({name for _, entity in entities for name in entity.attributes}),
            "max_span_words": min(max([*lengths, 8]), _LONGEST_SPAN),
            "discontinuous": any(len(entity.spans) > 1 for _, entity in entities),
            "groups_mentions": any(map(_repeats_a_concept, sentences)),
        }

    def add_new_layers(self) -> None:
        config = self.config
        width, types, dropout = config.encoder_config.hidden_size, len(config.entity_types), config.head_dropout
        self.dropout = Dropout(dropout)
        self.spans = SpanScorer(width, config.max_span_words, types + 1, dropout)
        self.entities = EntityEncoder(width, types + 1)  # a part has no type yet
        self.pairs: PairScorer | None = None
        if config.labels:
            self.pairs = (
                FactScorer(config, _ROUNDS) if config.reach else PairScorer(width, len(config.labels), _ROUNDS, dropout)
            )
        self.grouper = Grouper(dropout) if config.groups_mentions else None
        self.links = PairScorer(width, types, 0, dropout) if config.discontinuous else None
        self.attributes = rare_labels(self.entities.size, len(config.attributes)) if config.attributes else None

    def prepare(self, sentences: Sequence[Any], tokenizer: Any) -> list[Example]:
        if self.config.reach:
            return tokenize_passages(tokenizer, sentences, self.config.word_cuts)
        return super().prepare(sentences, tokenizer)

    def token_states(self, examples: Sequence[Example]) -> Tensor:
        if self.config.reach:
            return encode_in_windows(self.encode_rows, examples, self.device)
        return super().token_states(examples)

    def loss(self, examples: Sequence[Example], words: Tensor, epoch: int) -> Tensor:
        words, entities = self.dropout(words), [example.sentence.entities for example in examples]
        loss = self._span_loss(examples, words)
        if self.links and any(len(entity.spans) > 1 for own in entities for entity in own):
            loss = loss + self._link_loss(examples, words)
        if not any(entities):
            return loss
        mentions = self._mentions(examples, entities)
        states = self.entities(words, mentions)
        if self.config.reach:
            loss = loss + sum(self._passage_losses(examples, words))
        elif self.pairs:
            mask = self.pair_mask(entities)
            loss = loss + label_set_loss(self.pairs(words, states, mentions)[mask], self.gold_relations(examples)[mask])
        if self.attributes:
            truth = [[name in one.attributes for name in self.config.attributes] for own in entities for one in own]
            logits = self.attributes(states[mentions.mask])
            loss = loss + functional.binary_cross_entropy_with_logits(
                logits, logits.new_tensor(truth), reduction="sum", pos_weight=logits.new_tensor(_ATTRIBUTE_WEIGHT)
            )
        return loss

    def find_entities(self, examples: Sequence[Example], words: Tensor) -> Entities:
        thresholds, types = self.config.thresholds, self.config.entity_types
        logits, spans = self.score_spans(examples, words)
        # A span counts by the chance that it has any type, and takes the likeliest.
        whole, part = logits[:, :-1].logsumexp(1).sigmoid(), logits[:, -1].sigmoid()
        entities: list[list[Entity]] = [[] for _ in examples]
        taken: list[set[int]] = [set() for _ in examples]
        for (row, first, end, type_id), score in _best_first(
            whole, thresholds["entity"], spans, logits[:, :-1].argmax(1)
        ):
            if score > thresholds["overlap"] or taken[row].isdisjoint(range(first, end)):
                taken[row].update(range(first, end))
                entities[row].append(Entity(examples[row].character_spans([(first, end)]), types[type_id], (), score))
        if self.links:
            parts: dict[int, list[Entity]] = defaultdict(list)
            for (row, first, end), score in _best_first(part, thresholds["entity"], spans):
                parts[row].append(Entity(examples[row].character_spans([(first, end)]), "", (), score))
            for row, own in parts.items():
                entities[row] += self._join_parts(examples[row], words[row], sorted(own[:MAX_ENTITIES]))
        entities = [sorted(own[: max(MAX_ENTITIES, self.config.reach // 2)]) for own in entities]
        return self._with_attributes(examples, words, entities) if self.attributes and any(entities) else entities

    def score_pairs(self, examples: Sequence[Example], words: Tensor, entities: Entities) -> Tensor:
        if not isinstance(self.pairs, FactScorer):
            return self._score(self.pairs, examples, words, entities).sigmoid()
        most = max(map(len, entities))
        scores = words.new_zeros(len(examples), most, most, len(self.config.labels))
        for row, (example, own) in enumerate(zip(examples, entities, strict=True)):
            if own:
                passage = replace(cast(Passage, example.sentence), entities=[one._replace(concept=None) for one in own])
                logits, grid, *_ = self.pairs.score(passage, *self._alone(example, words[row], own))
                scores[row, : len(own), : len(own)] = grid.spread(logits.sigmoid())[0]
        return scores

    def score_spans(self, examples: Sequence[Example], words: Tensor) -> tuple[Tensor, Tensor]:
        sharing, _ = pad([example.pieces[:, 2] for example in examples], words.device)
        homes = [example.features.get("homes", [0] * len(example.words)) for example in examples]
        return self.spans(words, sharing, pad(homes, words.device, -1)[0])

    def relate(
        self, examples: Sequence[Example], words: Tensor, entities: Entities, threshold: float | None
    ) -> list[Sentence]:
        if self.config.reach:
            return [self._relate_passage(*one, threshold) for one in zip(examples, words, entities, strict=True)]
        return super().relate(examples, words, entities, threshold)

    def _score(
        self, scorer: PairScorer | None, examples: Sequence[Example], words: Tensor, entities: Entities
    ) -> Tensor:
        assert scorer is not None
        mentions = self._mentions(examples, entities)
        return scorer(words, self.entities(words, mentions), mentions)

    def _passage_losses(self, examples: Sequence[Example], words: Tensor) -> Iterator[Tensor]:
        for example, own in zip(examples, words, strict=True):
            if len((passage := cast(Passage, example.sentence)).entities) > 1:
                own, states, mentions = self._alone(example, own, passage.entities)
                if self.grouper:
                    yield self.grouper.loss(passage, states, mentions)
                if isinstance(self.pairs, FactScorer):
                    yield self.pairs.loss(passage, own, states, mentions)

    def _relate_passage(
        self, example: Example, words: Tensor, entities: Sequence[Entity], threshold: float | None
    ) -> Passage:
        passage = replace(cast(Passage, example.sentence), entities=list(entities), relations=[])
        if not entities:
            return passage
        words, states, mentions = self._alone(example, words, entities)
        if self.grouper and not passage.grouped:
            passage = self.grouper.group(passage, states, mentions)
        if isinstance(self.pairs, FactScorer) and (least := self.least_score(passage, threshold)) < 1:
            passage.relations = list(self.pairs.facts(passage, words, states, mentions, least))
        return passage

    def _alone(self, example: Example, words: Tensor, entities: Sequence[Entity]) -> tuple[Tensor, Tensor, Mentions]:
        """A batch of one: its words' states, its entities' states, and their places."""
        words, mentions = words[None, : len(example.words)], self._mentions([example], [entities])
        return words, self.entities(words, mentions), mentions

    def _mentions(self, examples: Sequence[Example], entities: Entities) -> Mentions:
        type_ids = {name: index for index, name in enumerate([*self.config.entity_types, ""])}
        shape = len(examples), max(map(len, entities)), max(len(example.words) for example in examples)
        inside = np.zeros(shape, bool)
        rows: list[list[tuple[int, int, int]]] = []
        for row, (example, own) in enumerate(zip(examples, entities, strict=True)):
            rows.append([])
            for column, entity in enumerate(own):
                ranges = example.word_ranges(entity.spans)
                rows[-1].append((ranges[0][0], ranges[-1][1] - 1, type_ids[entity.type]))
                for first, end in ranges:
                    inside[row, column, first:end] = True
        table, mask = pad(rows, self.device)
        return Mentions(table[..., 0], table[..., 1], table[..., 2], torch.from_numpy(inside).to(self.device), mask)

    def _span_loss(self, examples: Sequence[Example], words: Tensor) -> Tensor:
        logits, spans = self.score_spans(examples, words)
        types, longest = self.config.entity_types, self.config.max_span_words
        truth = torch.zeros(*words.shape[:2], longest + 1, len(types) + 1, dtype=torch.bool)
        for row, example in enumerate(examples):
            for entity in example.sentence.entities:
                for first, end in example.word_ranges(entity.spans):
                    if end - first <= longest:
                        truth[row, first, end - first, types.index(entity.type) if len(entity.spans) == 1 else -1] = (
                            True
                        )
        rows, firsts, ends = spans.unbind(1)
        return label_set_loss(logits, truth.to(self.device)[rows, firsts, ends - firsts])

    def _link_loss(self, examples: Sequence[Example], words: Tensor) -> Tensor:
        broken = [[one for one in example.sentence.entities if len(one.spans) > 1] for example in examples]
        spans = [sorted({span for entity in own for span in entity.spans}) for own in broken]
        parts = [[Entity((span,), "") for span in own] for own in spans]
        logits = self._score(self.links, examples, words, parts)
        truth = torch.zeros_like(logits, dtype=torch.bool)
        for row, own in enumerate(broken):
            for entity in own:
                for one, following in pairwise(map(spans[row].index, entity.spans)):
                    truth[row, one, following, self.config.entity_types.index(entity.type)] = True
        mask = self.pair_mask(parts).triu()
        return label_set_loss(logits[mask], truth[mask])

    def _join_parts(self, example: Example, words: Tensor, parts: Sequence[Entity]) -> Iterator[Entity]:
        """An entity starts with each link from a part that none leads to, and follows the likeliest links on."""
        logits = self._score(self.links, [example], words[None, : len(example.words)], [parts])[0]
        scores, type_ids = logits.logsumexp(-1).sigmoid().tolist(), logits.argmax(-1).tolist()
        spans: list[Span] = [part.spans[0] for part in parts]
        ranges = example.word_ranges(spans)
        following = {
            one: [
                other
                for other, (start, _) in enumerate(ranges)
                if end < start and scores[one][other] > self.config.thresholds["entity"]
            ]
            for one, (_, end) in enumerate(ranges)
        }
        for one in sorted(following.keys() - {other for others in following.values() for other in others}):
            for other in following[one]:
                chain = [one, other]
                while following[chain[-1]]:
                    chain.append(max(following[chain[-1]], key=scores[chain[-1]].__getitem__))
                score = min(scores[one][other], *(parts[index].score for index in chain))
                entity_type = self.config.entity_types[type_ids[one][other]]
                yield Entity(tuple(spans[index] for index in chain), entity_type, (), score)

    def _with_attributes(self, examples: Sequence[Example], words: Tensor, entities: list[list[Entity]]) -> Entities:
        assert self.attributes is not None
        mentions = self._mentions(examples, entities)
        holds = self.attributes(self.entities(words, mentions)).sigmoid() > self.config.thresholds["attribute"]
        for row, column, name in (holds & mentions.mask[..., None]).nonzero().tolist():
            entity = entities[row][column]
            entities[row][column] = entity._replace(attributes=(*entity.attributes, self.config.attributes[name]))
        return entities


def _repeats_a_concept(sentence: Sentence) -> bool:
    concepts = [entity.concept for entity in sentence.entities if entity.concept]
    return len(set(concepts)) < len(concepts)


def _best_first(scores: Tensor, threshold: float, *columns: Tensor) -> Iterator[tuple[list[int], float]]:
    """The rows of `columns` whose score passes the threshold."""
    passing = (scores > threshold).nonzero()[:, 0]
    passing = passing[scores[passing].argsort(descending=True, stable=True)]
    return zip(torch.column_stack(columns)[passing].tolist(), scores[passing].tolist(), strict=True)
