"""The rows of a run, checked against each other."""

import json
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from data_scripts import InputError, Record, read_records
from data_scripts.labels import check_label, default_order, resolve_negative_label
from data_scripts.named_datasets import open_dataset
from modeling_klue_re.pairs import check_types

from ..progress import progress
from .settings import Settings

logger = logging.getLogger(__name__)

# Fixed, so that runs with different seeds are scored on the same rows.
_HOLD_OUT_SEED = 0


@dataclass(frozen=True)
class Corpus:
    train: list[Record]
    validation: list[Record]
    labels: list[str]
    negative_label: str | None
    entity_types: list[str]
    held_out: bool

    def digest(self) -> str:
        digest = sha256(repr((self.labels, len(self.train))).encode())
        for record in (*self.train, *self.validation):
            digest.update(json.dumps(record).encode())
        return digest.hexdigest()


def load_corpus(settings: Settings, *, typed: bool) -> Corpus:
    """`typed` says whether the marker style reads entity types."""
    options = settings.read_options
    source, validation_source = (
        (settings.train_file, None)
        if settings.train_file
        else open_dataset(settings.dataset_name or "", settings.dataset_config_name)
    )
    train = list(progress(read_records(source, options, labels="required"), "reading"))
    seen = {record["label"] or "" for record in train}
    if len(seen) < 2:
        raise InputError(f"{source} has only the label {seen.pop()!r}, and a classifier needs two")
    try:
        negative_label = resolve_negative_label(settings.negative_label, seen)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    labels = list(options.label_order or default_order(seen, negative_label))
    types = sorted({name for record in train for name in _types(record) if name}) if typed else []

    def check(record: Record) -> None:
        check_label(record["label"], labels)
        check_types(record, types)

    if not seen <= set(labels) or (types and not all(all(_types(record)) for record in train)):
        train = list(read_records(source, options, labels="required", check=check))  # again, to name the rows
    if validation_source := settings.validation_file or validation_source:
        validation = list(read_records(validation_source, options, labels="required", check=check))
        _warn_of_overlap(train, validation, str(validation_source))
    else:
        train, validation = hold_out(train, settings.validation_share)
    return Corpus(train, validation, labels, negative_label, types, held_out=not validation_source)


def hold_out(records: Sequence[Record], share: float) -> tuple[list[Record], list[Record]]:
    """Split by sentence: a sentence's other pairs would give its labels away."""
    sentences = sorted({record["sentence"] for record in records})
    if len(sentences) < 2:
        raise InputError("all rows share one sentence, so none can be held out: give --validation_file")
    count = min(max(round(share * len(sentences)), 1), len(sentences) - 1)
    held = set(random.Random(_HOLD_OUT_SEED).sample(sentences, count))
    return [row for row in records if row["sentence"] not in held], [row for row in records if row["sentence"] in held]


def _types(record: Record) -> tuple[str | None, str | None]:
    return record["subject_entity"]["type"], record["object_entity"]["type"]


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
