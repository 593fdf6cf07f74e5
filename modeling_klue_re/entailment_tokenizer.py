"""Turns a pair into a premise, and a hypothesis for each phrase of each relation that its types allow."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from .pair_input import Pair, fits
from .pair_tokenizer import as_read, special_tokens
from .pair_tokenizer_base import PairTokenizer
from .pair_truncation import Place, cut_around
from .text_words import plain_backend, vocabulary_of

TAGGER_FILE = "tokenizer_tagger.json"
_SLOT = re.compile(r"\{(subject|object)\}")


class EntailmentTokenizer(PairTokenizer):
    """`input_ids` holds the premise once, and then each hypothesis. The model puts the premise before each of them.

    `part_lengths` has the length of the premise, and one for each phrase: 0 where the types rule the relation out.
    `entity_positions` has the subject's and the object's first token in the premise, and one past their last.

    Args:
        relations: for each relation its `phrases`, and the types that its `subject` and `object` may have.
        entity_types: the types that are worth finding. With none, all are.
        tagger_file: the tokenizer of the model's own NER model, which is then `for_tagger`.
    """

    vocab_files_names = {"tokenizer_file": "tokenizer.json", "tagger_file": TAGGER_FILE}
    model_input_names = ["input_ids", "attention_mask", "entity_positions", "part_lengths"]

    def __init__(
        self,
        *,
        relations: Sequence[Mapping[str, Any]] = (),
        entity_types: Sequence[str] = (),
        tagger_file: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.relations, self.entity_types = list(relations), list(entity_types)
        self.for_tagger: Any = None
        if tagger_file:
            backend, settings = json.loads(Path(tagger_file).read_bytes())
            self.for_tagger = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(backend), **settings)
        super().__init__(**kwargs, relations=self.relations, entity_types=self.entity_types)

    @classmethod
    def from_backbone(cls, tokenizer: Any, *, max_length: int, **settings: Any) -> Self:
        settings |= special_tokens(tokenizer)
        return cls(tokenizer_object=tokenizer.backend_tokenizer, model_max_length=max_length, **settings)

    @property
    def required_types(self) -> list[str]:
        """None: a type that no relation names fits none of them, and an entity without one fits all."""
        return []

    def allowed(self, subject_type: str, object_type: str) -> list[bool]:
        """For each relation."""
        return [fits(subject_type, one["subject"]) and fits(object_type, one["object"]) for one in self.relations]

    def encode_pairs(self, pairs: Sequence[Pair], max_length: int) -> dict[str, list[Any]]:
        vocabulary, closing = vocabulary_of(self), self._frame[2]
        encoded: dict[str, list[Any]] = {"input_ids": [], "entity_positions": [], "part_lengths": []}
        for pair in (as_read(pair, vocabulary) for pair in pairs):
            hypotheses = [ids[: max_length // 2] + closing if ids else [] for ids in self._hypotheses(pair)]
            premise, positions = self._premise(pair, max_length - max(map(len, hypotheses)))
            encoded["input_ids"].append([*premise, *chain(*hypotheses)])
            encoded["entity_positions"].append(positions)
            encoded["part_lengths"].append([len(premise), *map(len, hypotheses)])
        return encoded

    def _save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> tuple[str, ...]:
        files = super()._save_pretrained(save_directory, *args, **kwargs)
        if (own := self.for_tagger) is None:
            return files
        saved = own.backend_tokenizer.to_str(), special_tokens(own) | {"model_max_length": own.model_max_length}
        (path := Path(save_directory, TAGGER_FILE)).write_text(json.dumps(saved), encoding="utf-8")
        return (*files, str(path))

    @cached_property
    def _frame(self) -> list[list[int]]:
        """The control tokens before, between and after two texts."""
        probe = plain_backend(self).encode("a", "a")
        runs = groupby(zip(probe.sequence_ids, probe.ids, strict=True), lambda token: token[0])
        frame = [[id_ for _, id_ in run] for sequence, run in runs if sequence is None]
        return frame if len(frame) == 3 else [[self.cls_token_id], [self.sep_token_id], [self.sep_token_id]]

    def _hypotheses(self, pair: Pair) -> list[list[int]]:
        words = {role: pair.sentence[slice(*getattr(pair, role).cover)].strip() for role in ("subject", "object")}
        texts = [
            normalize("NFC", _SLOT.sub(lambda slot: words[slot[1]], phrase)) if is_allowed else ""
            for relation, is_allowed in zip(self.relations, self.allowed(pair[1].type, pair[2].type), strict=True)
            for phrase in relation["phrases"]
        ]
        return [one.ids for one in plain_backend(self).encode_batch_fast(texts, add_special_tokens=False)]

    def _premise(self, pair: Pair, room: int) -> tuple[list[int], list[list[int]]]:
        (opening, between, _), text = self._frame, pair.sentence
        encoding = plain_backend(self).encode(normalize("NFC", text), add_special_tokens=False)
        ids, offsets, places = encoding.ids, encoding.offsets, []
        for entity in pair.subject, pair.object:
            start, end = (len(normalize("NFC", text[:at])) for at in entity.cover)
            first, last = sum(right <= start for _, right in offsets), sum(left < end for left, _ in offsets)
            places.append(Place(first, first, last, last))
        if len(ids) > (room := room - len(opening) - len(between)):
            ids, places = cut_around(ids, places, room)
        return [*opening, *ids, *between], [[len(opening) + one.start, len(opening) + one.end] for one in places]
