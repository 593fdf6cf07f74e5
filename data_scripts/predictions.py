"""Prediction files: JSON Lines, or the competition's CSV."""

import csv
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import BadRows, InputError, quote
from .formats.source import read_rows
from .labels import LABEL_ORDERS, check_label, default_order, name_label
from .output import FORMULA, as_cells, json_line, whole_file
from .rows.cells import as_name, as_text, parse_literal
from .rows.columns import Columns

SUFFIXES = (".jsonl", ".csv")
_PREDICTED_NAMES = ("pred_label", "predicted_label", "prediction", "predicted", "pred")
_COLUMNS = Columns(
    {"guid": ("guid", "id"), "label": (*_PREDICTED_NAMES, "label"), "probs": ("probs",)}, [["guid"], ["label"]]
)
_ROUNDING = 1e-6

Scored = Iterable[tuple[Mapping[str, Any], Sequence[float]]]
"""Records, of which only the `guid` is needed without `with_input`, and their probabilities."""


class Predictions(NamedTuple):
    """`probabilities` has a column for each of `labels`. A file without `probs` has neither."""

    guids: list[str]
    predicted: list[str]
    labels: list[str]
    probabilities: NDArray[np.float64] | None


def csv_order(labels: Sequence[str], chosen: Sequence[str] | None) -> Sequence[str]:
    """The order of `probs` in a CSV. KLUE's labels default to the competition's order, since the format is its own."""
    if chosen is None:
        return LABEL_ORDERS["boostcamp"] if set(labels) == set(LABEL_ORDERS["boostcamp"]) else labels
    if missing := [label for label in labels if label not in chosen]:
        raise InputError(f"--label_order lacks the model's label {missing[0]!r}")
    return chosen


def write_predictions(
    path: Path, rows: Scored, labels: Sequence[str], order: Sequence[str] | None = None, *, with_input: bool = False
) -> None:
    """`rows` has each record's probabilities, in the order of `labels`."""
    with whole_file(path) as file:
        if path.suffix.lower() == ".csv":
            _write_csv(file, rows, labels, csv_order(labels, order), with_input)
        else:
            write_json_lines(file, rows, labels, with_input=with_input)


def write_json_lines(file: IO[str], rows: Scored, labels: Sequence[str], *, with_input: bool = False) -> None:
    for record, probabilities in rows:
        score = max(probabilities)
        row: dict[str, Any] = {"guid": record["guid"], "label": labels[probabilities.index(score)], "score": score}
        if with_input:
            row |= {name: record[name] for name in ("sentence", "subject_entity", "object_entity")}
        row["probs"] = dict(zip(labels, probabilities, strict=True))
        file.write(json_line(row))


def _write_csv(file: IO[str], rows: Scored, labels: Sequence[str], order: Sequence[str], with_input: bool) -> None:
    if with_input:
        file.write("\ufeff")  # without it, Excel misreads Korean
    writer = csv.writer(file)
    writer.writerow(["id", "pred_label", "probs", *(["sentence", "subject", "object"] if with_input else [])])
    for record, probabilities in rows:
        by_label = dict(zip(labels, probabilities, strict=True))
        best = labels[probabilities.index(max(probabilities))]
        cells = [record["guid"], best, str([by_label.get(label, 0.0) for label in order])]
        if with_input:
            cells += [record["sentence"], record["subject_entity"]["word"], record["object_entity"]["word"]]
        writer.writerow(as_cells(cells))


def read_predictions(
    path: Path, order: Sequence[str] | None = None, known: Collection[str] = (), negative_label: str | None = None
) -> Predictions:
    """Read either format. `known` labels help to name a CSV's `probs` when no `order` is given."""
    escaped = ".csv" in path.name.lower()
    guids: list[str] = []
    predicted: list[str] = []
    rows: list[NDArray[np.float64]] = []
    names: list[str] = []
    bad = BadRows(str(path))
    for number, row in read_rows(path, _COLUMNS):
        guid = None
        try:
            if isinstance(row, InputError):
                raise row
            guid, probs = as_name(row["guid"]), row.get("probs")
            probs = parse_literal(as_text(probs)) if isinstance(probs, str) else probs
            if not guids and isinstance(probs, dict):
                names = list(probs)
            label = name_label(row["label"], names if as_name(row["label"]) in names else order)
            if guid is None or label is None:
                raise InputError("it needs an id and a label")
            if escaped:
                guid, label = (cell[1:] if cell[0] == "'" and FORMULA.match(cell) else cell for cell in (guid, label))
            values = _probabilities(probs, names)
            if rows and len(values) != len(rows[0]):
                raise InputError(f"it has {len(values)} probs, and the first row has {len(rows[0])}")
        except InputError as error:
            bad.add(number, guid, error)
        else:
            guids.append(guid)
            predicted.append(label)
            rows.append(values)
    bad.refuse(len(guids) + bad.count)
    if not guids:
        raise InputError(f"{path} has no rows")
    if not len(rows[0]):
        return Predictions(guids, predicted, [], None)
    found = Predictions(guids, predicted, names, np.stack(rows))
    if names or order:
        return _checked(path, found._replace(labels=names or list(order or ())))
    return _with_inferred_order(path, found, default_order([*known, *predicted], negative_label))


def _probabilities(probs: object, names: Sequence[str]) -> NDArray[np.float64]:
    if isinstance(probs, dict):
        if probs.keys() != set(names):
            raise InputError("its probs name other labels than the first row's")
        probs = [probs[name] for name in names]
    if probs is None:
        return np.empty(0)
    if not isinstance(probs, list) or not all(
        isinstance(value, int | float) and 0 <= value <= 1.001 for value in probs
    ):
        raise InputError(f"probs must be numbers from 0 to 1, but is {quote(probs)}")
    return np.array(probs, dtype=np.float64)


def _checked(path: Path, found: Predictions) -> Predictions:
    """Each predicted label must be the most probable one: a wrong label order fails here."""
    assert found.probabilities is not None
    if found.probabilities.shape[1] != len(found.labels):
        raise InputError(f"{path} has {found.probabilities.shape[1]} probs a row for {len(found.labels)} labels")
    columns = {label: column for column, label in enumerate(found.labels)}
    try:
        for label in set(found.predicted):
            check_label(label, columns)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    chosen = found.probabilities[np.arange(len(found.guids)), [columns[label] for label in found.predicted]]
    if len(wrong := np.flatnonzero(chosen < found.probabilities.max(1) - _ROUNDING)):
        first, best = wrong[0], found.labels[found.probabilities[wrong[0]].argmax()]
        raise InputError(
            f"{path}: probs and pred_label disagree in {len(wrong):,} of {len(chosen):,} rows. Id {found.guids[first]} "
            f"has {found.predicted[first]!r}, but its highest probability is {best!r}. Is --label_order right?"
        )
    return found


def _with_inferred_order(path: Path, found: Predictions, own_order: Sequence[str]) -> Predictions:
    fitting = []
    for order in {*LABEL_ORDERS.values(), tuple(own_order)}:
        try:
            fitting.append(_checked(path, found._replace(labels=list(order))))
        except InputError:
            continue
    if len(fitting) != 1:
        raise InputError(
            f"{path}: {'more than one' if fitting else 'no'} usual label order makes probs agree with pred_label. "
            "Give the order with --label_order: klue, boostcamp, a file of labels, or the model's folder"
        )
    return fitting[0]
