"""The joint model's layers for a passage: from mentions to concepts, and from concepts to facts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .extraction_config import JointConfig
from .joint_candidates import LIKENESSES, SAME_NAME, Candidates, likenesses
from .joint_layers import ENTITY_SIZE, PAIR_SIZE, Grid, Mentions, PairScorer, embedding, label_set_loss
from .layers import Dropout, rare_labels
from .schema import Passage, Relation

_KEY_SIZE = 64
_MOST = 8  # counts and distances that are told apart
_MOST_LABELS = 4  # on one pair
_EVIDENCE_SHARE = 0.5  # of the weight of a fact's best pair of mentions


class Grouper(nn.Module):
    """Each mention joins the likeliest earlier one of its type, or starts a concept.

    A mention weighs names and distances for itself: a pronoun cares for the one, and a name for the other.
    """

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.roles = nn.Linear(ENTITY_SIZE, 2 * _KEY_SIZE + _MOST)
        self.names = rare_labels(ENTITY_SIZE, len(LIKENESSES))
        nn.init.constant_(self.names.bias[SAME_NAME:], 2.0)

    def forward(self, passage: Passage, entities: Tensor, mentions: Mentions) -> Tensor:
        """Logits `[mentions, mentions + 1]`. The last column is for none."""
        entities, types = self.dropout(entities[0]), mentions.types[0]
        query, key, distances = self.roles(entities).split([_KEY_SIZE, _KEY_SIZE, _MOST], -1)
        rank = mentions.first[0].argsort(stable=True).argsort()
        back = rank[:, None] - rank
        logits = query @ key.T * _KEY_SIZE**-0.5 + distances.gather(1, _bucket(back.clamp(min=1) - 1))
        logits = logits + self.names(entities).gather(1, rank.new_tensor(likenesses(passage)))
        return functional.pad(logits.masked_fill((back <= 0) | (types[:, None] != types), -torch.inf), (0, 1))

    def loss(self, passage: Passage, entities: Tensor, mentions: Mentions) -> Tensor:
        """Any earlier mention of the same concept will do."""
        logits = self(passage, entities, mentions)
        concepts = mentions.first.new_tensor(Candidates(passage).concepts)
        truth = (concepts[:, None] == concepts) & logits[:, :-1].isfinite()
        truth = torch.cat([truth, ~truth.any(1, keepdim=True)], 1)
        return (logits.logsumexp(1) - logits.masked_fill(~truth, -torch.inf).logsumexp(1)).sum()

    def group(self, passage: Passage, entities: Tensor, mentions: Mentions) -> Passage:
        choices, concepts = self(passage, entities, mentions).argmax(1).tolist(), dict[int, str]()
        for number in mentions.first[0].argsort(stable=True).tolist():
            concepts[number] = concepts.get(choices[number], str(number))
        return replace(
            passage, entities=[one._replace(concept=concepts[at]) for at, one in enumerate(passage.entities)]
        )


class Scored(NamedTuple):
    """A passage's pairs of concepts, and the pairs of mentions that they were read at."""

    logits: Tensor  # [concept pairs, labels]
    grid: Grid
    concepts: Tensor  # of each mention
    near: Grid
    owners: Tensor  # each mention pair's concept pair
    weights: Tensor  # the log of each mention pair's share in that


