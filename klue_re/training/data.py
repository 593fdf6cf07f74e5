"""The rows of a run, checked against each other."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from hashlib import sha256

from data_scripts import InputError, Record, read_records
from data_scripts.labels import check_label, default_order, resolve_negative_label, stray_spellings
from data_scripts.named_datasets import open_dataset
from modeling_klue_re.pair_input import check_types

from ..entity_types import load_tagger, with_types
from ..progress import progress
from .settings import Settings
from .splits import apart_from, hold_out, not_derived_from, originals

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    train: list[Record]
    validation: list[Record]
    labels: list[str]
    negative_label: str | None
    entity_types: list[str]
    held_out: bool
    unlabelled: list[Record]

    def digest(self) -> str:
        digest = sha256(repr((self.labels, len(self.train))).encode())
        for record in (*self.train, *self.validation, *self.unlabelled):
            digest.update(json.dumps(record).encode())
        return digest.hexdigest()


def load_corpus(settings: Settings, *, typed: bool) -> Corpus:
    """`typed` says whether the model reads entity types. With folds, nothing is held out here."""
    options = settings.read_options
    source, validation_source = (
        (settings.train_file, None)
        if settings.train_file
        else open_dataset(settings.dataset_name or "", settings.dataset_config_name)
    )
    validation_source = settings.validation_file or validation_source
    if settings.ner_model:
        tagger = load_tagger(settings.ner_model, settings.ner_types)
        source = with_types(source, options, "required", tagger)
        validation_source = validation_source and with_types(validation_source, options, "required", tagger)
    train = list(progress(read_records(source, options, labels="required"), "reading"))
    stray_labels = stray_spellings(record["label"] or "" for record in train)
    stray_types = stray_spellings(name for record in train for name in types_of(record) if name and typed)
    seen = {record["label"] or "" for record in train} - stray_labels.keys()
    if len(seen) < 2:
        raise InputError(f"{source} has only the label {seen.pop()!r}, and a classifier needs two")
    try:
        negative_label = resolve_negative_label(settings.negative_label, seen)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    labels = list(options.label_order or default_order(seen, negative_label))
    types = (
        sorted({name for record in train for name in types_of(record) if name} - stray_types.keys()) if typed else []
    )

    def check(record: Record) -> None:
        for name, strays in (record["label"], stray_labels), *((name, stray_types) for name in types_of(record)):
            if name in strays and name not in labels:
                raise InputError(f"{name!r} is spelled {strays[name]!r} in other rows")
        check_label(record["label"], labels)
        check_types(record, types)

    try:
        for record in train:
            check(record)
    except ValueError:
        train = list(read_records(source, options, labels="required", check=check))  # again, to name the rows
    _warn_of_typos(Counter(record["label"] or "" for record in train))
    if validation_source:
        validation = originals(list(read_records(validation_source, options, labels="required", check=check)))
        if not validation:
            raise InputError(f"{validation_source} holds only augmented copies, and validation needs originals")
        train = not_derived_from(train, validation)
        _warn_of_overlap(train, validation, str(validation_source))
    elif settings.num_folds:
        validation = []
    else:
        train, validation = hold_out(train, settings.validation_share)
    extra = settings.unlabelled_file
    unlabelled = list(read_records(extra, options, labels="ignored", check=check)) if extra else []
    return Corpus(
        train, validation, labels, negative_label, types, not validation_source, apart_from(unlabelled, validation)
    )


def types_of(record: Record) -> tuple[str | None, str | None]:
    return record["subject_entity"]["type"], record["object_entity"]["type"]


def _warn_of_typos(counts: Counter[str]) -> None:
    for label, count in counts.items():
        common = [other for other in counts if counts[other] >= 20 * count]
        for other in get_close_matches(label, common, n=1, cutoff=0.93):
            logger.warning(f"warning: the rare label {label!r} becomes a class of its own. Is it a typo of {other!r}?")


def _warn_of_overlap(train: Sequence[Record], validation: Sequence[Record], name: str) -> None:
    def pair(record: Record) -> tuple[str, str, str]:
        return record["sentence"], record["subject_entity"]["word"], record["object_entity"]["word"]

    pairs, sentences = set(map(pair, train)), {record["sentence"] for record in train}
    if shared := sum(record["sentence"] in sentences for record in validation):
        same = sum(pair(record) in pairs for record in validation)
        logger.warning(
            f"warning: {same:,} of the {len(validation):,} validation rows in {name} also occur in the training data, "
            f"and {shared - same:,} more share a sentence with it. That raises the scores."
        )
