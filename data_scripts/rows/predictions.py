"""A model's answer for one record."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError, quote
from ..labels import NO_RELATION, name_label
from ..schema import Record, Row, own_columns
from .cells import as_name, as_text, is_true, parse_literal
from .columns import PREDICTION_FIELDS, Columns

COLUMNS = Columns(PREDICTION_FIELDS, [["guid"], ["predicted", "label"]])
_ANSWERS = Columns({field: names for field, names in PREDICTION_FIELDS.items() if field != "guid"})


def prediction_row(
    record: Mapping[str, Any],
    probabilities: Sequence[float],
    labels: Sequence[str],
    *,
    threshold: float | None = None,
    negative_label: str | None = None,
    with_input: bool = False,
) -> Row:
    """The likeliest of `labels`, with the record's id and its own columns. An earlier prediction is replaced.

    Under `threshold` the model abstains: the label is the negative one, or None if the model has none.
    """
    probs = dict(zip(labels, probabilities, strict=True))
    best = max(probs, key=probs.__getitem__)
    row: Row = {"guid": record["guid"], "label": best, "score": probs[best]}
    if probs[best] < (threshold or 0) and best != negative_label:
        row |= {"label": negative_label, "score": probs.get(negative_label or ""), "abstained": True}
    if negative_label not in (None, NO_RELATION):  # so that nobody takes it for a relation
        row["negative_label"] = negative_label
    if with_input:
        row |= {name: record[name] for name in ("sentence", "subject_entity", "object_entity")}
    row["probs"] = probs
    if record.get("assertion"):
        row["assertion"] = record["assertion"]
    others = own_columns(record, Record)
    kept = _ANSWERS.split(others)[1]
    if "probs" not in others:  # the user's own `score` or `prediction` must not pass for ours
        kept |= {f"{name}.1": value for name, value in others.items() if name not in kept}
    return row | kept


def checked_prediction(row: Mapping[str, Any], order: Sequence[str] | None) -> Row:
    """`probs` stays a list if neither the row nor `order` names its labels."""
    probs = row.get("probs")
    probs = parse_literal(as_text(probs)) if isinstance(probs, str) and probs else probs or None
    values = list(probs.values()) if isinstance(probs, dict) else probs
    if probs and not (
        isinstance(values, list) and all(isinstance(one, int | float) and 0 <= one <= 1.001 for one in values)
    ):
        raise InputError(f"probs must be numbers from 0 to 1, but is {quote(probs)}")
    if isinstance(probs, list) and order:
        if len(probs) != len(order):
            raise InputError(f"it has {len(probs)} probs for {len(order)} labels")
        probs = dict(zip(order, probs, strict=True))
    cell, abstained = row["predicted" if "predicted" in row else "label"], is_true(row.get("abstained"))
    label = as_name(cell) if isinstance(probs, dict) and as_name(cell) in probs else name_label(cell, order)
    if (guid := as_name(row["guid"])) is None or (label is None and not abstained):
        raise InputError("it needs an id and a label")
    prediction: Row = {"guid": guid, "label": label}
    if "score" in row:
        prediction["score"] = row["score"]
    if abstained:
        prediction["abstained"] = True
    if "predicted" in row and "label" in row:
        prediction["gold_label"] = row["label"]
    return prediction | {"probs": probs} if probs else prediction
