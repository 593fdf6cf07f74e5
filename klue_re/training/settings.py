"""What a run needs beyond `TrainingArguments`. A field with help is a flag of the same name."""

from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

from data_scripts import InputError, ReadOptions
from data_scripts.labels import NO_RELATION

SMALL_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EXTRACTOR_NAMES = ("joint", "maja")

_JOINT_ONLY = ("mask_share", "substitute_share", "reverse_share")
_MAJA_ONLY = ("parser", "negatives_per_positive")
_EXTRACTORS_ONLY = (*_JOINT_ONLY, *_MAJA_ONLY, "language")
_CLASSIFIERS_ONLY = (
    *("dataset_name", "dataset_config_name", "num_folds", "members", "ner_model", "ner_types", "teacher"),
    *("recurrent_layer", "marker_style", "type_words", "pair_prefix", "question"),
    *("loss", "focal_gamma", "class_weights", "optimizer"),
)


def _flag(default: Any, help: str, *choices: str) -> Any:
    return field(default=default, metadata={"help": help, **({"choices": choices} if choices else {})})


@dataclass(frozen=True, kw_only=True)
class Settings:
    train_file: Path | None = _flag(None, "labelled rows or documents; takes the place of --dataset_name")
    validation_file: Path | None = _flag(None, "labelled rows that choose the best checkpoint")
    dataset_name: str | None = _flag(None, "a data set on the Hub, or sample for the bundled one")
    dataset_config_name: str | None = _flag(None, "that data set's configuration")
    validation_share: float = _flag(0.1, "the share of sentences to hold out when there is no validation data")
    num_folds: int | None = _flag(None, "train this many models on stratified folds, and save their vote")
    members: list[str] = field(
        default_factory=list, metadata={"help": "train each of these recipes, and save their vote"}
    )
    read_options: ReadOptions = field(default_factory=ReadOptions)
    negative_label: str = NO_RELATION
    ner_model: str | None = None
    ner_types: dict[str, str] = field(default_factory=dict)

    # Where these are None, a trained starting point keeps its own.
    model_name_or_path: str = _flag("FacebookAI/xlm-roberta-base", "an encoder, or a model trained by klue-re")
    architecture: str | None = _flag(
        None, "for pairs: rbert (default), entity_first, concat or recent; for raw text: joint or maja"
    )
    recurrent_layer: str | None = _flag(None, "a bidirectional layer before the head", "none", "gru", "lstm")
    marker_style: str | None = _flag(
        None,
        "none, entity_marker, punctuation, entity_replacement, typed_marker, typed_punctuation (default) "
        "or typed_punctuation_korean",
    )
    type_words: dict[str, str] = field(default_factory=dict, metadata={"help": "words for types, as in PER=person"})
    pair_prefix: str | None = _flag(None, "what precedes the sentence: none (default), pair (for concat) or question")
    question: str | None = _flag(None, "the question, with {subject} and {object} in it")
    max_length: int | None = _flag(None, "longer inputs are cut around the entities (default: the backbone's, to 512)")
    head_dropout: float = _flag(0.1, "dropout in the head")
    attention_dropout: float = _flag(0.0, "dropout on the encoder's attention weights")

    loss: str = _flag("focal", "the loss; --label_smoothing_factor works with both", "focal", "cross_entropy")
    focal_gamma: float = _flag(1.0, "how much focal loss discounts easy rows")
    class_weights: str = _flag("none", "balanced weighs a class by its inverse frequency", "none", "balanced")
    optimizer: str = _flag("adamw", "adamw follows --optim", "adamw", "adamp")
    head_learning_rate: float | None = _flag(
        None, "for the layers on top of the encoder (default: 10 x --learning_rate; for joint, 1e-3)"
    )
    early_stopping_patience: int | None = _flag(None, "stop after this many evaluations without a better score")

    mask_share: float | None = _flag(None, "joint: the share of tokens that training hides")
    substitute_share: float | None = _flag(None, "joint: the share of tokens that training swaps for related ones")
    reverse_share: float | None = _flag(None, "joint: the share of sentences whose phrases training turns round")
    language: str | None = _flag(None, "joint and maja: a code such as es, for splitting sentences")
    parser: str | None = _flag(None, "maja: a spaCy model (default: es_core_news_md)")
    negatives_per_positive: int | None = _flag(
        None, "maja: the unrelated pairs to draw for each related one (default: 12)"
    )

    teacher: str | None = _flag(None, "a trained model or ensemble to imitate")
    teacher_weight: float = _flag(0.7, "the teacher's share of the loss")
    teacher_temperature: float = _flag(2.0, "softens the teacher's probabilities")
    unlabelled_file: Path | None = _flag(None, "more rows, for the teacher to label")

    overwrite_output_dir: bool = _flag(False, "replace another run's model or checkpoints")
    keep_checkpoints: bool = _flag(False, "keep the checkpoints once the model is saved")

    def data_choices(self) -> dict[str, object]:
        """The settings that decide which rows are trained and validated on."""
        shared = (
            "validation_file",
            "validation_share",
            "num_folds",
            "read_options",
            "negative_label",
            "unlabelled_file",
            "ner_model",
            "ner_types",
        )
        source = self.train_file or (self.dataset_name, self.dataset_config_name)
        return {"training data": source, **{name: getattr(self, name) for name in shared}}

    def head_rate(self, learning_rate: float) -> float:
        """New layers start at random, and at an encoder's gentle rate they spend much of a run catching up."""
        if self.head_learning_rate is not None:
            return self.head_learning_rate
        return learning_rate if self.architecture == "maja" else 10 * learning_rate  # maja trains no encoder

    def inapplicable(self) -> tuple[str, ...]:
        """The settings that mean nothing to this architecture."""
        others = {
            "joint": (*_CLASSIFIERS_ONLY, *_MAJA_ONLY),
            "maja": (*_CLASSIFIERS_ONLY, *_JOINT_ONLY, "head_dropout", "head_learning_rate"),
        }
        return others.get(self.architecture or "", _EXTRACTORS_ONLY)

    def __post_init__(self) -> None:
        for one in fields(self):
            is_set = getattr(self, one.name) != one.default if one.default is not MISSING else getattr(self, one.name)
            if is_set and one.name in self.inapplicable():
                raise InputError(f"--{one.name} does not apply to --architecture {self.architecture or 'rbert'}")
        if not (self.train_file or self.dataset_name):
            raise InputError("there is nothing to train on: give --train_file, --dataset_name or a recipe")
        if not 0 < self.validation_share < 1:
            raise InputError("--validation_share must be between 0 and 1: a run needs rows to be scored on")
        for name in ("head_dropout", "attention_dropout", *_JOINT_ONLY, "head_learning_rate"):
            if not 0 <= (getattr(self, name) or 0) < 1:
                raise InputError(f"--{name} must be at least 0 and below 1")
        if self.num_folds is not None and self.num_folds < 2:
            raise InputError("--num_folds must be at least 2")
        if not (0 <= self.teacher_weight <= 1 and self.teacher_temperature > 0):
            raise InputError("--teacher_weight must be from 0 to 1, and --teacher_temperature above 0")
        if self.unlabelled_file and not self.teacher:
            raise InputError("--unlabelled_file needs a teacher: use klue-re distill")
        if self.negatives_per_positive is not None and self.negatives_per_positive < 1:
            raise InputError("--negatives_per_positive must be at least 1")
        if self.focal_gamma < 0:
            raise InputError("--focal_gamma must not be negative")
