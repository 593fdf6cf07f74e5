"""What the models that find entities and relations share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerFast

from .base_model import EncoderModel
from .batching import pad, token_batches, token_budget
from .encoder_projections import unchanging_weights
from .extraction_config import ExtractorConfig
from .extraction_pipeline import EXTRACTION_TASK, ExtractionPipeline
from .pair_input import check_type
from .schema import Entity, Relation, Sentence
from .text_words import Example, tokenize, word_means

_PAIRS_PER_TOKEN = 8

Entities = Sequence[Sequence[Entity]]
"""Those of each sentence of a batch."""


class Extractor(EncoderModel):
    """Reads each word's mean state, finds the entities, and then scores every pair of them."""

    config: ExtractorConfig
    config_class: type[ExtractorConfig]
    layers_read = 1
    several_labels = True  # on one pair
    tokenizer_class = PreTrainedTokenizerFast
    pipeline = EXTRACTION_TASK, ExtractionPipeline
    reads = "documents"
    flags = frozenset({"language"})
    defaults: ClassVar[dict[str, Any]] = {"eval_steps": 0.2, "save_steps": 0.2}

    @classmethod
    def shape(cls, sentences: Sequence[Sentence], word_cuts: Sequence[str]) -> dict[str, Any]:
        """The `labels`, and those of the config's values that size the layers, for these training sentences."""
        relations = [relation for sentence in sentences for relation in sentence.relations]
        return {
            "entity_types": sorted({entity.type for sentence in sentences for entity in sentence.entities}),
            "labels": sorted({relation.label for relation in relations}),
            "symmetric_labels": sorted({relation.label for relation in relations if relation.symmetric}),
        }

    def find_entities(self, examples: Sequence[Example], words: Tensor) -> Entities:
        """`words` holds their states, `[batch, words, hidden_size]`."""
        raise NotImplementedError

    def score_pairs(self, examples: Sequence[Example], words: Tensor, entities: Entities) -> Tensor:
        """Probabilities `[batch, subjects, objects, labels]`."""
        raise NotImplementedError

    def loss(self, examples: Sequence[Example], words: Tensor, epoch: int) -> Tensor:
        """The sum over the sentences."""
        raise NotImplementedError

    def prepare(self, sentences: Sequence[Sentence], tokenizer: Any) -> list[Example]:
        return tokenize(tokenizer, tokenizer.model_max_length, sentences, self.config.word_cuts)

    def calibrate(self, examples: Sequence[Example]) -> None:
        """Learn from the training sentences whatever needs no gradient."""

    def expressible(self, length: int, entities: Sequence[list[int]]) -> list[list[int]]:
        """What perfect layers would find of these entities, each given as its words."""
        return list(entities)

    def forward(self, examples: Sequence[Example], epoch: int = 0) -> dict[str, Tensor]:
        """The training loss, for each sentence. To predict, use `annotate` or the pipeline."""
        words = self.word_states(examples)
        with torch.autocast(words.device.type, enabled=False):
            return {"loss": self.loss(examples, words, epoch) / len(examples)}

    def word_states(self, examples: Sequence[Example]) -> Tensor:
        """`[batch, words, width]`, with zeros for padding."""
        if "states" in examples[0].features:
            states = [example.features["states"] for example in examples]
            return pad_sequence(states, batch_first=True).to(self.device)
        return word_means(self.token_states(examples), examples)

    def token_states(self, examples: Sequence[Example]) -> Tensor:
        return self.encode_rows([example.ids for example in examples])

    def encode_rows(self, rows: Sequence[list[int]]) -> Tensor:
        ids, mask = pad(rows, self.device, self.config.encoder_config.pad_token_id or 0)
        return self.encode(ids, mask, mask, self.layers_read)

    @torch.no_grad()
    def keep_states(self, examples: Sequence[Example]) -> None:
        """Run the encoder now, and never again for these."""
        different = {_input(example): example for example in examples if "states" not in example.features}
        for _, batch in self._batches(list(different.values())):
            for example, states in zip(batch, self.word_states(batch).cpu(), strict=True):
                example.features["states"] = states[: len(example.words)].clone()
        for example in examples:
            example.features["states"] = different.get(_input(example), example).features["states"]

    @torch.inference_mode()
    @unchanging_weights()
    def annotate(self, examples: Sequence[Example], threshold: float | None = None) -> list[Sentence]:
        """Each sentence with its relations, and with its entities unless they are given.

        `threshold` is the least score of a relation, in place of the config's.
        """
        done = [example.sentence for example in examples]
        for entity_type in {entity.type for sentence in done if sentence.given for entity in sentence.entities}:
            check_type(entity_type, self.config.entity_types)
        for rows, batch in self._batches(examples):
            words = self.word_states(batch)
            entities: Entities = [example.sentence.entities for example in batch]
            if not all(example.sentence.given for example in batch):
                found = zip(batch, self.find_entities(batch, words), strict=True)
                entities = [example.sentence.entities if example.sentence.given else own for example, own in found]
            for row, sentence in zip(rows, self.relate(batch, words, entities, threshold), strict=True):
                done[row] = sentence
        return done

    def relate(
        self, examples: Sequence[Example], words: Tensor, entities: Entities, threshold: float | None
    ) -> list[Sentence]:
        """Each sentence with these entities, and with the relations between them."""
        results = zip(examples, entities, self._relations(examples, words, entities, threshold), strict=True)
        return [replace(one.sentence, entities=list(own), relations=related) for one, own, related in results]

    def least_score(self, sentence: Sentence, threshold: float | None) -> float:
        return (
            self.config.thresholds["given_relation" if sentence.given else "relation"]
            if threshold is None
            else threshold
        )

    def gold_relations(self, examples: Sequence[Example]) -> Tensor:
        """The truth, in the shape of `score_pairs`."""
        labels, most = self.config.labels, max(len(example.sentence.entities) for example in examples)
        truth = torch.zeros(len(examples), most, most, len(labels), dtype=torch.bool)
        for row, example in enumerate(examples):
            for subject, object_, label, *_ in example.sentence.relations:
                truth[row, subject, object_, labels.index(label)] = True
        return (truth | truth.transpose(1, 2) & self._is_symmetric()).to(self.device)

    def pair_mask(self, entities: Entities) -> Tensor:
        """The pairs of two real and different entities."""
        counts = torch.tensor([len(own) for own in entities])
        real = torch.arange(int(counts.max())) < counts[:, None]
        return (real[:, :, None] & real[:, None] & ~torch.eye(real.shape[1], dtype=torch.bool)).to(self.device)

    def _batches(self, examples: Sequence[Example]) -> list[tuple[list[int], list[Example]]]:
        batches = token_batches([len(example.ids) for example in examples], token_budget(self.device))
        return [(rows, [examples[row] for row in rows]) for rows in batches]

    def _is_symmetric(self) -> Tensor:
        return torch.tensor([label in self.config.symmetric_labels for label in self.config.labels], dtype=torch.bool)

    def _relations(
        self, examples: Sequence[Example], words: Tensor, entities: Entities, threshold: float | None
    ) -> list[list[Relation]]:
        """A group's pairs are padded to those of its fullest sentence, so a crowded one gets a small group."""
        relations: list[list[Relation]] = [[] for _ in examples]
        waiting = [row for row, own in enumerate(entities) if len(own) > 1 and self.config.labels and threshold != 1]
        waiting.sort(key=lambda row: -len(entities[row]))
        while waiting:
            size = max(_PAIRS_PER_TOKEN * token_budget(self.device) // len(entities[waiting[0]]) ** 2, 1)
            rows, waiting = waiting[:size], waiting[size:]
            group = [examples[row] for row in rows]
            states = words[rows, : max(len(example.words) for example in group)]
            chosen = self._choose(group, states, [entities[row] for row in rows], threshold)
            for row, found in zip(rows, chosen, strict=True):
                relations[row] = found
        return relations

    def _choose(
        self, examples: Sequence[Example], words: Tensor, entities: Entities, threshold: float | None
    ) -> list[list[Relation]]:
        relations: list[list[Relation]] = [[] for _ in examples]
        labels, symmetric = self.config.labels, self._is_symmetric()
        scores = (self.score_pairs(examples, words, entities) * self.pair_mask(entities)[..., None]).float().cpu()
        scores = torch.where(symmetric, (scores + scores.transpose(1, 2)) / 2, scores)
        chosen = torch.zeros_like(scores, dtype=torch.bool).scatter_(-1, scores.argmax(-1, keepdim=True), True)
        if self.several_labels:
            chosen |= scores > 0.5
        if self.config.scores_triples:
            trust = pad_sequence([torch.tensor([entity.score for entity in own]) for own in entities], batch_first=True)
            scores = scores * trust[:, :, None, None] * trust[:, None, :, None]
        least = [self.least_score(example.sentence, threshold) for example in examples]
        chosen &= scores > torch.tensor(least)[:, None, None, None]
        chosen &= ~(symmetric & torch.ones(scores.shape[1:3], dtype=torch.bool).tril()[..., None])
        for (row, subject, object_, label), score in zip(
            chosen.nonzero().tolist(), scores[chosen].tolist(), strict=True
        ):
            name = labels[label]
            relations[row].append(Relation(subject, object_, name, score, name in self.config.symmetric_labels))
        return relations


def _input(example: Example) -> tuple[tuple[int, ...], bytes]:
    """All that its words' states depend on."""
    return tuple(example.ids), example.pieces.tobytes()
