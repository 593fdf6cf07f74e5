"""A linear-chain conditional random field over right-padded batches."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_Reduce = Callable[[Tensor, int], Tensor]


class CRF(nn.Module):
    def __init__(self, width: int, tags: int) -> None:
        super().__init__()
        self.emissions = nn.Linear(width, tags)
        self.transitions = nn.Parameter(torch.zeros(tags, tags))
        self.ends = nn.Parameter(torch.zeros(2, tags))

    def loss(self, states: Tensor, mask: Tensor, tags: Tensor) -> Tensor:
        """The negative log-likelihood of `tags`, summed over the batch."""
        emissions, (opening, closing) = self.emissions(states), self.ends
        after = _sweep(emissions.flip(1), mask.flip(1), self.transitions.T, closing, torch.logsumexp)[:, -1]
        gold = emissions.gather(2, tags[..., None])[mask].sum() + opening[tags[:, 0]].sum()
        gold = gold + self.transitions[tags[:, :-1], tags[:, 1:]][mask[:, 1:]].sum()
        gold = gold + closing[tags.gather(1, mask.sum(1, keepdim=True) - 1)].sum()
        return (opening + emissions[:, 0] + after).logsumexp(1).sum() - gold

    def decode(self, states: Tensor, mask: Tensor) -> Tensor:
        """Viterbi's path: at each position, the tag through which the best path runs."""
        return self._through(states, mask, torch.amax).argmax(-1)

    def marginals(self, states: Tensor, mask: Tensor) -> Tensor:
        return self._through(states, mask, torch.logsumexp).softmax(-1)

    def _through(self, states: Tensor, mask: Tensor, reduce: _Reduce) -> Tensor:
        """For each position and tag, the scores of all paths through it, reduced."""
        emissions, (opening, closing) = self.emissions(states), self.ends
        before = _sweep(emissions, mask, self.transitions, opening, reduce)
        after = _sweep(emissions.flip(1), mask.flip(1), self.transitions.T, closing, reduce).flip(1)
        return before + emissions + after


def _sweep(emissions: Tensor, mask: Tensor, transitions: Tensor, first: Tensor, reduce: _Reduce) -> Tensor:
    """What all earlier positions add to each tag's score. Padding passes it on unchanged."""
    messages = [first.expand(len(emissions), -1)]
    for emission, real in zip(emissions.unbind(1)[:-1], mask.unbind(1), strict=False):
        message = reduce((messages[-1] + emission)[..., None] + transitions, 1)
        messages.append(torch.where(real[:, None], message, messages[-1]))
    return torch.stack(messages, 1)
