"""Configs of the models that label one entity pair."""

from collections.abc import Mapping, Sequence
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 1

# Through these, a downloaded config could name code to fetch and run.
_CODE_KEYS = ("auto_map", "custom_pipelines", "attn_implementation", "experts_implementation")


class ClassifierConfig(PreTrainedConfig):
    """What single models and ensembles share.

    Args:
        negative_label: the label that micro-F1 leaves out, if there is one.
        format_version: the layout of the saved folder.
    """

    has_no_defaults_at_init = True

    def __init__(
        self, *, negative_label: str | None = None, format_version: int = FORMAT_VERSION, **kwargs: Any
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format version {format_version}, and this klue-re reads up to {FORMAT_VERSION}: "
                "upgrade klue-re"
            )
        self.negative_label = negative_label
        self.format_version = format_version
        super().__init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        """The label of each logit."""
        return [label for _, label in sorted((self.id2label or {}).items())]

    @property
    def negative_id(self) -> int | None:
        return None if self.negative_label is None else self.labels.index(self.negative_label)


class RelationConfig(ClassifierConfig):
    """The encoder's config, the labels and the head's settings.

    Args:
        encoder_config: the backbone's config. Its type must be built into `transformers`.
        head_dropout: dropout between the encoder and the classifier.
        recurrent_layer: `gru` or `lstm`, for a bidirectional one between the encoder and the head.
    """

    sub_configs = {"encoder_config": AutoConfig}

    def __init__(
        self,
        *,
        encoder_config: PreTrainedConfig | dict[str, Any] | None = None,
        head_dropout: float = 0.1,
        recurrent_layer: str | None = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(encoder_config, PreTrainedConfig):
            encoder_config = encoder_config.to_dict()
        self.encoder_config = AutoConfig.for_model(**inert(encoder_config or {"model_type": "bert"}))
        self.head_dropout = head_dropout
        self.recurrent_layer = recurrent_layer
        super().__init__(**kwargs)


def inert(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A nested config without the keys that name code or a local path."""
    return {
        key: value for key, value in settings.items() if not key.lstrip("_").startswith((*_CODE_KEYS, "name_or_path"))
    }


# `transformers` generates an `__init__` that skips the parent's for each subclass that has none.
class RBertConfig(RelationConfig):
    model_type = "klue_re_rbert"
    __init__ = RelationConfig.__init__


class EntityFirstConfig(RelationConfig):
    model_type = "klue_re_entity_first"
    __init__ = RelationConfig.__init__


class ConcatConfig(RelationConfig):
    model_type = "klue_re_concat"
    __init__ = RelationConfig.__init__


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
