"""Everything that a checkpoint needs in order to run. Importing it registers the classes with `transformers`."""

from .base_config import BaseConfig
from .base_model import BaseModel, EncoderModel
from .base_registry import ARCHITECTURES, architecture
from .ensemble_model import EnsembleModel
from .ensemble_tokenizer import EnsembleTokenizer
from .entailment_model import EntailmentConfig, EntailmentModel
from .entailment_tokenizer import EntailmentTokenizer
from .extraction_config import ExtractorConfig, JointConfig, MajaConfig
from .extraction_model import Extractor
from .extraction_pipeline import ExtractionPipeline, register_extraction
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
from .pair_heads import ConcatModel, EntityFirstModel, RBertModel, RecentModel
from .pair_model import RelationModel
from .pair_pipeline import PairPipeline
from .pair_tokenizer import RelationTokenizer
from .pair_tokenizer_base import PairTokenizer

RelationTokenizer.register_for_auto_class()
EnsembleTokenizer.register_for_auto_class()
EntailmentTokenizer.register_for_auto_class()
register_extraction()

__all__ = [
    "ARCHITECTURES",
    "BaseConfig",
    "BaseModel",
    "ClassifierConfig",
    "ConcatConfig",
    "ConcatModel",
    "EncoderModel",
    "EnsembleConfig",
    "EnsembleModel",
    "EnsembleTokenizer",
    "EntailmentConfig",
    "EntailmentModel",
    "EntailmentTokenizer",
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
    "PairPipeline",
    "PairTokenizer",
    "RBertConfig",
    "RBertModel",
    "RecentConfig",
    "RecentModel",
    "RelationConfig",
    "RelationModel",
    "RelationTokenizer",
    "architecture",
]
