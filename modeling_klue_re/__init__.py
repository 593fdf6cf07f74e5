"""Everything that a checkpoint needs in order to run. Importing it registers the classes with `transformers`."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from .configuration_relation import ConcatConfig, EntityFirstConfig, RBertConfig, RelationConfig
from .heads import ConcatModel, EntityFirstModel, RBertModel
from .modeling_relation import RelationModel
from .tokenization_relation import RelationTokenizer

ARCHITECTURES: dict[str, type[RelationModel]] = {
    "rbert": RBertModel,
    "entity_first": EntityFirstModel,
    "concat": ConcatModel,
}

RelationTokenizer.register_for_auto_class()
for _model in ARCHITECTURES.values():
    _model.register_for_auto_class()
    _model.config_class.register_for_auto_class()
    AutoConfig.register(_model.config_class.model_type, _model.config_class, exist_ok=True)
    AutoModel.register(_model.config_class, _model, exist_ok=True)
    AutoModelForSequenceClassification.register(_model.config_class, _model, exist_ok=True)
    AutoTokenizer.register(_model.config_class, RelationTokenizer, exist_ok=True)

__all__ = [
    "ARCHITECTURES",
    "ConcatConfig",
    "ConcatModel",
    "EntityFirstConfig",
    "EntityFirstModel",
    "RBertConfig",
    "RBertModel",
    "RelationConfig",
    "RelationModel",
    "RelationTokenizer",
]
