"""Splits by sentence: a sentence's other pairs, and its augmented copies, would give its labels away."""

import random
import warnings
from collections.abc import Collection, Sequence
from typing import Any

from data_scripts import InputError, Record
from data_scripts.rows.pairs import SPLIT_GROUP

# Fixed, so that runs with different seeds are scored on the same rows.
_SEED = 0

Split = tuple[list[Record], list[Record]]


def originals(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if "augmented_from" not in record]


def not_derived_from(records: Sequence[Record], validation: Sequence[Record]) -> list[Record]:
    """Without the augmented copies of validation sentences."""
    sentences = {record["sentence"] for record in validation}
    return [record for record in records if record.get("augmented_from") not in sentences]


def apart_from(records: Sequence[Record], validation: Sequence[Record]) -> list[Record]:
    """Without the validation sentences and their copies."""
    sentences = {record["sentence"] for record in validation}
    return [record for record in not_derived_from(records, validation) if record["sentence"] not in sentences]


def hold_out(records: Sequence[Record], share: float) -> Split:
    """The rows to train on, and those to validate on."""
    groups = _groups(originals(records))
    held = held_out_sentences(set(groups.values()), share)
    return _split(records, {sentence for sentence, group in groups.items() if group in held})


def held_out_sentences(sentences: Collection[str], share: float) -> set[str]:
    if len(sentences) < 2:
        raise InputError(
            "there are not two original sentences or passages, so none can be held out: give --validation_file"
        )
    count = min(max(round(share * len(sentences)), 1), len(sentences) - 1)
    return set(random.Random(_SEED).sample(sorted(sentences), count))


def folds(records: Sequence[Record], count: int) -> list[Split]:
    """Each original row validates in just one fold, in its order, and the folds have like shares of each label."""
    from sklearn.model_selection import StratifiedGroupKFold

    rows = originals(records)
    sentences, labels = [row["sentence"] for row in rows], [row["label"] for row in rows]
    groups = _groups(rows)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups.values()))}
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=_SEED)
    try:
        with warnings.catch_warnings(action="ignore"):  # about labels with fewer rows than there are folds
            held = [
                indices for _, indices in splitter.split(labels, labels, [numbers[groups[one]] for one in sentences])
            ]
    except ValueError:
        held = []
    if not held or not all(map(len, held)):
        raise InputError(f"{len(rows):,} rows in {len(numbers):,} sentences or passages are too few for {count} folds")
    return [_split(records, {sentences[index] for index in indices}) for indices in held]


def _groups(records: Sequence[Any]) -> dict[str, str]:
    """Each sentence is its own, unless its row names one."""
    return {record["sentence"]: str(record.get(SPLIT_GROUP) or record["sentence"]) for record in records}


def _split(records: Sequence[Record], held: Collection[str]) -> Split:
    validation = [row for row in originals(records) if row["sentence"] in held]
    return apart_from(records, validation), validation
