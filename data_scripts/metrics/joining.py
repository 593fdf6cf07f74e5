"""Joins a prediction file to a gold file by id."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..ids import find_rows, refuse_ids, repeated
from ..labels import NO_RELATION, check_label, resolve_negative_label, stray_spellings
from ..predictions import read_predictions
from ..reading import ReadOptions, read_records
from .records import Scorer


class Joined(NamedTuple):
    """In the order of the gold file. Classes are indices of `labels`, and columns of `probabilities`."""

    guids: list[str]
    labels: list[str]
    gold: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None
    negative: int | None

    def scorer(self) -> Scorer:
        return Scorer(self.gold, self.predicted, self.probabilities, self.negative)


def join_files(
    gold_path: Path, predicted_path: Path, options: ReadOptions | None = None, negative_label: str = NO_RELATION
) -> Joined:
    """Each gold row needs just one prediction, and each prediction a gold row."""
    options = options or ReadOptions()
    rows = [(row["guid"], row["label"] or "") for row in read_records(gold_path, options, labels="required")]
    gold = dict(rows)
    predictions = read_predictions(predicted_path, options.label_order, set(gold.values()), negative_label)
    refuse_ids(f"{gold_path} repeats", repeated(guid for guid, _ in rows))
    position = find_rows(predicted_path, predictions.guids, gold)
    if not options.skip_bad_rows:
        refuse_ids(f"{gold_path} has no row for", [guid for guid in position if guid not in gold])

    if not predictions.labels and (strays := stray_spellings([*gold.values(), *predictions.predicted])):
        stray, usual = strays.popitem()
        raise InputError(f"{gold_path} and {predicted_path} spell one label as both {usual!r} and {stray!r}")
    labels = predictions.labels or sorted({*gold.values(), *predictions.predicted})
    column = {label: index for index, label in enumerate(labels)}
    if not column.keys() >= set(gold.values()):  # read again, for a message with row numbers
        records = read_records(gold_path, options, check=lambda row: check_label(row["label"], column))
        gold = {row["guid"]: row["label"] for row in records if row["label"]}
    negative = resolve_negative_label(negative_label, labels)
    order = [position[guid] for guid in gold]
    return Joined(
        list(gold),
        labels,
        np.array([column[label] for label in gold.values()]),
        np.array([column[predictions.predicted[index]] for index in order]),
        None if predictions.probabilities is None else predictions.probabilities[order],
        None if negative is None else column[negative],
    )
