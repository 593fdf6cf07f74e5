"""Everything that a checkpoint needs in order to run. Importing it registers the classes with `transformers`."""

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from transformers.pipelines import PIPELINE_REGISTRY

from .base_config import BaseConfig
from .base_model import EXTRACTION_TASK, BaseModel, EncoderModel
from .ensemble_model import EnsembleModel
from .ensemble_tokenizer import EnsembleTokenizer
from .extraction_config import ExtractorConfig, JointConfig, MajaConfig
from .extraction_model import Extractor
from .extraction_pipeline import ExtractionPipeline
from .joint_model import JointModel
from .maja_model import MajaModel
from .pair_classifier import PairClassifier
from .pair_config import (
    ClassifierConfig,
    ConcatConfig,
    EnsembleConfig,
    EntityFirstConfig,
    RBertConfig,
    RecentConfig,
    RelationConfig,
)
from .pair_heads import ARCHITECTURES, ConcatModel, EntityFirstModel, RBertModel, RecentModel
from .pair_model import RelationModel
from .pair_tokenizer import RelationTokenizer
from .pair_tokenizer_base import PairTokenizer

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
