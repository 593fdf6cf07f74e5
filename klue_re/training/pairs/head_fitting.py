"""Fits an entailment model's head, to unlabelled pairs and to labelled ones."""

from collections.abc import Sequence
from copy import deepcopy

from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from modeling_klue_re.entailment_head import RULED_OUT, Clues, EntailmentHead

from ..losses import most_probable

# The prior's standard deviations: for the weights of the log-odds and the layout, and for those of the entities.
_SPREAD, _ENTITY_SPREAD = (0.3, 1.0, 0.5, 0.35, 0.35), 1.6
_FOLDS = 5
_PROTOTYPE_WEIGHT, _ROUNDS = 7.5, 3


def find_prototypes(head: EntailmentHead, clues: Clues) -> None:
    """In turns, guess each pair's relation, and take the mean entities of each relation's pairs as a second opinion."""
    for _ in range(_ROUNDS):
        head.prototypes = _prototypes(head, clues, head(clues).softmax(1))


def fitted(head: EntailmentHead, clues: Clues, gold: Tensor) -> EntailmentHead:
    """A copy that has learned from the labels. Its prototypes come last: each row is in its own, and would trust it."""
    new = deepcopy(head)
    new.weight = _weights(head, clues, gold)
    new.prototypes += _prototypes(head, clues, one_hot(gold, len(head.weight) + head.abstains).float())
    return new


def _prototypes(head: EntailmentHead, clues: Clues, chances: Tensor) -> Tensor:
    chances = chances[:, head.abstains :]
    shares = chances / (chances.sum(0) + 1)  # a relation that hardly occurs gets hardly any
    return _PROTOTYPE_WEIGHT * shares.T @ head.directions(clues)


def _weights(head: EntailmentHead, clues: Clues, gold: Tensor) -> Tensor:
    """New weights, by a logistic regression whose prior is what the head does without labels.

    They move by a part that all relations share, and a part of each one's own. One without examples does not move.
    """
    relations, width = head.weight.shape
    possible = head(clues).gather(1, gold[:, None])[:, 0] != RULED_OUT
    clues, gold = clues.of(possible), gold[possible]
    has_examples = gold.bincount(minlength=relations + head.abstains)[-relations:, None] > 0
    spread = head.weight.new_tensor([*_SPREAD, *[_ENTITY_SPREAD] * (width - len(_SPREAD))]) * has_examples

    def weight(moves: Tensor) -> Tensor:
        return head.weight + spread * (moves[0] + moves[1:])

    def loss(moves: Tensor) -> Tensor:
        return cross_entropy(head(clues, weight(moves)), gold, reduction="sum")

    return weight(most_probable(loss, head.weight.new_zeros(1 + relations, width))).detach()


def out_of_fold(head: EntailmentHead, clues: Clues, gold: Tensor, sentences: Sequence[str]) -> Tensor:
    """Each row's logits, from a head that was fitted without the row's sentence."""
    by_label = sorted(zip((-gold).tolist(), sentences, strict=True))  # so that each fold has its share of each label
    numbers = {sentence: number for number, sentence in enumerate(dict.fromkeys(one for _, one in by_label))}
    folds, logits = gold.new_tensor([numbers[sentence] % _FOLDS for sentence in sentences]), head(clues)
    for fold in folds.unique():
        held = folds == fold
        logits[held] = fitted(head, clues.of(~held), gold[~held])(clues.of(held))
    return logits
