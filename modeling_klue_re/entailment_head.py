"""From an entailment model's verdicts on a pair to a score for each relation."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

# Without labels, the weights of a relation's log-odds and of the four parts of `layout`. A sentence seems to entail
# much about any two names in it, so the further apart they stand, the surer the entailment model must be.
PRIOR = (1.0, -1.75, -1.5, 0.0, 0.0)
RULED_OUT = -30.0  # finite, so that losses are


class Clues(NamedTuple):
    """All that the head reads of some pairs.

    Attributes:
        odds: `[pairs, phrases]`, the log-odds of entailment, or `-inf` where the types rule the relation out.
        positions: `[pairs, 2, 2]`, the tokens at which the subject and the object start and end.
        entities: `[pairs, 2, hidden]`, their states.
    """

    odds: Tensor
    positions: Tensor
    entities: Tensor

    def of(self, rows: Tensor) -> "Clues":
        return Clues(*(part[rows] for part in self))


class EntailmentHead(nn.Module):
    """Each thing that is known sets one part of it. A relation's score stands against 0 for none.

    Attributes:
        eagerness: from the schema, how readily each phrase is entailed by sentences that are about other things.
        prototypes: from unlabelled text, what the entities of each relation are like.
        weight: from labels, a linear score over the log-odds, the layout and the entities.
        centre: the entities' mean state, from which they are measured.
    """

    eagerness: Tensor
    prototypes: Tensor
    weight: Tensor
    centre: Tensor

    def __init__(self, phrase_counts: Sequence[int], hidden_size: int, *, abstains: bool) -> None:
        super().__init__()
        self.phrase_counts, self.abstains = list(phrase_counts), abstains
        self.register_buffer("eagerness", torch.zeros(sum(phrase_counts)))
        self.register_buffer("prototypes", torch.zeros(len(phrase_counts), 2 * hidden_size))
        self.register_buffer("weight", torch.tensor([*PRIOR, *[0.0] * 2 * hidden_size]).repeat(len(phrase_counts), 1))
        self.register_buffer("centre", torch.zeros(2, hidden_size))

    def forward(self, clues: Clues, weight: Tensor | None = None) -> Tensor:
        weight, directions = self.weight.float() if weight is None else weight, self.directions(clues)
        by_relation = (clues.odds - self.eagerness).split(self.phrase_counts, 1)
        odds = torch.stack([own.amax(1) for own in by_relation], 1) + directions @ self.prototypes.float().T
        allowed = odds.isfinite()
        # Eagerness and prototypes decide which relation it is. Whether there is one is for the best phrase to say.
        odds = (odds - odds.amax(1, keepdim=True) + clues.odds.amax(1, keepdim=True)).where(allowed, 0)
        scores = odds * weight[:, 0] + torch.cat([layout(clues.positions), directions], 1) @ weight[:, 1:].T
        scores = scores.where(allowed, RULED_OUT)
        return nn.functional.pad(scores, (int(self.abstains), 0))

    def directions(self, clues: Clues) -> Tensor:
        return nn.functional.normalize(clues.entities - self.centre, dim=-1).flatten(1)


def layout(positions: Tensor) -> Tensor:
    """1, the log of the tokens between the entities less its usual 2, which of them is first, and their product."""
    starts, ends = positions.unbind(-1)
    distance = (starts.amax(1) - ends.amin(1)).clamp(min=0).log1p() - 2
    order = (starts[:, 1] - starts[:, 0]).sign()
    return torch.stack([torch.ones_like(distance), distance, order, distance * order], 1)
