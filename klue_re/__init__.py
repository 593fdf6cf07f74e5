"""Relation extraction on Hugging Face: read, train, predict, score and publish."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from data_scripts import InputError, score, write

    from .api import load, new_model, read, train
    from .graph import to_graph, write_graph
    from .labelling.next_labels import suggest
    from .labelling.teacher import label
    from .labelling.wrong_labels import wrong_labels
    from .pages.notebook import to_dataframe
    from .prediction import Model
    from .training.losses import FocalLoss
    from .training.pairs.metric import RelationMetric

__version__ = "0.6.0"
__all__ = [
    "FocalLoss",
    "InputError",
    "Model",
    "RelationMetric",
    "label",
    "load",
    "new_model",
    "read",
    "score",
    "suggest",
    "to_dataframe",
    "to_graph",
    "train",
    "write",
    "write_graph",
    "wrong_labels",
]

# Each name is imported when it is first used, since torch alone takes seconds.
_HOMES = {
    **dict.fromkeys(("read", "train", "load", "new_model"), ".api"),
    **dict.fromkeys(("write", "score", "InputError"), "data_scripts"),
    **dict.fromkeys(("to_graph", "write_graph"), ".graph"),
    "to_dataframe": ".pages.notebook",
    "suggest": ".labelling.next_labels",
    "wrong_labels": ".labelling.wrong_labels",
    "label": ".labelling.teacher",
    "Model": ".prediction",
    "FocalLoss": ".training.losses",
    "RelationMetric": ".training.pairs.metric",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
