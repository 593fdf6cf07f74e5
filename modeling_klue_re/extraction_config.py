"""Configs of the models that find entities and relations in raw text."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .base_config import EncoderConfig


class ExtractorConfig(EncoderConfig):
    """What the extractors share.

    Args:
        entity_types: the entities' types.
        symmetric_labels: the relations that have no direction.
        thresholds: the least score at which each kind of finding counts. Training tunes them. `given_relation` is for
            relations between given entities, which deserve more trust than found ones.
        language: the code of the language whose abbreviations the sentence splitter knows.
        word_cuts: where an entity may start or end inside a word. See `text_cuts`.
    """

    default_thresholds: ClassVar[dict[str, float]] = {}
    default_language: ClassVar[str] = "en"
    reach = 0  # each sentence is read alone
    groups_mentions = False

    def __init__(
        self,
        *,
        entity_types: Sequence[str] = (),
        symmetric_labels: Sequence[str] = (),
        thresholds: Mapping[str, float] | None = None,
        language: str | None = None,
        word_cuts: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        self.entity_types = list(entity_types)
        self.symmetric_labels = list(symmetric_labels)
        self.thresholds = {**self.default_thresholds, **(thresholds or {})}
        self.language = language or self.default_language
        self.word_cuts = list(word_cuts)
        super().__init__(**kwargs)

    @property
    def scores_triples(self) -> bool:
        """Whether a relation's score is multiplied by those of the two entities that were found for it."""
        return False


class JointConfig(ExtractorConfig):
    """One fine-tuned encoder pass for entities and relations.

    Args:
        attributes: what an entity may be, besides its type.
        max_span_words: the longest unbroken entity.
        discontinuous: whether an entity may have several spans.
        reach: the most tokens of a passage, whose sentences are read together. With 0, each is read alone.
        groups_mentions: whether it finds out which of a passage's mentions share a concept.
    """

    model_type = "klue_re_joint"
    # `overlap` is for an entity that overlaps a likelier one.
    default_thresholds = {"entity": 0.5, "overlap": 0.8, "relation": 0.5, "given_relation": 0.5, "attribute": 0.5}

    def __init__(
        self,
        *,
        attributes: Sequence[str] = (),
        max_span_words: int = 8,
        discontinuous: bool = False,
        reach: int = 0,
        groups_mentions: bool = False,
        **kwargs: Any,
    ) -> None:
        self.attributes = list(attributes)
        self.max_span_words = max_span_words
        self.discontinuous = discontinuous
        self.reach = reach
        self.groups_mentions = groups_mentions
        super().__init__(**kwargs)

    @property
    def scores_triples(self) -> bool:
        return self.format_version > 1  # version 1's thresholds were tuned on the pair's score alone


class MajaConfig(ExtractorConfig):
    """The UH-MAJA-KD system.

    Args:
        parser: the spaCy model that gives words, parts of speech and dependencies.
        negatives_per_positive: the unrelated pairs that training draws for each related one.
        redraw_epochs: how long a draw lasts.
    """

    model_type = "klue_re_maja"
    default_language = "es"
    default_thresholds = {"relation": 0.5, "given_relation": 0.5}

    def __init__(
        self,
        *,
        parser: str = "es_core_news_md",
        negatives_per_positive: int = 12,
        redraw_epochs: int = 5,
        **kwargs: Any,
    ) -> None:
        self.parser = parser
        self.negatives_per_positive = negatives_per_positive
        self.redraw_epochs = redraw_epochs
        super().__init__(**kwargs)
