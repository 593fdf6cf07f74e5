"""The UH-MAJA-KD system: frozen BERT features and a parse, read by one network for entities and one for relations."""

import random
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .base_registry import architecture
from .batching import WINDOW, pad
from .extraction_config import MajaConfig
from .extraction_model import Entities, Extractor
from .maja_layers import EntityNetwork, RelationNetwork, Standardizer, Words, symbol_id
from .maja_parsing import load_parser
from .maja_tags import TAGS, decode, encode
from .schema import Entity, Sentence, Span
from .text_sentences import MAX_ENTITIES
from .text_words import Example, align, read_sentences

_LONGEST_WORD = 32


@architecture("maja")
class MajaModel(Extractor):
    config: MajaConfig
    config_class = MajaConfig
    several_labels = False
    trains_encoder = False
    flags = Extractor.flags | {"parser", "negatives_per_positive"}
    defaults = Extractor.defaults | {
        "model_name_or_path": "google-bert/bert-base-multilingual-uncased",
        "learning_rate": 3e-3,
        "weight_decay": 0,
        "max_grad_norm": 0,
        "warmup_steps": 0,
        "per_device_train_batch_size": 8,
        "num_train_epochs": 16,
    }

    @classmethod
    def shape(cls, sentences: Sequence[Sentence], word_cuts: Sequence[str]) -> dict[str, Any]:
        if not any(sentence.relations for sentence in sentences):
            raise ValueError("maja needs relations to learn from. For entities alone, use --architecture joint")
        return super().shape(sentences, word_cuts)

    def add_new_layers(self) -> None:
        config, width = self.config, self.config.encoder_config.hidden_size
        self.layers_read = min(4, config.encoder_config.num_hidden_layers)
        self.standardizer = Standardizer(self.layers_read * width)
        self.task_a = EntityNetwork(self.layers_read * width, len(config.entity_types))
        self.task_b = RelationNetwork(width, len(config.entity_types), len(config.labels))

    def prepare(self, sentences: Sequence[Sentence], tokenizer: Any) -> list[Example]:
        readings = read_sentences(tokenizer, sentences)
        parses = list(load_parser(self.config.parser)([one.text for one in readings], self.config.word_cuts))
        examples = align(tokenizer, tokenizer.model_max_length, sentences, readings, [parse.words for parse in parses])
        for example, reading, parse in zip(examples, readings, parses, strict=True):
            spellings = (unicodedata.normalize("NFC", reading.text[start:end]) for start, end in parse.words)
            ancestries = [parse.ancestry(word) for word in range(len(parse.words))]
            labels = (map(symbol_id, column) for column in (parse.parts_of_speech, parse.dependencies))
            example.features = {
                "letters": [np.array([symbol_id(letter) for letter in word[:_LONGEST_WORD]]) for word in spellings],
                "syntax": np.array(list(zip(*labels, parse.heads, map(len, ancestries), strict=True))),
                "ancestries": ancestries,
            }
        return examples

    def calibrate(self, examples: Sequence[Example]) -> None:
        sample = examples[:: -(-len(examples) // WINDOW)]
        self.standardizer.fit(torch.cat([example.features["states"] for example in sample]))

    def expressible(self, length: int, entities: Sequence[list[int]]) -> list[list[int]]:
        return decode(encode(length, entities))

    def loss(self, examples: Sequence[Example], words: Tensor, epoch: int) -> Tensor:
        """The two networks share no weight, so the sum of their losses trains each as if alone."""
        batch, entities = self._words(examples, words), [example.sentence.entities for example in examples]
        tags, types = self._tags(examples, entities)
        states = self.task_a(batch)
        loss = self.task_a.tags.loss(states, batch.mask, tags) + self.task_a.types.loss(states, batch.mask, types)

        truth = self.gold_relations(examples)
        chosen = truth.any(-1).cpu()
        unrelated = self.pair_mask(entities).cpu() & ~chosen
        for row, example in enumerate(examples):
            negatives = unrelated[row].nonzero().tolist()
            count = min(self.config.negatives_per_positive * max(int(chosen[row].sum()), 1), len(negatives))
            draw = random.Random(f"{epoch // self.config.redraw_epochs} {example.sentence.text}")
            for subject, object_ in draw.sample(negatives, count):
                chosen[row, subject, object_] = True
        if not chosen.any():
            return loss
        logits = self._pair_logits(examples, batch, entities, chosen, tags, types)
        return loss + functional.binary_cross_entropy_with_logits(logits, truth[chosen].to(logits), reduction="sum")

    def find_entities(self, examples: Sequence[Example], words: Tensor) -> Entities:
        batch = self._words(examples, words)
        states = self.task_a(batch)
        tag_ids = self.task_a.tags.decode(states, batch.mask).tolist()
        type_chances = self.task_a.types.marginals(states, batch.mask)[..., 1:].float().cpu().numpy()
        entities = []
        for example, ids, chances in zip(examples, tag_ids, type_chances, strict=True):
            tags, found = "".join(TAGS[index] for index in ids[: len(example.words)]), []
            for numbers in decode(tags)[:MAX_ENTITIES]:
                # A shared word has the type of the shortest of its entities, so it speaks for no other.
                scores = chances[[word for word in numbers if tags[word] != "V"] or numbers].mean(0)
                entity_type = self.config.entity_types[scores.argmax()]
                found.append(Entity(example.character_spans(_ranges(numbers)), entity_type, (), float(scores.max())))
            entities.append(found)
        return entities

    def score_pairs(self, examples: Sequence[Example], words: Tensor, entities: Entities) -> Tensor:
        mask, (tags, types) = self.pair_mask(entities), self._tags(examples, entities)
        scores = words.new_zeros(*mask.shape, len(self.config.labels))
        scores[mask] = self._pair_logits(examples, self._words(examples, words), entities, mask, tags, types).sigmoid()
        return scores

    def _words(self, examples: Sequence[Example], states: Tensor) -> Words:
        letters, _ = pad([word for example in examples for word in example.features["letters"]], self.device)
        syntax, mask = pad([example.features["syntax"] for example in examples], self.device)
        syntax[..., 2] += (mask.sum(1).cumsum(0) - mask.sum(1))[:, None]
        parts_of_speech, dependencies, parents, lines = syntax[mask].unbind(1)
        return Words(self.standardizer(states[mask]), letters, parts_of_speech, dependencies, parents, lines - 1, mask)

    def _tags(self, examples: Sequence[Example], entities: Entities) -> tuple[Tensor, Tensor]:
        """Each word's BMEWO-V tag, and its type or 0."""
        rows = []
        for example, own in zip(examples, entities, strict=True):
            words = [example.word_numbers(entity.spans) for entity in own]
            row = np.array([(TAGS.index(tag), 0) for tag in encode(len(example.words), words)])
            for numbers, entity in sorted(zip(words, own, strict=True), key=lambda item: -len(item[0])):
                row[numbers, 1] = 1 + self.config.entity_types.index(entity.type)
            rows.append(row)
        table, _ = pad(rows, self.device)
        return table[..., 0], table[..., 1]

    def _pair_logits(
        self, examples: Sequence[Example], batch: Words, entities: Entities, chosen: Tensor, tags: Tensor, types: Tensor
    ) -> Tensor:
        lines, offset = [], 0
        for example, own in zip(examples, entities, strict=True):
            ancestries = example.features["ancestries"]
            # An entity stands in the tree as its highest word.
            highest = (min((ancestries[word] for word in example.word_numbers(one.spans)), key=len) for one in own)
            lines.append([[offset + word for word in line] for line in highest])
            offset += len(example.words)
        paths = [_path(lines[row][subject], lines[row][object_]) for row, subject, object_ in chosen.nonzero().tolist()]
        return self.task_b(batch, tags[batch.mask], types[batch.mask], *pad(paths, self.device))


def _path(up: list[int], down: list[int]) -> list[int]:
    """Through the lowest word that two ancestries share."""
    shared = len(set(up).intersection(down))
    return up[: len(up) - shared + 1] + down[: len(down) - shared][::-1]


def _ranges(numbers: Sequence[int]) -> list[Span]:
    runs = ([word for _, word in run] for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0]))
    return [(run[0], run[-1] + 1) for run in runs]
