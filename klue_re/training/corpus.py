"""The rows of a run."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Records for a model that labels pairs, and documents for an extractor.

    Attributes:
        held_out: whether `validation` was cut from the training data.
        unreached: per row of the training and of the validation data, the gold relations that no row holds.
        taught: a teacher's probabilities for each training row.
        outer_validation: in a fold, the run's own validation data.
    """

    train: list[Any]
    validation: list[Any]
    held_out: bool
    unlabelled: list[Any] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    negative_label: str | None = None
    entity_types: list[str] = field(default_factory=list)
    unreached: tuple[float, float] = (0.0, 0.0)
    taught: np.ndarray | None = None
    outer_validation: list[Any] = field(default_factory=list)

    @property
    def negative_id(self) -> int | None:
        return self.labels.index(self.negative_label) if self.negative_label else None

    @property
    def calibration(self) -> list[Any]:
        """The rows that are most like the text to come."""
        return self.outer_validation or self.validation

    def relations(self, records: list[Any]) -> int:
        return sum(record["label"] != self.negative_label for record in records)

    def digest(self) -> str:
        digest = sha256(repr((self.labels, len(self.train), self.unreached)).encode())
        for row in (*self.train, *self.validation, *self.unlabelled):
            digest.update(json.dumps(row, default=str).encode())
        return digest.hexdigest()
