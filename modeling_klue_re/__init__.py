"""Everything that a checkpoint needs in order to run. Importing it registers the classes with `transformers`."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from .configuration_relation import (
    ClassifierConfig,
    ConcatConfig,
    EnsembleConfig,
    EntityFirstConfig,
    RBertConfig,
    RecentConfig,
    RelationConfig,
)
from .heads import ARCHITECTURES, ConcatModel, EntityFirstModel, RBertModel, RecentModel
from .modeling_classifier import PairClassifier
from .modeling_ensemble import EnsembleModel
from .modeling_relation import RelationModel
from .tokenization_ensemble import EnsembleTokenizer
from .tokenization_pairs import PairTokenizer
from .tokenization_relation import RelationTokenizer


def _register(model: type[PairClassifier], tokenizer: type[PairTokenizer]) -> None:
    config = model.config_class
    model.register_for_auto_class()
    config.register_for_auto_class()
    tokenizer.register_for_auto_class()
    AutoConfig.register(config.model_type, config, exist_ok=True)
    AutoModel.register(config, model, exist_ok=True)
    AutoModelForSequenceClassification.register(config, model, exist_ok=True)
    AutoTokenizer.register(config, tokenizer, exist_ok=True)


for _model in ARCHITECTURES.values():
    _register(_model, RelationTokenizer)
_register(EnsembleModel, EnsembleTokenizer)

__all__ = [
    "ARCHITECTURES",
    "ClassifierConfig",
    "ConcatConfig",
    "ConcatModel",
    "EnsembleConfig",
    "EnsembleModel",
    "EnsembleTokenizer",
    "EntityFirstConfig",
    "EntityFirstModel",
    "PairClassifier",
    "PairTokenizer",
    "RBertConfig",
    "RBertModel",
    "RecentConfig",
    "RecentModel",
    "RelationConfig",
    "RelationModel",
    "RelationTokenizer",
]
