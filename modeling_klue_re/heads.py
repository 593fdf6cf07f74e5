"""The three pair classifiers. Each is only its head."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .configuration_relation import ConcatConfig, EntityFirstConfig, RBertConfig
from .modeling_relation import RelationModel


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


class RBertModel(RelationModel):
    """Reads [CLS] and the mean over each entity's tokens."""

    config_class = RBertConfig

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        return RBertHead(hidden_size, num_labels, dropout)

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        return pad(start, (1, 0), value=0), pad(end, (1, 0), value=1)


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


class ConcatModel(RelationModel):
    """Reads [CLS], and relies on the tokenizer's prefix to name the pair."""

    config_class = ConcatConfig

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        return nn.Sequential(nn.Flatten(), nn.Dropout(dropout), nn.Linear(hidden_size, num_labels))

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        first = torch.zeros_like(marker[:, :1])
        return first, first + 1
