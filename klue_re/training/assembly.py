"""Puts a model and its tokenizer together, from a backbone or from a trained model."""

import logging
from collections import defaultdict
from typing import Any

from data_scripts import InputError
from data_scripts.errors import suggest
from modeling_klue_re import (
    ARCHITECTURES,
    EncoderModel,
    EnsembleModel,
    Extractor,
    RelationModel,
    RelationTokenizer,
)
from modeling_klue_re.pair_markers import STYLES

from .data import Corpus, types_of
from .settings import EXTRACTOR_NAMES, Settings

logger = logging.getLogger(__name__)

_LONGEST_DEFAULT = 512
_SHORTEST = 32
_ATTENTION_DROPOUT_KEYS = ("attention_probs_dropout_prob", "attention_dropout")


def resolve_design(settings: Settings, start: Any, start_tokenizer: Any) -> tuple[str, dict[str, Any]]:
    """The architecture and the tokenizer's settings: as given, else as in a trained starting point, else defaults."""
    _refuse_ensemble(start)
    if settings.architecture in EXTRACTOR_NAMES:
        raise InputError(f"this command is for the models that label one pair, and {settings.architecture} is none")
    if isinstance(start, Extractor) and not settings.architecture:
        raise InputError(f"name the architecture: {settings.model_name_or_path} is a {start.config.model_type} model")
    architecture = settings.architecture or next(
        (name for name, model_class in ARCHITECTURES.items() if type(start) is model_class), "rbert"
    )
    marking: dict[str, Any] = {"marker_style": "typed_punctuation", "pair_prefix": "none"}
    if isinstance(start_tokenizer, RelationTokenizer):
        same_style = settings.marker_style in (None, start_tokenizer.marker_style)
        inherited = ("marker_style", "pair_prefix", *(("type_words", "question") if same_style else ()))
        marking |= {name: getattr(start_tokenizer, name) for name in inherited}
    if architecture == "concat" and marking["pair_prefix"] == "none":
        marking["pair_prefix"] = "pair"
    if settings.question:
        marking["pair_prefix"] = "question"
    for name in ("marker_style", "pair_prefix", "type_words", "question"):
        if value := getattr(settings, name):
            marking[name] = value
    for name, value, known in (
        ("architecture", architecture, ARCHITECTURES),
        ("marker_style", marking["marker_style"], STYLES),
    ):
        if value not in known:
            raise InputError(f"--{name} {value} is unknown{suggest(value, known)}. Choose from {', '.join(known)}")
    if architecture == "concat" and marking["marker_style"] == marking["pair_prefix"] == "none":
        raise InputError("concat with no markers and no prefix cannot tell which pair is meant")
    return architecture, marking


def needs_types(settings: Settings, start: Any, start_tokenizer: Any) -> bool:
    architecture, marking = resolve_design(settings, start, start_tokenizer)
    return architecture == "recent" or STYLES[marking["marker_style"]].untyped is not None


def assemble(
    settings: Settings, corpus: Corpus, start: Any, start_tokenizer: Any
) -> tuple[RelationModel, RelationTokenizer]:
    architecture, marking = resolve_design(settings, start, start_tokenizer)
    encoder = encoder_of(start)
    types = corpus.entity_types if needs_types(settings, start, start_tokenizer) else []
    for unknown in settings.type_words.keys() - set(types):
        logger.warning(f"warning: --type_words names {unknown!r}, a type that this run lacks{suggest(unknown, types)}")
    max_length = settings.max_length or (start_tokenizer.model_max_length if encoder is not start else None)
    recurrent_layer = settings.recurrent_layer or getattr(start.config, "recurrent_layer", None)
    try:
        tokenizer = RelationTokenizer.from_backbone(
            start_tokenizer, max_length=longest_input(encoder, max_length), entity_types=types, **marking
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(tokenizer) > encoder.config.vocab_size:
        encoder.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    set_attention_dropout(encoder.config, settings.attention_dropout)

    model_class = ARCHITECTURES[architecture]
    config = model_class.config_class(
        encoder_config=encoder.config,
        id2label=dict(enumerate(corpus.labels)),
        label2id={label: index for index, label in enumerate(corpus.labels)},
        negative_label=corpus.negative_label,
        type_pairs=sorted(map(list, set(map(types_of, corpus.train)))) if types else None,
        head_dropout=settings.head_dropout,
        recurrent_layer=None if recurrent_layer == "none" else recurrent_layer,
        **control_ids(tokenizer),
    )
    if architecture == "recent":
        config.allowed_labels = _allowed_labels(corpus)
    model = model_class.from_encoder(config, encoder)
    if config.recurrent_layer == getattr(start.config, "recurrent_layer", "new"):
        model.recurrent = start.recurrent
    if type(start) is model_class:
        _inherit_head(model, start)
    return model, tokenizer


def encoder_of(start: Any) -> Any:
    _refuse_ensemble(start)
    return start.encoder if isinstance(start, EncoderModel) else start


def _refuse_ensemble(start: Any) -> None:
    if isinstance(start, EnsembleModel):
        raise InputError("an ensemble cannot be trained further: start from a member, or use klue-re distill")


def control_ids(tokenizer: Any) -> dict[str, Any]:
    """`Trainer` wants them in the config."""
    return {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos")}


def set_attention_dropout(config: Any, probability: float) -> None:
    for key in _ATTENTION_DROPOUT_KEYS:
        if hasattr(config, key):
            setattr(config, key, probability)


def longest_input(encoder: Any, wanted: int | None = None) -> int:
    """`wanted` tokens, or by default all that the encoder takes, up to 512."""
    unused = getattr(getattr(encoder, "embeddings", None), "padding_idx", -1) + 1  # RoBERTa skips the first positions
    limit = getattr(encoder.config, "max_position_embeddings", _LONGEST_DEFAULT) - unused
    if wanted is not None and not _SHORTEST <= wanted <= limit:
        raise InputError(f"--max_length must be from {_SHORTEST} to {limit}, the most that this backbone takes")
    return wanted or min(limit, _LONGEST_DEFAULT)


def _allowed_labels(corpus: Corpus) -> list[list[list[int]]]:
    """The relations that training shows for each pair of types. A pair that it never shows may have any."""
    if not corpus.entity_types or corpus.negative_label is None:
        raise InputError("--architecture recent needs entity types in the data, and a negative label")
    seen: dict[tuple[str | None, ...], set[str | None]] = defaultdict(set)
    for record in corpus.train:
        seen[types_of(record)].add(record["label"])
    relations = {index: label for index, label in enumerate(corpus.labels) if label != corpus.negative_label}

    def allowed(*types: str) -> list[int]:
        return [index for index, label in relations.items() if types not in seen or label in seen[types]]

    return [[allowed(subject, object_) for object_ in corpus.entity_types] for subject in corpus.entity_types]


def _inherit_head(model: RelationModel, start: RelationModel) -> None:
    """Everything carries over but the classifier's rows for new labels."""
    fresh, trained = model.head.state_dict(), start.head.state_dict()
    shared = [label for label in model.config.labels if label in start.config.labels]
    rows, start_rows = ([one.config.labels.index(label) for label in shared] for one in (model, start))
    for name in list(fresh)[-2:]:  # each head ends with the classifier's weight and bias
        fresh[name][rows] = trained[name][start_rows]
        trained[name] = fresh[name]
    model.head.load_state_dict(trained)
