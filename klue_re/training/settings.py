"""What a run needs beyond `TrainingArguments`. Each field is a flag, and its docstring is the flag's help."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from data_scripts import ReadOptions
from data_scripts.labels import NO_RELATION

BACKBONE = "FacebookAI/xlm-roberta-base"
SMALL_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _as_mapping(given: Any) -> Any:
    if not isinstance(given, str | list):
        return given
    pairs = [pair.partition("=") for pair in ([given] if isinstance(given, str) else given)]
    if not all(map(all, pairs)):
        raise ValueError("expected KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in pairs}


Names = Annotated[dict[str, str], BeforeValidator(_as_mapping)]
Several = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Share = Annotated[float, Field(ge=0, lt=1)]
Source = Annotated[Any, BeforeValidator(lambda given: Path(given) if isinstance(given, str) else given)]


class Settings(BaseModel, frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True):
    train_file: Source = None
    """labelled records or documents; takes the place of --dataset_name"""
    validation_file: Source = None
    """labelled records or documents that choose the best checkpoint"""
    dataset_name: str | None = None
    """a data set on the Hub, or sample for the bundled one"""
    dataset_config_name: str | None = None
    """that data set's configuration"""
    validation_share: float = Field(0.1, gt=0, lt=1)
    """the share of sentences to hold out when there is no validation data"""
    num_folds: int | None = Field(None, ge=2)
    """train this many models on stratified folds, and save their vote"""
    members: Several = []
    """train each of these recipes, and save their vote"""
    columns: Names = {}
    """your names for columns, as in sentence=문장 label=관계"""
    label_order: str | list[str] | None = None
    """klue, boostcamp or a file: the names of integer labels"""
    skip_bad_rows: bool = False
    """leave out faulty rows, and say how many"""
    negative_label: str = NO_RELATION
    """the label of an unrelated pair, or none"""
    ner_model: str | None = None
    """a token-classification model that fills in missing entity types. An entailment model is saved with it,
    and labelled documents tune it"""
    ner_types: Names = {}
    """our names for its types, as in PS=PER LC=LOC"""
    word_list: Any = None
    """files of names, which find the entities in a plain --unlabelled_file"""
    schema_file: Source = None
    """the relations that you want; with it, the run starts from an entailment model, and needs few labels or none"""
    entailment_model: str | None = None
    """the one for a schema or for small data (default: chosen by the language)"""

    # Where these are None, a trained starting point keeps its own.
    model_name_or_path: str = BACKBONE
    """an encoder, or a model trained by klue-re"""
    model_revision: str | None = None
    """its branch, tag or commit on the Hub"""
    architecture: str | None = None
    """for pairs: rbert (default), entity_first, concat or recent; for raw text: joint or maja"""
    recurrent_layer: Literal["none", "gru", "lstm"] | None = None
    """a bidirectional layer before the head"""
    marker_style: str | None = None
    """none, entity_marker, punctuation, entity_replacement, typed_marker, typed_punctuation (default) or
    typed_punctuation_korean"""
    type_words: Names = {}
    """words for types, as in PER=person"""
    pair_prefix: Literal["none", "pair", "question"] | None = None
    """what precedes the sentence (default: none; for concat, pair)"""
    question: str | None = None
    """the question, with {subject} and {object} in it"""
    context_sentences: int | None = Field(None, ge=0)
    """pair models on documents: read this many sentences on either side, and relate their entities too (default: 0)"""
    max_length: int | None = None
    """the most tokens of an input (default: the backbone's, up to 512)"""
    head_dropout: Share = 0.1
    """dropout in the head"""
    attention_dropout: Share = 0.0
    """dropout on the encoder's attention weights"""
    hidden_dropout: Share | None = None
    """the encoder's other dropout (default: the backbone's)"""
    frozen_layers: int | None = Field(None, ge=0)
    """do not train the embeddings, nor this many of the lowest layers (default: train all)"""
    focus_layer: int | None = Field(None, ge=0)
    """above this layer, update only the spans that the head reads; 0 updates all tokens in every layer"""
    early_exits: bool = True
    """where the validation data is large enough, train early exits, and measure what they cost"""

    loss: Literal["focal", "cross_entropy"] = "focal"
    """the loss; --label_smoothing_factor works with both"""
    focal_gamma: float = Field(1.0, ge=0)
    """how much focal loss discounts easy rows"""
    class_weights: Literal["none", "balanced"] = "none"
    """balanced weighs a class by its inverse frequency"""
    calibrate: bool = False
    """after training, shift each label's logit to suit the validation data, which needs 500 relations"""
    optimizer: Literal["adamw", "adamp"] = "adamw"
    """adamw follows --optim"""
    head_learning_rate: Share | None = None
    """for the layers on top of the encoder (default: 10 x --learning_rate; for joint, 1e-3)"""
    early_stopping_patience: int | None = Field(None, ge=0)
    """stop after this many evaluations without a better score"""

    mask_share: Share = 0.0
    """joint: the share of tokens that training hides (default: 0.15)"""
    substitute_share: Share = 0.0
    """joint: the share of tokens that training swaps for related ones"""
    reverse_share: Share = 0.0
    """joint: the share of sentences whose phrases training turns round"""
    reach: int | None = Field(None, ge=0)
    """joint: the most tokens that are read together, or 0 for each sentence alone (default: 1024 if the training
    data has relations across sentences)"""
    language: str | None = None
    """joint and maja: a code such as es, for splitting sentences"""
    parser: str | None = None
    """maja: a spaCy model (default: es_core_news_md)"""
    negatives_per_positive: int | None = Field(None, ge=1)
    """maja: the unrelated pairs to draw for each related one (default: 12)"""

    teacher: str | None = None
    """a trained model or ensemble to imitate"""
    teacher_weight: float = Field(0.7, ge=0, le=1)
    """the teacher's share of the loss"""
    teacher_temperature: float = Field(2.0, gt=0)
    """softens the teacher's probabilities"""
    unlabelled_file: Source = None
    """rows or plain text, for the teacher to label, or for a schema's model to adapt to"""

    overwrite_output_dir: bool = False
    """replace another run's model or checkpoints"""
    keep_checkpoints: bool = False
    """keep the checkpoints once the model is saved"""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        has_schema, has_text = self.schema_file is not None, self.unlabelled_file is not None
        if not (self.has_labels or has_schema or (self.teacher and has_text and not (self.num_folds or self.members))):
            raise ValueError("there is nothing to train on: give --train_file, --dataset_name, a recipe or a schema")
        if self.validation_file is not None and not self.has_labels:
            raise ValueError("--validation_file needs --train_file. To score a model, use klue-re predict and score")
        if has_schema and self.teacher:
            raise ValueError("--schema_file does not go with a teacher, though the schema can be the teacher")
        if has_text and not (self.teacher or has_schema):
            raise ValueError("--unlabelled_file needs --schema_file, or a teacher: use klue-re distill")
        if self.word_list and not has_text:
            raise ValueError("--word_list needs --unlabelled_file. For new text, give it to klue-re predict")
        if self.ner_types and not self.ner_model:
            raise ValueError("--ner_types needs --ner_model")
        return self

    @property
    def has_labels(self) -> bool:
        return self.train_file is not None or bool(self.dataset_name)

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.of(**self.model_dump(include={"columns", "label_order", "skip_bad_rows", "negative_label"}))


# They decide which rows there are. A run's identity has the rows' content in their place.
DATA_FLAGS = (
    *("train_file", "validation_file", "unlabelled_file"),
    *("columns", "label_order", "skip_bad_rows", "ner_model", "ner_types", "word_list"),
)