class FactScorer(PairScorer):
    """Scores pairs of concepts. It learns which mentions express a fact, by attending to the pairs of them."""

    def __init__(self, config: JointConfig, rounds: int) -> None:
        width = config.encoder_config.hidden_size
        super().__init__(width, len(config.labels), rounds, config.head_dropout)
        self.labels, self.symmetric_labels = config.labels, config.symmetric_labels
        self.concept = nn.Linear(ENTITY_SIZE, ENTITY_SIZE)
        self.frequency, self.first_sentence = embedding(_MOST, ENTITY_SIZE), embedding(_MOST, ENTITY_SIZE)
        self.sentences_apart = embedding(2 * _MOST + 1, PAIR_SIZE)
        self.likeness = embedding(len(LIKENESSES), PAIR_SIZE)
        self.meetings = embedding(_MOST, PAIR_SIZE)
        self.weigh = nn.Sequential(nn.GELU(), nn.Linear(PAIR_SIZE, 1, bias=False))
        self.queries = nn.Linear(ENTITY_SIZE, 2 * _KEY_SIZE)
        self.keys_and_values = nn.Linear(width, _KEY_SIZE + PAIR_SIZE, bias=False)

    def score(self, passage: Passage, words: Tensor, entities: Tensor, mentions: Mentions) -> Scored:
        """The tensors are batches of this one passage."""
        candidates, device = Candidates(passage), words.device
        concepts, homes, alike = (
            torch.from_numpy(one).to(device) for one in (candidates.concepts, candidates.homes, likenesses(passage))
        )
        grid, near = (
            Grid(torch.from_numpy(mask).to(device)[None])
            for mask in (candidates.concept_pairs, candidates.mention_pairs)
        )
        pooled = self.concept(_log_sum_exp(entities[0], concepts)) + self.frequency(_bucket(concepts.bincount() - 1))
        pooled = pooled + self.first_sentence(_bucket(_reduce(homes, concepts, "amin")))

        apart = homes[near.objects] - homes[near.subjects]
        local = self.states(words, entities + pooled[concepts], mentions, near)
        local = local + self.sentences_apart(apart.clamp(-_MOST, _MOST) + _MOST)
        local = local + self.likeness(alike[near.subjects, near.objects])
        owners = grid.number_of(concepts[near.subjects], concepts[near.objects])
        weights = self.weigh(local)[:, 0] - 2 * apart.abs().log1p()  # until it knows better, the nearest pair counts
        weights = weights - _log_sum_exp(weights, owners)[owners]

        pairs = _reduce(weights.exp()[:, None] * local, owners, "sum")
        pairs = pairs + self.meetings(_reduce((apart == 0).long(), owners, "sum").clamp(max=_MOST - 1))
        pairs = pairs + self._context(words[0], pooled, mentions, concepts, grid)
        return Scored(self.logits(pairs, grid), grid, concepts, near, owners, weights)

    def loss(self, passage: Passage, words: Tensor, entities: Tensor, mentions: Mentions) -> Tensor:
        """Where a fact has evidence, the weight belongs on the mentions in it."""
        logits, grid, concepts, near, owners, weights = self.score(passage, words, entities, mentions)
        of, (_, count, _) = concepts.tolist(), grid.shape
        truth = torch.zeros(count, count, len(self.labels), dtype=torch.bool)
        supports = torch.zeros(count, count, len(passage.bounds), dtype=torch.bool)
        for fact in passage.relations:
            ends = of[fact.subject], of[fact.object]
            evidence = [
                at
                for at, (start, end) in enumerate(passage.bounds)
                if any(a < end and start < b for a, b in fact.evidence)
            ]
            for subject, object_ in (ends, ends[::-1])[: 1 + (fact.label in self.symmetric_labels)]:
                truth[subject, object_, self.labels.index(fact.label)] = True
                supports[subject, object_, evidence] = True
        truth, supports = (grid.pick(one.to(words.device)[None]) for one in (truth, supports))
        homes = concepts.new_tensor(passage.homes())
        is_evidence = supports[owners, homes[near.subjects]] & supports[owners, homes[near.objects]]
        on_evidence = _log_sum_exp(weights[is_evidence], owners[is_evidence].unique(return_inverse=True)[1])
        real = grid.subjects != grid.objects
        return label_set_loss(logits[real], truth[real]) - on_evidence.sum()

    def facts(
        self, passage: Passage, words: Tensor, entities: Tensor, mentions: Mentions, threshold: float
    ) -> Iterator[Relation]:
        """A relation for each statement of a fact. A concept is as sure as its likeliest mention."""
        logits, grid, concepts, near, owners, weights = self.score(passage, words, entities, mentions)
        symmetric = torch.tensor([label in self.symmetric_labels for label in self.labels], device=words.device)
        scores = logits.float().sigmoid()
        scores = torch.where(symmetric, (scores + scores[grid.reverse]) / 2, scores)
        trust = _reduce(scores.new_tensor([one.score for one in passage.entities]), concepts, "amax")
        scores *= (trust[grid.subjects] * trust[grid.objects] * (grid.subjects != grid.objects))[:, None]
        scores *= ~(symmetric & (grid.subjects > grid.objects)[:, None])
        scores, labels = scores.topk(min(_MOST_LABELS, len(self.labels)))
        chosen = scores > threshold

        tells = weights.exp() >= _EVIDENCE_SHARE * _reduce(weights, owners, "amax").exp()[owners]
        rows = torch.stack([owners, near.subjects, near.objects, tells], 1)[wanted := chosen[owners, 0]]
        homes, places = passage.homes(), defaultdict(list)
        for owner, *row in rows[weights[wanted].argsort(descending=True, stable=True)].tolist():
            places[owner].append(row)
        found = chosen.nonzero()[:, 0], labels[chosen], scores[chosen]
        for pair, label, score in zip(*(one.tolist() for one in found), strict=True):
            name = self.labels[label]
            for (subject, object_), sentences in _statements(places[pair], homes):
                evidence = tuple(passage.bounds[at] for at in sorted(sentences))
                yield Relation(subject, object_, name, score, name in self.symmetric_labels, None, evidence)

    def _context(self, words: Tensor, pooled: Tensor, mentions: Mentions, concepts: Tensor, grid: Grid) -> Tensor:
        """The words that both concepts attend to. Each starts out attending to those near its mentions."""
        keys, values = self.keys_and_values(words).split([_KEY_SIZE, PAIR_SIZE], -1)
        columns = torch.arange(len(words), device=words.device)
        distances = torch.maximum(mentions.first.T - columns, columns - mentions.last.T).clamp(min=1)
        nearness = -_reduce(distances, concepts, "amin").log()
        subjects, objects = (one @ keys.T * _KEY_SIZE**-0.5 + nearness for one in self.queries(pooled).chunk(2, -1))
        return (grid.of_subject(subjects[None]) + grid.of_object(objects[None])).softmax(-1).to(values.dtype) @ values


