"""A run of a model that labels pairs."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from adamp import AdamP
from torch import nn

from data_scripts import Data, InputError
from data_scripts.errors import as_input_error, suggest
from modeling_klue_re import RelationModel, RelationTokenizer
from modeling_klue_re.encoder_packed import is_bert_shaped
from modeling_klue_re.pair_markers import STYLES

from ...entity_types import load_tagger, with_types
from ...loading import inherited_marking
from ...prediction import Model
from ..batches import Examples
from ..corpus import Corpus
from ..flags import Flags
from ..int8 import FEWEST_RELATIONS
from ..isolation import isolated
from ..losses import FocalLoss, balanced_weights
from ..plan import make_plan
from ..task import Task
from .calibration import check_calibration
from .data import read_corpus, types_of, within_reach
from .metric import SCORES, RelationMetric
from .negatives import with_negatives
from .shortcuts import plan_exits
from .trainer import PairTrainer

logger = logging.getLogger(__name__)


class PairTask(Task):
    model_class: type[RelationModel]
    scores = SCORES

    @cached_property
    def marking(self) -> dict[str, Any]:
        """The tokenizer's settings: as given, else as in a trained start, else the defaults."""
        settings, start = self.settings, self.start[1]
        marking: dict[str, Any] = {"marker_style": "typed_punctuation", "pair_prefix": "none"}
        marking |= inherited_marking(start, settings.marker_style)
        if self.model_class.needs_prefix and marking["pair_prefix"] == "none":
            marking["pair_prefix"] = "pair"
        if settings.question:
            marking["pair_prefix"] = "question"
        for name in ("marker_style", "pair_prefix", "type_words", "question"):
            if value := getattr(settings, name):
                marking[name] = value
        if (style := marking["marker_style"]) not in STYLES:
            raise InputError(
                f"--marker_style {style} is unknown{suggest(style, STYLES)}. Choose from {', '.join(STYLES)}"
            )
        if self.model_class.needs_prefix and style == marking["pair_prefix"] == "none":
            raise InputError(f"{self.model_class.architecture} needs markers or a prefix to tell which pair is meant")
        return marking

    @property
    def reading(self) -> dict[str, Any]:
        return super().reading | self.marking

    @property
    def reads_types(self) -> bool:
        return STYLES[self.marking["marker_style"]].untyped is not None or self.model_class.needs_types

    @property
    def context(self) -> int:
        return self.design["context_sentences"]

    def read(self, *, typed: bool = False, whole: bool = False, context: int | None = None) -> Corpus:
        """With `whole` or folds, nothing is held out. `typed` and `context` say what other models will read."""
        settings, (train, validation) = self.settings, self.sources()
        if train.kind == "documents" and (advice := self.how_to_find_entities()):
            logger.info(f"This model labels pairs of given entities. To find them too, {advice}.")
        if train.kind != "documents" and settings.context_sentences:
            raise InputError(f"--context_sentences needs documents, and {train} has no sentences around its rows")
        context = self.context if context is None else context
        train, train_lost = within_reach(train, context)
        validation, validation_lost = within_reach(validation, context) if validation else (None, 0)
        if settings.ner_model:
            tagger = load_tagger(settings.ner_model, settings.ner_types, device=self.plan.args.device)
            train, validation = (
                with_types(train, "required", tagger),
                validation and with_types(validation, "required", tagger),
            )
        train, unlabelled = with_negatives(train), self.unlabelled()
        unlabelled = within_reach(unlabelled, context)[0] if unlabelled and context else unlabelled
        share = None if whole or settings.num_folds else settings.validation_share
        corpus = read_corpus(train, validation, unlabelled, typed=typed or self.reads_types, share=share)
        rate = train_lost / (len(corpus.train) + corpus.held_out * len(corpus.validation))
        return replace(corpus, unreached=(rate, rate if corpus.held_out else validation_lost / len(corpus.validation)))

    def how_to_find_entities(self) -> str | None:
        return "use --architecture joint"

    def unlabelled(self) -> Data | None:
        source = self.settings.unlabelled_file
        return None if source is None else self.open(source, "unlabelled")

    def trainer(self, corpus: Corpus) -> PairTrainer:
        settings, args = self.settings, self.plan.args
        check_calibration(corpus, wanted=settings.calibrate)
        model, tokenizer = self.new_model(corpus)
        self.start = self.start[0], tokenizer  # frees the one that it copies, which takes 300 MB for XLM-R's words
        train, validation = (Examples(rows, tokenizer, corpus.labels) for rows in (corpus.train, corpus.validation))
        calibration = validation if settings.calibrate else None
        if settings.calibrate and corpus.outer_validation:
            calibration = Examples(corpus.outer_validation, tokenizer, corpus.labels)
        if corpus.taught is not None:
            train.fixed["teacher"] = corpus.taught
        logger.info(f"Training on {len(train):,} rows; validating on {len(validation):,}.")
        if cut := int((train.lengths >= tokenizer.model_max_length).sum()):
            logger.info(f"{cut:,} training rows reach {self.max_length} tokens, and are cut around the entities.")
        loss = FocalLoss(
            gamma=settings.focal_gamma if settings.loss == "focal" else 0.0,
            smoothing=args.label_smoothing_factor,
            class_weights=balanced_weights(train.labels, len(corpus.labels))
            if settings.class_weights == "balanced"
            else None,
            teacher_weight=settings.teacher_weight,
            temperature=settings.teacher_temperature,
        )
        adam = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
        return PairTrainer(
            model,
            args,
            train_dataset=train,
            eval_dataset=validation,
            processing_class=tokenizer,
            compute_loss_func=loss,
            compute_metrics=RelationMetric(corpus.negative_id, corpus.unreached[1]),
            optimizer_cls_and_kwargs=(AdamP, adam) if settings.optimizer == "adamp" else None,
            calibration=calibration,
            head_rate=self.plan.head_rate,
            patience=settings.early_stopping_patience,
        )

    def new_model(self, corpus: Corpus) -> tuple[RelationModel, RelationTokenizer]:
        start, start_tokenizer = self.start
        types = corpus.entity_types if self.reads_types else []
        for unknown in self.settings.type_words.keys() - set(types):
            logger.warning(
                f"warning: --type_words names {unknown!r}, a type that this run lacks{suggest(unknown, types)}"
            )
        tokenizer = RelationTokenizer.from_backbone(start_tokenizer, entity_types=types, **self.reading)
        seen: dict[Any, set[str]] = defaultdict(set)
        for record in corpus.train if types else ():
            seen[types_of(record)].add(record["label"])
        shape = self.model_class.shape(seen, corpus.labels, corpus.negative_label)
        shape |= {"negative_label": corpus.negative_label, "exits": self.exits(corpus)}
        model = self.assemble(tokenizer, corpus.labels, shape)
        if model.config.recurrent_layer == getattr(start.config, "recurrent_layer", "new"):
            model.recurrent = start.recurrent
        if type(start) is self.model_class:
            heads = [(model.head, start.head)]
            if model.config.exits == start.config.exits:
                heads += zip(model.exit_heads, start.exit_heads, strict=True)
            for head, trained in heads:
                _inherit_head(head, trained, model.config.labels, start.config.labels)
        return model, tokenizer

    def exits(self, corpus: Corpus) -> list[list[int]]:
        """None, unless the validation data can tell what they cost."""
        backbone, focus_layer = self.encoder.config, self.design["focus_layer"]
        can_focus = is_bert_shaped(backbone) and not self.design["recurrent_layer"]
        if focus_layer and not can_focus:
            raise InputError("--focus_layer needs a backbone with BERT's layers, and no --recurrent_layer")
        if focus_layer and focus_layer >= backbone.num_hidden_layers:
            raise InputError(f"--focus_layer must be below {backbone.num_hidden_layers}, the backbone's last layer")
        wanted = self.settings.early_exits and can_focus and corpus.relations(corpus.validation) >= FEWEST_RELATIONS
        return plan_exits(backbone.num_hidden_layers, focus_layer) if wanted else []


