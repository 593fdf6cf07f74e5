"""What every config shares."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from transformers import AutoConfig, PreTrainedConfig

PACKAGE = "modeling_klue_re"
IS_INSTALLED = __package__ == PACKAGE  # or else this is a checkpoint's copy of the code
FORMAT_VERSION = 4
_INT8_TIME = 0.7  # as a share of the other format's, where it gains at all

# Through these, a downloaded config could name code to fetch and run.
_CODE_KEYS = ("auto_map", "custom_pipelines", "attn_implementation", "experts_implementation")


class BaseConfig(PreTrainedConfig):
    """Holds the relations' labels.

    Args:
        format_version: the layout of the saved folder.
    """

    has_no_defaults_at_init = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # For a subclass without an `__init__`, `transformers` would generate one that skips its parent's.
        cls.__init__ = cls.__init__  # type: ignore[method-assign]
        super().__init_subclass__(**kwargs)

    def __init__(self, *, format_version: int = FORMAT_VERSION, **kwargs: Any) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format version {format_version}, and this klue-re reads up to {FORMAT_VERSION}: "
                "upgrade klue-re"
            )
        self.format_version = format_version
        if IS_INSTALLED:  # no pipeline of the checkpoint's then runs, and none needs trust
            kwargs.pop("custom_pipelines", None)
        super().__init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        """The label of each logit."""
        return [label for _, label in sorted((self.id2label or {}).items())]


class Shortcut(TypedDict):
    """A way to predict with less arithmetic.

    Attributes:
        thresholds: for each of a pair model's exits, the probability from which a row leaves, or None to pass it.
        int8: whether a CPU may compute in int8.
        work: the share of the whole model's arithmetic that it took.
        f1_cost: the points of F1 that it lost, plus one standard error.
    """

    thresholds: list[float | None]
    int8: bool
    work: float
    f1_cost: float


class EncoderConfig(BaseConfig):
    """Adds a backbone.

    Args:
        encoder_config: the backbone's config. Its type must be built into `transformers`.
        head_dropout: dropout between the encoder and the classifier.
        shortcuts: those that training has tried on its validation data.
    """

    sub_configs = {"encoder_config": AutoConfig}

    def __init__(
        self,
        *,
        encoder_config: PreTrainedConfig | dict[str, Any] | None = None,
        head_dropout: float = 0.1,
        shortcuts: Sequence[Shortcut] = (),
        **kwargs: Any,
    ) -> None:
        if isinstance(encoder_config, PreTrainedConfig):
            encoder_config = encoder_config.to_dict()
        self.encoder_config = AutoConfig.for_model(**inert(encoder_config or {"model_type": "bert"}))
        self.head_dropout = head_dropout
        self.shortcuts = list(shortcuts)
        super().__init__(**kwargs)

    def shortcut(self, f1_tolerance: float, *, int8_gains: bool = False) -> Shortcut | None:
        """The fastest one that costs less."""

        def time_and_cost(one: Shortcut) -> tuple[float, float]:
            return one["work"] * (_INT8_TIME if one["int8"] and int8_gains else 1), one["f1_cost"]

        return min((one for one in self.shortcuts if one["f1_cost"] < f1_tolerance), key=time_and_cost, default=None)


def inert(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A nested config without the keys that name code or a local path."""
    return {
        key: value for key, value in settings.items() if not key.lstrip("_").startswith((*_CODE_KEYS, "name_or_path"))
    }