def _statements(pairs: Sequence[list[int]], homes: Sequence[int]) -> Iterator[tuple[list[int], set[int]]]:
    """The ends and the sentences of a fact's statements. `pairs` are two mentions and whether they tell, best first.

    A sentence that names both concepts is a statement of its own, since it may deny what the others affirm.
    """
    evidence = {homes[end] for *ends, tells in pairs if tells for end in ends}
    alone: dict[int, list[int]] = {}
    for subject, object_, _ in pairs:
        if homes[subject] == homes[object_] and homes[subject] in evidence:
            alone.setdefault(homes[subject], [subject, object_])
    best = pairs[0][:2]
    best = alone.pop(max(homes[end] for end in best), best)
    yield best, {homes[end] for end in best} | (evidence - alone.keys())
    yield from ((ends, {home}) for home, ends in alone.items())


def _bucket(counts: Tensor) -> Tensor:
    """0, 1 and 2 stay, and above that the steps widen."""
    return torch.bucketize(counts, counts.new_tensor([1, 2, 3, 5, 8, 13, 21]), right=True)


def _reduce(values: Tensor, groups: Tensor, how: str) -> Tensor:
    """Over the rows of each group. Groups are numbered from 0."""
    result = values.new_zeros(int(groups.max()) + 1 if len(groups) else 0, *values.shape[1:])
    index = groups.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    return result.scatter_reduce(0, index, values, how, include_self=how == "sum")


def _log_sum_exp(values: Tensor, groups: Tensor) -> Tensor:
    top = _reduce(values.detach(), groups, "amax")
    return _reduce((values - top[groups]).exp(), groups, "sum").log() + top
