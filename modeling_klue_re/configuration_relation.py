"""Configs of the models that label one entity pair."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 1

# Through these, a downloaded config could name code to fetch and run.
_CODE_KEYS = ("auto_map", "custom_pipelines", "attn_implementation", "experts_implementation")


class RelationConfig(PreTrainedConfig):
    """The encoder's config, the labels and the head's settings.

    Args:
        encoder_config: the backbone's config. Its type must be built into `transformers`.
        negative_label: the label that micro-F1 leaves out, if there is one.
        head_dropout: dropout between the encoder and the classifier.
        format_version: the layout of the saved folder.
    """

    sub_configs = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True

    def __init__(
        self,
        *,
        encoder_config: PreTrainedConfig | dict[str, Any] | None = None,
        negative_label: str | None = None,
        head_dropout: float = 0.1,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format version {format_version}, and this klue-re reads up to {FORMAT_VERSION}: "
                "upgrade klue-re"
            )
        if isinstance(encoder_config, PreTrainedConfig):
            encoder_config = encoder_config.to_dict()
        settings = {
            key: value
            for key, value in (encoder_config or {"model_type": "bert"}).items()
            if not key.lstrip("_").startswith((*_CODE_KEYS, "name_or_path"))
        }
        self.encoder_config = AutoConfig.for_model(**settings)
        self.negative_label = negative_label
        self.head_dropout = head_dropout
        self.format_version = format_version
        super().__init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        """The label of each logit."""
        return [label for _, label in sorted((self.id2label or {}).items())]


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
