"""The predictions for records as one table of probabilities."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .labels import LABEL_ORDERS, check_label, default_order
from .read_options import ReadOptions
from .reading import Data
from .rows.predictions import prediction_row
from .writing import write

_ROUNDING = 1e-6


class Predictions(NamedTuple):
    """`probabilities` has a column for each of `labels`. A file without `probs` has neither.

    `pairs` has a hash of each row's input, if the row carries that.
    """

    guids: list[str]
    predicted: list[str | None]
    labels: list[str]
    probabilities: NDArray[np.float64] | None
    abstained: list[bool]
    pairs: list[int | None]


def pair_hash(row: Mapping[str, Any]) -> int | None:
    """Spacing does not count, since formats of tokens lose it."""
    ends = [row.get("subject_entity"), row.get("object_entity")]
    texts = [row.get("sentence"), *(end.get("word") if isinstance(end, dict) else None for end in ends)]
    return hash(tuple("".join(str(text).split()) for text in texts)) if all(texts) else None


def write_predictions(
    path: Path,
    rows: Iterable[tuple[Mapping[str, Any], Sequence[float]]],
    labels: Sequence[str],
    order: Sequence[str] | None = None,
    *,
    with_input: bool = False,
) -> None:
    """`rows` has each record with its probabilities, in the order of `labels`."""
    write((prediction_row(*row, labels, with_input=with_input) for row in rows), path, label_order=order)


def read_predictions(
    source: Any, order: Sequence[str] | None = None, known: Collection[str] = (), negative_label: str | None = None
) -> Predictions:
    """`known` labels help to name a table's `probs` when no `order` is given."""
    data = source if isinstance(source, Data) else Data(source, ReadOptions(label_order=order))
    found = Predictions([], [], [], None, [], [])
    table: list[NDArray[np.float64]] = []
    for row in data.predictions():
        probs = row.get("probs", [])
        if not table and isinstance(probs, dict):
            found.labels.extend(probs)
        named = isinstance(probs, dict)
        if table and (len(probs) != len(table[0]) or set(probs if named else ()) != set(found.labels)):
            raise InputError(f"{data}: the probs of id {row['guid']} are of other labels than the first row's")
        table.append(np.array([probs[label] for label in found.labels] if named else probs, np.float64))
        found.guids.append(row["guid"])
        found.predicted.append(row["label"])
        found.abstained.append(row.get("abstained", False))
        found.pairs.append(pair_hash(row))
    if not len(table[0]):
        return found
    found = found._replace(probabilities=np.stack(table))
    if found.labels:
        return _checked(data, found)
    return _with_inferred_order(data, found, default_order([*known, *filter(None, found.predicted)], negative_label))


def _checked(path: Data, found: Predictions) -> Predictions:
    """Unless the model abstained, its label must be the most probable one: a wrong label order fails here."""
    assert found.probabilities is not None
    if found.probabilities.shape[1] != len(found.labels):
        raise InputError(f"{path} has {found.probabilities.shape[1]} probs a row for {len(found.labels)} labels")
    columns = {label: column for column, label in enumerate(found.labels)}
    try:
        for label in set(found.predicted):
            check_label(label, columns)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    chosen = found.probabilities[
        np.arange(len(found.guids)), [columns.get(label or "", 0) for label in found.predicted]
    ]
    if len(wrong := np.flatnonzero((chosen < found.probabilities.max(1) - _ROUNDING) & ~np.array(found.abstained))):
        first, best = wrong[0], found.labels[found.probabilities[wrong[0]].argmax()]
        raise InputError(
            f"{path}: probs and pred_label disagree in {len(wrong):,} of {len(chosen):,} rows. Id {found.guids[first]} "
            f"has {found.predicted[first]!r}, but its highest probability is {best!r}. Is --label_order right?"
        )
    return found


def _with_inferred_order(path: Data, found: Predictions, own_order: Sequence[str]) -> Predictions:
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
