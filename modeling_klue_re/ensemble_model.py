"""A soft vote of several models, as one model."""

import json
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from .base_model import F1_TOLERANCE
from .base_registry import architecture_of, register
from .ensemble_tokenizer import EnsembleTokenizer
from .pair_classifier import Output, PairClassifier
from .pair_config import EnsembleConfig
from .pair_heads import RBertModel  # noqa: F401  # in a checkpoint, nothing else declares the heads
from .pair_model import RelationModel


@register
class EnsembleModel(PairClassifier):
    """Its logits are the log of the members' weighted mean probabilities."""

    config: EnsembleConfig
    config_class = EnsembleConfig
    tokenizer_class = EnsembleTokenizer

    def __init__(self, config: EnsembleConfig, precision: str = "auto", f1_tolerance: float = F1_TOLERANCE) -> None:
        super().__init__(config)
        self.precision, self.f1_tolerance = precision, f1_tolerance
        self.members: Any = nn.ModuleList()
        for settings in config.members:
            if not (model_class := architecture_of(settings["model_type"])):
                raise ValueError(f"a member's model type `{settings['model_type']}` is not registered")
            member_config = model_class.config_class(**settings)
            member_config.dtype = member_config.encoder_config.dtype = config.dtype
            self.members.append(model_class(member_config))
        self.post_init()

    @classmethod
    def from_members(cls, members: Sequence[RelationModel], weights: Sequence[float]) -> Self:
        """The members must have the same labels, in any order. The ensemble takes the first one's."""
        first = members[0].config
        seen = [member.config.type_pairs for member in members]
        config = EnsembleConfig(
            type_pairs=sorted(map(list, {tuple(pair) for pairs in seen for pair in pairs or ()}))
            if all(seen)
            else None,
            members=[json.loads(member.config.to_json_string()) for member in members],
            weights=[weight / sum(weights) for weight in weights],
            **{name: getattr(first, name) for name in ("id2label", "label2id", "negative_label", "context_sentences")},
        )
        with torch.device("meta"):
            ensemble = cls(config)
        ensemble.members = nn.ModuleList(members)
        return ensemble

    def batch_tokens(self) -> int:
        """A row holds each member's tokens."""
        return sum(member.batch_tokens() for member in self._voters())

    def _voters(self) -> Any:
        for member in self.members:
            member.precision, member.f1_tolerance = self.precision, self.f1_tolerance
        return self.members

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entity_positions: Tensor,
        entity_type_ids: Tensor,
        member_lengths: Tensor,
        labels: Tensor | None = None,
        return_dict: bool | None = None,
    ) -> Output:
        starts, votes = member_lengths.cumsum(1) - member_lengths, []
        for index, member in enumerate(self._voters()):
            lengths, pair = member_lengths[:, index, None], slice(2 * index, 2 * index + 2)
            longest: Any = lengths.max()  # as a tensor, it stays a variable in an exported graph
            columns = torch.arange(longest, device=input_ids.device)
            mask = columns < lengths
            ids = input_ids.gather(1, (starts[:, index, None] + columns) * mask).where(mask, member.config.pad_token_id)
            logits = member(ids, mask.long(), entity_positions[:, pair], entity_type_ids[:, pair]).logits
            self.config.members[index]["shortcuts"] = member.config.shortcuts  # training removes them
            votes.append(logits.float().log_softmax(-1)[:, [member.config.label2id[one] for one in self.config.labels]])
        weights = votes[0].new_tensor(self.config.weights).log()
        return self.output((torch.stack(votes, -1) + weights).logsumexp(-1), labels, return_dict)
