"""Scores an extractor on documents just as `predict` and `score` would, and tunes its thresholds there."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from data_scripts.metrics.documents import document_scores
from data_scripts.schema import without_entities
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_sentences import join_sentences
from modeling_klue_re.text_words import Example

from ...progress import progress

SCORES = ("f1", "entity_f1", "relation_f1", "attribute_f1")
_CANDIDATES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.99)
_CLEAR_DROP = 0.01
_GOALS = {"attribute": "attribute_f1", "given_relation": "relation_f1"}

type Prepare = Callable[[Sequence[Sentence]], list[Example]]


class Inputs:
    """Documents as a model gets them, cut and prepared once for many passes."""

    def __init__(self, documents: Sequence[Any], extraction: Extraction, prepare: Prepare) -> None:
        self.documents, self.model = documents, extraction.model
        self.sentences = list(map(extraction.split, documents))
        self.examples = prepare([sentence for own in self.sentences for sentence in own])

    def predicted(self) -> list[Any]:
        done = iter(self.model.eval().annotate(self.examples))
        return [
            join_sentences(one, islice(done, len(own))) for one, own in zip(self.documents, self.sentences, strict=True)
        ]


class Validation:
    def __init__(self, gold: Sequence[Any], extraction: Extraction, prepare: Prepare) -> None:
        self.gold, self.extraction, self.prepare = gold, extraction, prepare
        self.raw = Inputs(list(map(without_entities, gold)), extraction, prepare)

    def scores(self, inputs: Inputs | None = None) -> dict[str, float]:
        """By default, from the text alone."""
        strict = document_scores(self.gold, (inputs or self.raw).predicted())
        parts = strict, *map(strict.get, ("entities", "relations", "attributes"))
        return {name: part["f1"] for name, part in zip(SCORES, parts, strict=True) if part}

    def tune(self) -> None:
        """Set each threshold in turn to its best value, or of equals to the nearest to its default."""
        model = self.extraction.model.eval()
        given = Inputs(list(map(self._with_known_entities, self.gold)), self.extraction, self.prepare)
        if model.trains_encoder:
            model.keep_states([*self.raw.examples, *given.examples])
        thresholds = model.config.thresholds
        for name, default in progress(list(thresholds.items()), "tuning", unit="thresholds"):
            results = {}
            for value in sorted({default, *_CANDIDATES}, reverse=True):
                thresholds[name] = value
                results[value] = self.scores(given if name == "given_relation" else None)[_GOALS.get(name, "f1")]
                # Lower ones only add worse entities, whose pairs are slow to score.
                if name not in _GOALS and results[value] < max(results.values()) - _CLEAR_DROP:
                    break
            thresholds[name] = min((-score, abs(value - default), value) for value, score in results.items())[-1]

    def _with_known_entities(self, document: Any) -> Any:
        known = self.extraction.model.config.entity_types
        return without_entities(document) | {"entities": [one for one in document["entities"] if one["type"] in known]}
