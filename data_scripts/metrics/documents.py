"""Scores predicted documents against gold ones."""

import logging
from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..schema import Document
from .alignment import align
from .ehealth import SCENARIOS, ehealth_scores
from .strict import KINDS, strict_scores

logger = logging.getLogger(__name__)


def has_given_entities(predicted: Sequence[Document]) -> bool:
    return any(document.get("given_entities") for document in predicted)


def warn_of_facts(predicted: Sequence[Any]) -> None:
    """A model that reads whole documents returns each fact once, at mentions of its own choice."""
    ends = (
        one["entities"][fact["subject"]] for one in predicted for fact in one.get("relations", []) if _is_found(fact)
    )
    if any(entity.get("concept") for entity in ends):
        logger.warning(
            "warning: these are facts between concepts, and here one counts as wrong unless it stands at the same "
            "mentions as the gold's. For their F1, use score --by concept."
        )


def _is_found(relation: Any) -> bool:
    return "score" in relation and bool(relation.get("evidence"))


def document_scores(
    gold: Sequence[Document], predicted: Sequence[Document], scenario: int | None = None
) -> dict[str, Any]:
    """Strict scores over all sentences, or those of an eHealth-KD `scenario`. Entities that were given earn nothing."""
    given = has_given_entities(predicted)
    scenario, pairs = scenario_for(scenario, given=given), align(gold, predicted)
    scores = ehealth_scores(pairs, scenario) if scenario else strict_scores(pairs, ["relations"] if given else KINDS)
    return {"given_entities": True, **scores} if given else scores


def scenario_for(scenario: int | None, *, given: bool) -> int | None:
    """The one that applies. With `given` entities, that is the one for relations alone."""
    if scenario not in (None, *SCENARIOS):
        raise InputError(f"scenario is {scenario!r}; choose from 1, 2, 3 and 4")
    if given and scenario == 2:
        raise InputError(
            "scenario 2 scores entities, and these were given to the model: predict with --ignore_entities"
        )
    return 3 if given and scenario else scenario