def untrained(flags: Flags) -> tuple[RelationModel, RelationTokenizer]:
    with isolated():
        plan = make_plan(flags)
    if plan.model_class.reads != "records":
        raise InputError(f"{plan.model_class.architecture} trains through klue_re.train alone")
    with as_input_error():
        return (task := PairTask(plan)).new_model(task.read(whole=True))


def load_beside(name: str | Path, args: Any, **options: Any) -> Model:
    """A trained model that labels pairs, on the devices of the run with these `args`."""
    model = Model(name, use_cpu=args.use_cpu, processes=args.distributed_state, **options)
    if model.extraction.finds_entities:
        raise InputError(f"{model.name!r} extracts from documents, and this needs a model that labels one pair")
    return model


def _inherit_head(head: nn.Module, start: nn.Module, labels: list[str], start_labels: list[str]) -> None:
    """Everything carries over but the classifier's rows for new labels."""
    fresh, trained = head.state_dict(), start.state_dict()
    shared = [label for label in labels if label in start_labels]
    rows, start_rows = ([own.index(label) for label in shared] for own in (labels, start_labels))
    *_, (prefix, classifier) = (one for one in head.named_modules() if isinstance(one[1], nn.Linear))
    for name, _ in classifier.named_parameters(prefix):
        fresh[name][rows] = trained[name][start_rows]
        trained[name] = fresh[name]
    head.load_state_dict(trained)
