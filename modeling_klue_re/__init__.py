"""Everything that a checkpoint needs in order to run. Importing it registers the classes with `transformers`."""

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_base import BaseConfig
from .configuration_extraction import ExtractorConfig, JointConfig, MajaConfig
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
from .modeling_base import EXTRACTION_TASK, BaseModel, EncoderModel
from .modeling_classifier import PairClassifier
from .modeling_ensemble import EnsembleModel
from .modeling_extractor import Extractor
from .modeling_joint import JointModel
from .modeling_maja import MajaModel
from .modeling_relation import RelationModel
from .pipeline_extraction import ExtractionPipeline
from .tokenization_ensemble import EnsembleTokenizer
from .tokenization_pairs import PairTokenizer
from .tokenization_relation import RelationTokenizer

EXTRACTORS: dict[str, type[Extractor]] = {"joint": JointModel, "maja": MajaModel}


def _register(model: type[BaseModel], tokenizer: type[PreTrainedTokenizerFast]) -> None:
    config = model.config_class
    model.register_for_auto_class()
    config.register_for_auto_class()
    AutoConfig.register(config.model_type, config, exist_ok=True)
    for name in model.auto_classes:
        getattr(transformers, name).register(config, model, exist_ok=True)
    AutoTokenizer.register(config, tokenizer, exist_ok=True)


for _model in ARCHITECTURES.values():
    _register(_model, RelationTokenizer)
_register(EnsembleModel, EnsembleTokenizer)
for _extractor in EXTRACTORS.values():
    _register(_extractor, PreTrainedTokenizerFast)
RelationTokenizer.register_for_auto_class()
EnsembleTokenizer.register_for_auto_class()
PIPELINE_REGISTRY.register_pipeline(EXTRACTION_TASK, ExtractionPipeline, pt_model=AutoModel)

__all__ = [
    "ARCHITECTURES",
    "EXTRACTORS",
    "BaseConfig",
    "BaseModel",
    "ClassifierConfig",
    "ConcatConfig",
    "ConcatModel",
    "EncoderModel",
    "EnsembleConfig",
    "EnsembleModel",
    "EnsembleTokenizer",
    "EntityFirstConfig",
    "EntityFirstModel",
    "ExtractionPipeline",
    "Extractor",
    "ExtractorConfig",
    "JointConfig",
    "JointModel",
    "MajaConfig",
    "MajaModel",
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
