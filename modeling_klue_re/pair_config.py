"""Configs of the models that label one entity pair."""

from collections.abc import Mapping, Sequence
from typing import Any

from .base_config import IS_INSTALLED, BaseConfig, EncoderConfig, inert
from .extraction_pipeline import register_extraction


class ClassifierConfig(BaseConfig):
    """What single models and ensembles share.

    Args:
        negative_label: the label that micro-F1 leaves out, if there is one.
        type_pairs: the subject and object types that training showed together, or None if any may be.
        context_sentences: in a document, how many sentences on either side of a subject's it reads and looks in.
    """

    def __init__(
        self,
        *,
        negative_label: str | None = None,
        type_pairs: list[list[str]] | None = None,
        context_sentences: int = 0,
        **kwargs: Any,
    ) -> None:
        self.negative_label = negative_label
        self.type_pairs = type_pairs
        self.context_sentences = context_sentences
        if not IS_INSTALLED:  # `pipeline` infers its task only if a config declares just one, so the other goes here
            register_extraction()
        super().__init__(**kwargs)

    @property
    def negative_id(self) -> int | None:
        return None if self.negative_label is None else self.labels.index(self.negative_label)


class RelationConfig(EncoderConfig, ClassifierConfig):
    """A single model's.

    Args:
        recurrent_layer: `gru` or `lstm`, for a bidirectional one between the encoder and the head.
        focus_layer: the last layer that updates all tokens. Above it, only the spans that the head reads go on.
        exits: for each early exit, the last layer that updates all tokens, and the one after which its head reads.
        label_offsets: if the model is calibrated, what is added to the logits of each exit, and then to the last ones.
    """

    def __init__(
        self,
        *,
        recurrent_layer: str | None = None,
        focus_layer: int | None = None,
        exits: Sequence[Sequence[int]] = (),
        label_offsets: Sequence[Sequence[float]] = (),
        **kwargs: Any,
    ) -> None:
        self.recurrent_layer = recurrent_layer
        self.focus_layer = focus_layer
        self.exits = list(map(list, exits))
        self.label_offsets = list(map(list, label_offsets))
        super().__init__(**kwargs)


class RBertConfig(RelationConfig):
    model_type = "klue_re_rbert"


class EntityFirstConfig(RelationConfig):
    model_type = "klue_re_entity_first"


class ConcatConfig(RelationConfig):
    model_type = "klue_re_concat"


class RecentConfig(RelationConfig):
    """Adds `allowed_labels`: for each subject type and object type, by their ids, the ids of the possible relations."""

    model_type = "klue_re_recent"

    def __init__(self, *, allowed_labels: list[list[list[int]]] | None = None, **kwargs: Any) -> None:
        self.allowed_labels = allowed_labels or []
        super().__init__(**kwargs)


class EnsembleConfig(ClassifierConfig):
    """Adds each member's config, as a dict, and its weight in the vote."""

    model_type = "klue_re_ensemble"

    def __init__(
        self, *, members: Sequence[Mapping[str, Any]] = (), weights: Sequence[float] = (), **kwargs: Any
    ) -> None:
        self.members = [inert(member) for member in members]
        self.weights = list(weights)
        super().__init__(**kwargs)
