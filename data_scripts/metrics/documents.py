"""Scores predicted documents against gold ones."""

from collections.abc import Sequence
from typing import Any

from ..documents import Document
from .alignment import align
from .ehealth import ehealth_scores
from .strict import strict_scores


def document_scores(
    gold: Sequence[Document], predicted: Sequence[Document], scenario: int | None = None
) -> dict[str, Any]:
    """Strict scores over all sentences, or those of an eHealth-KD `scenario`."""
    pairs = align(gold, predicted)
    return strict_scores(pairs) if scenario is None else ehealth_scores(pairs, scenario)
