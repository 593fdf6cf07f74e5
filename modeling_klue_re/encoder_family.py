"""What the packed encoder needs to know about a family of backbones."""

from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

FAMILIES: dict[str, type["Family"]] = {}


class Block(NamedTuple):
    """The modules of one layer, in the order in which they run. The norms follow the residual sums."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_dropout: nn.Dropout
    mix: nn.Linear
    mix_dropout: nn.Dropout | None
    mix_norm: nn.Module
    expand: nn.Linear
    contract: nn.Linear
    contract_dropout: nn.Dropout | None
    contract_norm: nn.Module

    @property
    def linears(self) -> tuple[nn.Linear, ...]:
        return self.query, self.key, self.value, self.mix, self.expand, self.contract


class Family:
    """Says where some backbones keep BERT's parts. Defining a subclass registers it for its `model_types`."""

    model_types: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        FAMILIES.update(dict.fromkeys(cls.model_types, cls))

    @staticmethod
    def fits(config: Any) -> bool:
        """Whether this config's layers compute what BERT's do: plain attention in both directions, and exact GELU."""
        raise NotImplementedError

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input `[1, tokens, hidden]`, from ids and positions `[1, tokens]`. Those count from 0."""
        raise NotImplementedError

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        raise NotImplementedError
