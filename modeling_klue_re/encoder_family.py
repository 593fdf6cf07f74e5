"""What the packed encoder needs to know about a family of backbones."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

FAMILIES: dict[str, type["Family"]] = {}

type Rotation = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class Block(NamedTuple):
    """The modules of one layer, in the order in which they run in BERT, and how the layer differs from BERT's.

    Attributes:
        key: None, like `value`, if `query` computes all three.
        norm_first: `mix_norm` precedes the attention and `contract_norm` precedes `expand`. In BERT they follow the
            residual sums.
        gated: the GELU of the first half of `expand`'s output is multiplied by the second half.
        rotation: for rotary positions. It maps states and positions `[1, tokens]` to cosines and sines.
        window: how many tokens to either side a token attends to, if not all.
        distances: for relative positions. It maps a length to the embeddings of the distances within it, and to the
            `[length, length]` row of those for each two tokens.
    """

    query: nn.Linear
    key: nn.Linear | None
    value: nn.Linear | None
    attention_dropout: nn.Dropout | None
    mix: nn.Linear
    mix_dropout: nn.Dropout | None
    mix_norm: nn.Module
    expand: nn.Linear
    contract: nn.Linear
    contract_dropout: nn.Dropout | None
    contract_norm: nn.Module
    norm_first: bool = False
    gated: bool = False
    expand_dropout: nn.Dropout | None = None
    rotation: Rotation | None = None
    window: int | None = None
    distances: Callable[[int], tuple[Tensor, Tensor]] | None = None

    @property
    def qkv(self) -> tuple[nn.Linear, ...]:
        return tuple(linear for linear in (self.query, self.key, self.value) if linear is not None)

    @property
    def linears(self) -> tuple[nn.Linear, ...]:
        return *self.qkv, self.mix, self.expand, self.contract


class Family:
    """Says where some backbones keep their parts. Defining a subclass registers it for its `model_types`.

    Attributes:
        can_focus: whether pooled spans can go through its layers. They have no position, so those must be just BERT's.
    """

    model_types: ClassVar[tuple[str, ...]]
    can_focus: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        FAMILIES.update(dict.fromkeys(cls.model_types, cls))

    @staticmethod
    def fits(config: Any) -> bool:
        """Whether this config's layers compute what the blocks say, in both directions and with exact GELU."""
        raise NotImplementedError

    @staticmethod
    def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input `[1, tokens, hidden]`, from ids and positions `[1, tokens]`. Those count from 0."""
        raise NotImplementedError

    @staticmethod
    def blocks(encoder: Any) -> list[Block]:
        raise NotImplementedError

    @staticmethod
    def output(encoder: Any, states: Tensor) -> Tensor:
        """The backbone's output, from the last layer's."""
        return states
