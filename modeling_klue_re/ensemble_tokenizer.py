"""An ensemble's tokenizer, which runs each member's."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from .pair_input import Pair
from .pair_tokenizer import RelationTokenizer
from .pair_tokenizer_base import PairTokenizer

MEMBERS_FILE = "tokenizer_members.json"
_PAD = "[PAD]"


class EnsembleTokenizer(PairTokenizer):
    """Lays the members' tokens end to end, so that the stock collators can pad them as one sequence.

    `member_lengths` says where to cut them apart. The entity inputs hold two rows for each member.

    Args:
        members: the distinct tokenizers, and under `order` each member's place among them.
        members_file: the same, as JSON.
    """

    vocab_files_names = {"tokenizer_file": "tokenizer.json", "members_file": MEMBERS_FILE}
    model_input_names = [*RelationTokenizer.model_input_names, "member_lengths"]

    def __init__(self, members: Any = None, members_file: str = "", **kwargs: Any) -> None:
        self._saved = members or json.loads(Path(members_file).read_bytes())
        self._distinct = [
            RelationTokenizer(tokenizer_object=Tokenizer.from_str(backend), **settings)
            for backend, settings in self._saved["distinct"]
        ]
        self.members: list[RelationTokenizer] = [self._distinct[index] for index in self._saved["order"]]
        typed = [set(member.entity_types) for member in self._distinct if member.entity_types]
        self.entity_types = sorted(set.intersection(*typed)) if typed else []
        if typed and not self.entity_types:
            raise ValueError("the members have no entity type in common")
        super().__init__(**kwargs | {"model_max_length": sum(member.model_max_length for member in self.members)})

    @classmethod
    def from_members(cls, tokenizers: Sequence[RelationTokenizer]) -> Self:
        described = [(member.backend_tokenizer.to_str(), member.description()) for member in tokenizers]
        distinct = [one for index, one in enumerate(described) if described.index(one) == index]
        members = {"distinct": distinct, "order": [distinct.index(one) for one in described]}
        return cls(members, tokenizer_object=Tokenizer(WordLevel({_PAD: 0}, _PAD)), pad_token=_PAD)

    def encode_pairs(self, pairs: Sequence[Pair], max_length: int) -> dict[str, list[Any]]:
        """A `max_length` below the members' total is shared out among them."""
        share = max_length / self.model_max_length
        distinct = [one.encode_pairs(pairs, int(share * one.model_max_length)) for one in self._distinct]
        by_row = {
            name: list(zip(*(distinct[index][name] for index in self._saved["order"]), strict=True))
            for name in distinct[0]
        }
        joined = {name: [list(chain(*row)) for row in rows] for name, rows in by_row.items()}
        return joined | {"member_lengths": [list(map(len, row)) for row in by_row["input_ids"]]}

    def _save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> tuple[str, ...]:
        path = Path(save_directory, MEMBERS_FILE)
        path.write_text(json.dumps(self._saved, ensure_ascii=False), encoding="utf-8")
        return (*super()._save_pretrained(save_directory, *args, **kwargs), str(path))
