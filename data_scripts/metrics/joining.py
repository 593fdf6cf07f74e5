"""Joins a prediction file to a gold file by id."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..ids import find_rows, refuse_ids, repeated
from ..labels import NO_RELATION, check_label, resolve_negative_label, stray_spellings
from ..predictions import pair_hash, read_predictions
from ..reading import Data, ReadOptions
from .records import ABSTAINED, Scorer, label_scores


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

    def scores(self) -> dict[str, Any]:
        return {**self.scorer()(), **label_scores(self.gold, self.predicted, self.labels, self.negative)}


def join_files(
    gold_source: Any, predicted_source: Any, options: ReadOptions | None = None, negative_label: str | None = None
) -> Joined:
    """Each gold row needs just one prediction, and each prediction a gold row."""
    data = gold_source if isinstance(gold_source, Data) else Data(gold_source, options)
    options, negative_label = data.options, negative_label or data.options.negative_label
    is_key = data.format.name == "semeval" and data.kind == "predictions"  # its gold also comes without sentences
    rows = [
        (row["guid"], row["label"], pair_hash(row)) for row in (data if is_key else data.records(labels="required"))
    ]
    gold = {guid: label for guid, label, _ in rows}
    predictions = read_predictions(predicted_source, options.label_order, set(gold.values()), negative_label)
    name = predicted_source if isinstance(predicted_source, Data | Path) else "the predictions"
    refuse_ids(f"{data} repeats", repeated(guid for guid, *_ in rows))
    position = find_rows(name, predictions.guids, gold)
    others = [guid for guid, _, pair in rows if pair and predictions.pairs[position[guid]] not in (None, pair)]
    refuse_ids(f"rows without an id are numbered in order, and {name} and {data} hold different pairs for", others)
    if not options.skip_bad_rows:
        refuse_ids(f"{data} has no row for", [guid for guid in position if guid not in gold])

    named = [*gold.values(), *filter(None, predictions.predicted)]
    if not predictions.labels and (strays := stray_spellings(named)):
        stray, usual = strays.popitem()
        raise InputError(f"{data} and {name} spell one label as both {usual!r} and {stray!r}")
    labels = predictions.labels or sorted(set(named))
    column: dict[Any, int] = {label: index for index, label in enumerate(labels)}
    if not column.keys() >= set(gold.values()):  # read again, for a message with row numbers
        records = data.records(check=lambda row: check_label(row["label"], column))
        gold = {row["guid"]: row["label"] for row in records if row["label"]}
    # A model without a negative label abstains with a null one, and the default then names no label.
    is_optional = negative_label == NO_RELATION and None in predictions.predicted and NO_RELATION not in column
    negative = None if is_optional else resolve_negative_label(negative_label, labels)
    order = [position[guid] for guid in gold]
    predicted = np.array([column.get(predictions.predicted[index], ABSTAINED) for index in order])
    probabilities = None if predictions.probabilities is None else predictions.probabilities[order]
    if ABSTAINED in predicted:  # as an index, it means the last label and the last column
        labels = [*labels, "(no answer)"]
        probabilities = None if probabilities is None else np.pad(probabilities, ((0, 0), (0, 1)))
    classes = np.array([column[label] for label in gold.values()])
    return Joined(list(gold), labels, classes, predicted, probabilities, column.get(negative))
