"""The single models. Each is only its head."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from .base_registry import architecture
from .pair_config import ConcatConfig, EntityFirstConfig, RBertConfig, RecentConfig, RelationConfig
from .pair_model import RelationModel, TypePair

# The log-probability of a relation that the types rule out. It is finite, so that losses are.
_RULED_OUT = -30.0


class RBertHead(nn.Module):
    def __init__(self, hidden_size: int, num_labels: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.sentence = nn.Linear(hidden_size, hidden_size)
        self.entity = nn.Linear(hidden_size, hidden_size)
        self.classifier = nn.Linear(3 * hidden_size, num_labels)

    def forward(self, pooled: Tensor) -> Tensor:
        pooled = self.dropout(pooled).tanh()
        joined = torch.cat([self.sentence(pooled[:, :1]), self.entity(pooled[:, 1:])], dim=1).flatten(1)
        return self.classifier(self.dropout(joined))


@architecture("rbert")
class RBertModel(RelationModel):
    """Reads [CLS] and the mean over each entity's tokens."""

    config_class: type[RelationConfig] = RBertConfig

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        return RBertHead(hidden_size, num_labels, dropout)

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        return pad(start, (1, 0), value=0), pad(end, (1, 0), value=1)


@architecture("entity_first")
class EntityFirstModel(RelationModel):
    """Reads the two opening markers."""

    config_class = EntityFirstConfig

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        return nn.Sequential(
            nn.Flatten(),
            nn.Linear(2 * hidden_size, hidden_size),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden_size, num_labels),
        )

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        return marker, marker + 1


@architecture("concat")
class ConcatModel(RelationModel):
    """Reads [CLS], and relies on the tokenizer's prefix to name the pair."""

    config_class = ConcatConfig
    needs_prefix = True

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        return nn.Sequential(nn.Flatten(), nn.Dropout(dropout), nn.Linear(hidden_size, num_labels))

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        first = torch.zeros_like(marker[:, :1])
        return first, first + 1


@architecture("recent")
class RecentModel(RBertModel):
    """Decides whether the pair is related, then which of the relations that its types allow.

    The negative label's logit makes the first decision, and the other logits the second. Both are made for every row,
    and the result is the log of their joint probability.
    """

    config_class = RecentConfig
    needs_types = True

    @classmethod
    def shape(
        cls, seen: Mapping[TypePair, Collection[str]], labels: Sequence[str], negative_label: str | None
    ) -> dict[str, Any]:
        """A pair of types allows the relations that training shows for it, or any if it shows none."""
        if not seen or negative_label is None:
            raise ValueError("--architecture recent needs entity types in the data, and a negative label")

        def allowed(pair: TypePair) -> list[int]:
            return [
                at for at, label in enumerate(labels) if label != negative_label and label in seen.get(pair, labels)
            ]

        types = sorted({name for pair in seen for name in pair})
        table = [[allowed((subject, object_)) for object_ in types] for subject in types]
        return super().shape(seen, labels, negative_label) | {"allowed_labels": table}

    @cached_property
    def _allowed(self) -> Tensor:
        ids = range(len(self.config.labels))
        return torch.tensor([[[id_ in cell for id_ in ids] for cell in row] for row in self.config.allowed_labels])

    def restrict(self, logits: Tensor, entity_type_ids: Tensor | None) -> Tensor:
        if entity_type_ids is None:
            raise ValueError("a recent model needs the tokenizer's entity_type_ids")
        allowed = self._allowed.to(logits.device)[entity_type_ids.unbind(-1)]
        negative = self.config.negative_id
        unrelated = logits[:, negative, None]
        which = logits.masked_fill(~allowed, torch.finfo(logits.dtype).min).log_softmax(-1)
        joint = torch.where(allowed, logsigmoid(-unrelated) + which, _RULED_OUT)
        joint[:, negative] = logsigmoid(unrelated[:, 0]) * allowed.any(-1)
        return joint
