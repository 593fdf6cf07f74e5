"""Scores predicted documents against gold ones."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..schema import Document
from .alignment import align
from .ehealth import SCENARIOS, ehealth_scores
from .strict import strict_scores


def has_given_entities(predicted: Sequence[Document]) -> bool:
    return any(document.get("given_entities") for document in predicted)


def document_scores(
    gold: Sequence[Document], predicted: Sequence[Document], scenario: int | None = None
) -> dict[str, Any]:
    """Strict scores over all sentences, or those of an eHealth-KD `scenario`. Entities that were given earn nothing."""
    if scenario not in (None, *SCENARIOS):
        raise InputError(f"scenario is {scenario!r}; choose from 1, 2, 3 and 4")
    pairs = align(gold, predicted)
    if not has_given_entities(predicted):
        return strict_scores(pairs) if scenario is None else ehealth_scores(pairs, scenario)
    if scenario == 2:
        raise InputError(
            "scenario 2 scores entities, and these were given to the model: predict with --ignore_entities"
        )
    return {"given_entities": True, **(ehealth_scores(pairs, 3) if scenario else strict_scores(pairs, ["relations"]))}
