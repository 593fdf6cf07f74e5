"""Joins a prediction file to a gold file by id, and scores it."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from .errors import InputError, quote
from .labels import NO_RELATION, check_label, resolve_negative_label
from .predictions import read_predictions
from .reader import ReadOptions, read_records
from .scoring import relation_scores


def score_files(
    gold_path: Path, predicted_path: Path, options: ReadOptions | None = None, negative_label: str = NO_RELATION
) -> dict[str, float | None]:
    """Each gold row needs just one prediction, and each prediction a gold row. Without `probs`, AUPRC is None."""
    options = options or ReadOptions()
    rows = [(row["guid"], row["label"] or "") for row in read_records(gold_path, options, labels="required")]
    gold = dict(rows)
    predictions = read_predictions(predicted_path, options.label_order, set(gold.values()), negative_label)
    _refuse_ids(f"{gold_path} repeats", _repeated(guid for guid, _ in rows))
    _refuse_ids(f"{predicted_path} repeats", _repeated(predictions.guids))
    position = {guid: index for index, guid in enumerate(predictions.guids)}
    _refuse_ids(f"{predicted_path} has no prediction for", [guid for guid in gold if guid not in position])
    if not options.skip_bad_rows:
        _refuse_ids(f"{gold_path} has no row for", [guid for guid in position if guid not in gold])

    labels = predictions.labels or sorted({*gold.values(), *predictions.predicted})
    column = {label: index for index, label in enumerate(labels)}
    if not column.keys() >= set(gold.values()):  # read again, for a message with row numbers
        records = read_records(gold_path, options, check=lambda row: check_label(row["label"], column))
        gold = {row["guid"]: row["label"] for row in records if row["label"]}
    negative = resolve_negative_label(negative_label, labels)
    order = [position[guid] for guid in gold]
    return relation_scores(
        [column[label] for label in gold.values()],
        [column[predictions.predicted[index]] for index in order],
        None if predictions.probabilities is None else predictions.probabilities[order],
        None if negative is None else column[negative],
    )


def _repeated(guids: Iterable[str]) -> list[str]:
    return [guid for guid, count in Counter(guids).items() if count > 1]


def _refuse_ids(complaint: str, guids: Collection[str]) -> None:
    if guids:
        shown = ", ".join(quote(guid) for guid in list(guids)[:5]) + (", ..." if len(guids) > 5 else "")
        raise InputError(f"{complaint} {len(guids):,} id{'s' if len(guids) > 1 else ''}: {shown}")
