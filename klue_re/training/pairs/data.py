"""The records of a run, checked against each other."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

from data_scripts import Data, InputError, Record
from data_scripts.labels import check_label, default_order, resolve_negative_label, stray_spellings
from data_scripts.reading import Table
from data_scripts.rows.pairs import as_records
from modeling_klue_re.pair_input import check_types
from modeling_klue_re.text_sentences import homes_of, split_document

from ...progress import progress
from ..corpus import Corpus
from ..splits import apart_from, hold_out, not_derived_from, originals

logger = logging.getLogger(__name__)


def within_reach(data: Data, context: int) -> tuple[Data, int]:
    """Documents without the relations that `predict` would never ask the model about, and the number of those.

    With `context`, they come as the records that the model reads.
    """
    if data.kind != "documents":
        return data, 0
    documents, total = list(data), 0
    for document in documents:
        sentences = split_document(document | {"relations": []})
        homes = homes_of(sentences)
        total += len(relations := document.get("relations", []))
        document["relations"] = [
            one for one in relations if abs(homes[one["subject"]] - homes[one["object"]]) <= context
        ]
    if lost := total - sum(len(document["relations"]) for document in documents):
        advice = f"--context_sentences {context + 1} reaches further, and --architecture joint reads whole documents."
        logger.warning(f"{data}: {lost:,} of {total:,} gold relations are out of reach, across sentences. {advice}")
    rows = list(as_records(documents, data.options.negative_label, context=context)) if context else documents
    return Data(Table(str(data), rows, is_read=True), data.options), lost


def read_corpus(
    source: Data, validation_source: Data | None, unlabelled: Data | None, *, typed: bool, share: float | None
) -> Corpus:
    """`typed` says whether the model reads entity types. Without a `validation_source`, this `share` is held out."""
    train = list(progress(source.records(labels="required"), "reading"))
    labels, negative_label, types, check = _vocabulary(source, train, typed=typed)
    try:
        for record in train:
            check(record)
    except ValueError:
        train = list(source.records(labels="required", check=check))  # again, to name the rows
    _warn_of_typos(Counter(record["label"] for record in train))
    validation: list[Record] = []
    if validation_source:
        if not (validation := originals(list(validation_source.records(labels="required", check=check)))):
            raise InputError(f"{validation_source} holds only augmented copies, and validation needs originals")
        train = not_derived_from(train, validation)
        _warn_of_overlap(train, validation, str(validation_source))
    elif share:
        train, validation = hold_out(train, share)
    extra = list(unlabelled.records(labels="ignored", check=check)) if unlabelled else []
    return Corpus(
        train=train,
        validation=validation,
        held_out=not validation_source,
        unlabelled=apart_from(extra, validation),
        labels=labels,
        negative_label=negative_label,
        entity_types=types,
    )


def types_of(record: Any) -> tuple[str, str]:
    return record["subject_entity"]["type"], record["object_entity"]["type"]


def _vocabulary(
    source: Data, train: Sequence[Any], *, typed: bool
) -> tuple[list[str], str | None, list[str], Callable[[Any], None]]:
    """The labels, the negative one, the entity types, and a check that a record has no others."""
    stray_labels = stray_spellings(record["label"] for record in train)
    all_types = [name for record in train for name in types_of(record) if name and typed]
    stray_types = stray_spellings(all_types)
    seen = {record["label"] for record in train} - stray_labels.keys()
    if len(seen) < 2:
        raise InputError(f"{source} has only the label {seen.pop()!r}, and a classifier needs two")
    try:
        negative_label = resolve_negative_label(source.options.negative_label, seen)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    labels = list(source.options.label_order or default_order(seen, negative_label))
    types = sorted(set(all_types) - stray_types.keys())

    def check(record: Record) -> None:
        for name, strays in (record["label"], stray_labels), *((name, stray_types) for name in types_of(record)):
            if name in strays and name not in labels:
                raise InputError(f"{name!r} is spelled {strays[name]!r} in other rows")
        check_label(record["label"], labels)
        check_types(record, types)

    return labels, negative_label, types, check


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
