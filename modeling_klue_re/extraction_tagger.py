"""Finds entities, or the types of given ones, with any token-classification model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, Self

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from .batching import pad, token_batches, token_budget
from .pair_input import spelled_as_in
from .schema import Entity, Sentence, Span
from .text_sentences import MAX_ENTITIES
from .text_words import Example, tokenize, too_long

OUTSIDE = "O"

_LABEL = re.compile(r"(?:(?P<prefix>[BIESLU])[-_])?(?P<type>.+?)(?(prefix)|(?:[-_](?P<suffix>[BI]))?)")
_BETWEEN_INITIALS = re.compile(r"(?<=\b[^\W\d]\.)[^\W\d]\b")
_LAST_INITIAL = re.compile(r"\b[A-Z]\.[A-Z]$")
_INNER_STOP = re.compile(r"(?<=[^\W\d])\.(?=,|\s[^[]*\w)")  # a citation in brackets may follow a sentence


class WrongTypes(ValueError):
    """The tagger loads, but its types do not fit."""


class Tagger(Protocol):
    """What finds entities for a model that labels pairs."""

    types: list[str | None]
    fallback: Any

    def too_long(self, text: str) -> bool: ...

    def find(self, sentences: Sequence[Sentence]) -> list[list[Entity]]: ...

    def classify(self, sentences: Sequence[Sentence], spans: Sequence[Span]) -> Iterator[tuple[str, bool]]: ...


class EntityTagger:
    """Reads BIO and BIOES labels, word by word.

    Args:
        model: a token-classification model.
        renamed: our name for each of its types. One for `O` is the type of a given entity in which it sees none.
        wanted: the types to keep, or none to keep all.
    """

    def __init__(
        self, model: Any, tokenizer: Any, renamed: Mapping[str, str] | None = None, wanted: Sequence[str] = ()
    ) -> None:
        self.model, self.tokenizer, name = model.eval(), tokenizer, model.name_or_path or "the NER model"
        self.limit = min(
            self.tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 514) - 2, 512
        )

        labels = [_LABEL.fullmatch(label) for _, label in sorted(model.config.id2label.items())]
        own = [label["type"] for label in labels if label]
        self.opens = [bool(label and (label["prefix"] or label["suffix"] or "I") in "BSU") for label in labels]
        renamed, known = dict(renamed or {}), ", ".join(sorted({*own} - {OUTSIDE}))
        for theirs, ours in renamed.items():
            if theirs not in own:
                raise WrongTypes(f"{name} has no type {theirs!r}; its types are {known}")
            if wanted and ours not in wanted:
                raise WrongTypes(f"the relation model has no type {ours!r}; its types are {', '.join(wanted)}")
        self.fallback = renamed.pop(OUTSIDE, None)
        names = [renamed.get(one) or spelled_as_in(one, wanted) for one in own]
        self.types = [None if one == OUTSIDE or (wanted and one not in wanted) else one for one in names]
        if not any(self.types):
            raise WrongTypes(f"map the types of {name} ({known}) to the model's ({', '.join(wanted)}) with ner_types")

    @classmethod
    def load(cls, name: str, renamed: Mapping[str, str] | None, wanted: Sequence[str], device: Any) -> Self:
        options: dict[str, Any] = {"trust_remote_code": False}
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        model, report = AutoModelForTokenClassification.from_pretrained(
            name, output_loading_info=True, weights_only=True, dtype=torch.float32, **options
        )
        if report["missing_keys"]:
            raise ValueError(f"{name} is no trained token-classification model")
        return cls(model.to(device), tokenizer, renamed, wanted)

    @classmethod
    def inside(
        cls, model: Any, tokenizer: Any, renamed: Mapping[str, str] | None = None, wanted: Sequence[str] = ()
    ) -> Self | None:
        """The one that was saved with a relation model, if there is one."""
        if not getattr(model, "tagger", None):
            return None
        if tokenizer.for_tagger is None:
            raise ValueError(f"the model lacks its file {tokenizer.vocab_files_names['tagger_file']}")
        return cls(model.tagger, tokenizer.for_tagger, renamed, wanted)

    def too_long(self, text: str) -> bool:
        return too_long(self.tokenizer, self.limit, text)

    def find(self, sentences: Sequence[Sentence]) -> list[list[Entity]]:
        return [self._decode(example, chances)[:MAX_ENTITIES] for example, chances in self._tag(sentences)]

    def classify(self, sentences: Sequence[Sentence], spans: Sequence[Span]) -> Iterator[tuple[str, bool]]:
        """For a span in each sentence, its likeliest type, and whether the model sees an entity there at all."""
        names = sorted(set(filter(None, self.types)))
        membership = np.array([[one == name for name in names] for one in self.types])
        for (example, chances), span in zip(self._tag(sentences), spans, strict=True):
            by_word = chances[example.word_numbers([span])] @ membership
            seen = bool(by_word.sum(1).max() > 0.5)
            yield names[by_word.sum(0).argmax()] if seen or not self.fallback else self.fallback, seen

    @torch.inference_mode()
    def _tag(self, sentences: Sequence[Sentence]) -> list[tuple[Example, np.ndarray]]:
        """Each word's probabilities, which are those of its first token."""
        examples, device = tokenize(self.tokenizer, self.limit, sentences), self.model.device
        tagged: dict[int, np.ndarray] = {}
        for rows in token_batches([len(example.ids) for example in examples], token_budget(device)):
            ids, mask = pad([examples[row].ids for row in rows], device, self.tokenizer.pad_token_id)
            batch = self.model(input_ids=ids, attention_mask=mask).logits.float().softmax(-1).cpu().numpy()
            tagged |= {row: own[examples[row].pieces[:, 0]] for row, own in zip(rows, batch, strict=True)}
        return [(example, tagged[row]) for row, example in enumerate(examples)]

    def _decode(self, example: Example, chances: np.ndarray) -> list[Entity]:
        text, entities = example.sentence.text, list[Entity]()
        for name, words in self._runs(example, chances):
            start, end = example.words[words[0]][0], example.words[words[-1]][1]
            score = float(chances[words].max(1).mean())
            if entities and entities[-1].type == name and _are_initials(text, entities[-1].end, start):
                start, score = entities[-1].start, min(score, entities.pop().score)
            entities.append(Entity(((start, end),), name, (), score))
        return [_with_full_stop(text, one) for one in entities]

    def _runs(self, example: Example, chances: np.ndarray) -> list[tuple[str, list[int]]]:
        runs: list[tuple[str | None, list[int]]] = []
        for word, label in enumerate(chances.argmax(1)):
            shares_a_token = example.pieces[word, 2] % 2
            if not runs or runs[-1][0] != self.types[label] or (self.opens[label] and not shares_a_token):
                runs.append((self.types[label], []))
            runs[-1][1].append(word)
        return [(name, words) for name, words in runs if name]


def _are_initials(text: str, end: int, start: int) -> bool:
    """A tagger has learned `N.M.` as one word, so its cuts inside that mean nothing."""
    return start - end <= 1 and bool(_BETWEEN_INITIALS.match(text, start) or _BETWEEN_INITIALS.match(text, start + 1))


def _with_full_stop(text: str, entity: Entity) -> Entity:
    """That of an abbreviation: the sentence goes on after it, or the name has another."""
    is_dotted = _LAST_INITIAL.search(text, entity.start, entity.end) and text.startswith(".", entity.end)
    is_short = is_dotted or _INNER_STOP.match(text, entity.end)
    return entity._replace(spans=((entity.start, entity.end + 1),)) if is_short else entity
