"""The one place where entities are marked."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from tokenizers.pre_tokenizers import ByteLevel
from transformers import PreTrainedTokenizerFast

from .pair_input import Pair, check_type
from .pair_markers import STYLES, Style
from .pair_tokenizer_base import PairTokenizer
from .pair_truncation import Place, cut_around
from .schema import Entity
from .text_reading import Vocabulary, read
from .text_words import plain_backend, vocabulary_of

PREFIXES = ("none", "pair", "question")
_ROLES = ("subject", "object")
_SETTINGS = ("marker_style", "entity_types", "type_words", "pair_prefix", "question", "exact_spaces")
_SPECIAL_TOKENS = ("cls_token", "sep_token", "pad_token", "unk_token", "mask_token", "bos_token", "eos_token")


class RelationTokenizer(PairTokenizer):
    """Turns a record or an inline-marked string into tokens, `entity_positions` and `entity_type_ids`.

    `entity_positions` has a row for the subject and one for the object: the index of the opening marker, of the
    entity's first token, and one past its last. The sentence is cut at the entities' offsets and each piece is
    tokenized alone, so no token straddles a boundary and nothing in the text can pass for a marker.

    Args:
        marker_style: a key of `pair_markers.STYLES`.
        entity_types: the types that the model knows. With none, types are ignored.
        type_words: the word that stands for a type in a marker. Other types stand as their own name.
        pair_prefix: what precedes the sentence: `none`, `pair` (subject, separator, object) or `question`.
        question: the question, with `{subject}` and `{object}` in it.
        exact_spaces: whether a piece starts with a space only where the text has one, which byte-level vocabularies
            notice. Without it, as in format versions 1 and 2, every piece does.
    """

    model_input_names = ["input_ids", "attention_mask", "entity_positions", "entity_type_ids"]

    def __init__(
        self,
        *,
        marker_style: str = "typed_punctuation",
        entity_types: Sequence[str] = (),
        type_words: Mapping[str, str] | None = None,
        pair_prefix: str = "none",
        question: str | None = None,
        exact_spaces: bool = False,
        **kwargs: Any,
    ) -> None:
        if marker_style not in STYLES:
            raise ValueError(f"marker_style is {marker_style!r}; choose from {', '.join(STYLES)}")
        if pair_prefix not in PREFIXES:
            raise ValueError(f"pair_prefix is {pair_prefix!r}; choose from {', '.join(PREFIXES)}")
        style = STYLES[marker_style]
        self.marker_style = marker_style
        self.entity_types = sorted(entity_types)
        self.type_words = {**style.type_words, **(type_words or {})}
        self.pair_prefix = pair_prefix
        self.question = question or style.question
        self.exact_spaces = exact_spaces
        if not all(f"{{{role}}}" in self.question for role in _ROLES):
            raise ValueError("the question must contain {subject} and {object}")
        settings = {name: getattr(self, name) for name in _SETTINGS}
        super().__init__(**{**kwargs, **settings, "split_special_tokens": True})
        if self.cls_token is None or self.sep_token is None or self.pad_token is None:
            raise ValueError("the backbone's tokenizer lacks a [CLS], [SEP] or padding token: use an encoder")
        if exact_spaces and isinstance(splitter := self.backend_tokenizer.pre_tokenizer, ByteLevel):
            splitter.add_prefix_space = False
        if self._style.new_tokens:
            self.add_tokens([text for marker in self._markers.values() for text in marker if text], special_tokens=True)

    @classmethod
    def from_backbone(cls, tokenizer: PreTrainedTokenizerFast, *, max_length: int, **settings: Any) -> Self:
        """Wrap a backbone's tokenizer. `settings` are the class's arguments."""
        # A trained model's tokenizer keeps the spacing that its encoder has learned.
        settings = {"exact_spaces": getattr(tokenizer, "exact_spaces", True), **settings, **special_tokens(tokenizer)}
        return cls(tokenizer_object=tokenizer.backend_tokenizer, model_max_length=max_length, **settings)

    def description(self) -> dict[str, Any]:
        """The arguments that build this tokenizer again, around its backend."""
        settings = {name: getattr(self, name) for name in (*_SETTINGS, "model_max_length")}
        return settings | special_tokens(self)

    def encode_pairs(self, pairs: Sequence[Pair], max_length: int) -> dict[str, list[Any]]:
        vocabulary = vocabulary_of(self)
        pairs = [as_read(pair, vocabulary) for pair in pairs]
        tokens = self._tokenize_pieces({piece for pair in pairs for piece in self._pieces(pair)})
        rows = [self._assemble(pair, tokens, max_length) for pair in pairs]
        type_ids: dict[str | None, int] = {name: index for index, name in enumerate(self.entity_types)}
        return {
            "input_ids": [ids for ids, _ in rows],
            "entity_positions": [positions for _, positions in rows],
            "entity_type_ids": [[type_ids.get(mention.type, 0) for mention in pair[1:]] for pair in pairs],
        }

    @cached_property
    def _style(self) -> Style:
        style = STYLES[self.marker_style]
        return style if self.entity_types else style.untyped or style

    @cached_property
    def _markers(self) -> dict[tuple[str, str], list[str]]:
        """The opening and closing text for each role and type."""
        return {
            (role, name): [text.format(type=self.type_words.get(name, name)) for text in getattr(self._style, role)]
            for role in _ROLES
            for name in self.entity_types or [""]
        }

    @cached_property
    def _marker_ids(self) -> dict[tuple[str, str], list[list[int]]]:
        texts = {text for marker in self._markers.values() for text in marker}
        if self._style.new_tokens:
            added = self.get_added_vocab()
            ids = {text: [added[text]] if text else [] for text in texts}
        else:
            tokens = self._tokenize_pieces(set(map(_spaced, texts)))
            ids = {text: tokens[_spaced(text)] for text in texts}
        return {key: [ids[text] for text in marker] for key, marker in self._markers.items()}

    @cached_property
    def _prefix_parts(self) -> list[str | list[int]]:
        """The tokens before the sentence, with a role's name where its word goes."""
        start: list[str | list[int]] = [[self.cls_token_id]]
        separator = [self.sep_token_id]
        if self.pair_prefix == "none":
            return start
        if self.pair_prefix == "pair":
            return [*start, "subject", separator, "object", separator]
        parts = re.split(r"\{(subject|object)\}", self.question)
        parts[::2] = (self._piece(part, 0, len(part)) for part in parts[::2])
        ids = self._tokenize_pieces(set(parts[::2]))
        return [*start, *(part if index % 2 else ids[part] for index, part in enumerate(parts)), separator]

    @cached_property
    def _spelled_out(self) -> dict[int, list[int]]:
        """Each control token as ordinary text: SentencePiece vocabularies match `</s>` even when told not to."""
        return {
            token_id: self.backend_tokenizer.encode(" ".join(token.content), add_special_tokens=False).ids
            for token_id, token in self.added_tokens_decoder.items()
            if token.special and token_id != self.unk_token_id
        }

    def _tokenize_pieces(self, pieces: set[str]) -> dict[str, list[int]]:
        backend, texts = plain_backend(self), [unicodedata.normalize("NFC", piece) for piece in pieces]
        controls = self._spelled_out
        tokens = {}
        for piece, encoding in zip(pieces, backend.encode_batch_fast(texts, add_special_tokens=False), strict=True):
            ids = encoding.ids
            if not controls.keys().isdisjoint(ids):
                ids = [spelled for token in ids for spelled in controls.get(token, [token])]
            tokens[piece] = ids
        return tokens

    def _piece(self, text: str, start: int, end: int) -> str:
        if self.exact_spaces and not (text[start - 1 : start].isspace() or text[start : start + 1].isspace()):
            return text[start:end].rstrip()
        return _spaced(text[start:end])

    def _pieces(self, pair: Pair) -> Iterator[str]:
        for start, end in pairwise(_cuts(pair)):
            yield self._piece(pair.sentence, start, end)
        if self.pair_prefix != "none":
            yield from (_spaced(pair.sentence[one.start : one.end]) for one in (pair.subject, pair.object))

    def _marker_of(self, role: str, mention: Entity) -> list[list[int]]:
        check_type(mention.type, self.entity_types)
        return self._marker_ids[role, mention.type if self.entity_types else ""]

    def _mark(self, pair: Pair, tokens: dict[str, list[int]]) -> tuple[list[int], list[Place]]:
        """The sentence's tokens with markers, and where the subject and the object lie in them."""
        mentions = {"subject": pair.subject, "object": pair.object}
        outer_first = sorted(mentions.items(), key=lambda item: (item[1].start, -item[1].end))
        ids: list[int] = []
        places: dict[str, list[int]] = {}
        for start, end in pairwise(_cuts(pair)):
            for role, mention in outer_first:
                if mention.start == start:
                    opening, _ = self._marker_of(role, mention)
                    places[role] = [len(ids), len(ids) + len(opening)]
                    ids += opening
            if not (self._style.hides_words and any(m.start <= start < m.end for m in mentions.values())):
                ids += tokens[self._piece(pair.sentence, start, end)]
            for role, mention in reversed(outer_first):
                if mention.end == end:
                    marker, first = places[role]
                    if self._style.hides_words:
                        places[role] = [marker, marker, first, first]
                        continue
                    if len(ids) == first:  # the word was all spaces or invisible characters
                        ids.append(self.sep_token_id if self.unk_token is None else self.unk_token_id)
                    _, closing = self._marker_of(role, mention)
                    places[role] += [len(ids), len(ids) + len(closing)]
                    ids += closing
        return ids, [Place(*places[role]) for role in _ROLES]

    def _assemble(self, pair: Pair, tokens: dict[str, list[int]], max_length: int) -> tuple[list[int], list[list[int]]]:
        prefix: list[int] = []
        for part in self._prefix_parts:
            if isinstance(part, list):
                prefix += part
            elif self._style.hides_words:
                prefix += self._marker_of(part, getattr(pair, part))[0]
            else:
                start, end = getattr(pair, part).cover
                prefix += tokens[_spaced(pair.sentence[start:end])][: max_length // 8]
        ids, places = self._mark(pair, tokens)
        room = max_length - len(prefix) - 1
        if len(ids) > room:
            ids, places = cut_around(ids, places, room)
        return [*prefix, *ids, self.sep_token_id], [[len(prefix) + index for index in place[:3]] for place in places]


def special_tokens(tokenizer: PreTrainedTokenizerFast) -> dict[str, str]:
    return {name: token for name, token in tokenizer.special_tokens_map.items() if name in _SPECIAL_TOKENS}


def as_read(pair: Pair, vocabulary: Vocabulary) -> Pair:
    reading = read(pair.sentence, vocabulary)
    if reading.text == pair.sentence:
        return pair
    subject, object_ = (Entity.at(*reading.as_read(one.cover), one.type) for one in (pair.subject, pair.object))
    is_visible = subject.start < subject.end and object_.start < object_.end
    return Pair(reading.text, subject, object_) if is_visible else pair


def _spaced(text: str) -> str:
    """The space makes byte-level vocabularies start a word, as the other families do by themselves."""
    return f" {text.strip()}".rstrip()


def _cuts(pair: Pair) -> list[int]:
    return sorted({0, *pair.subject.cover, *pair.object.cover, len(pair.sentence)})
