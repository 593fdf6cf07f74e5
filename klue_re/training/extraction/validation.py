"""Scores an extractor on documents just as `predict` and `score` would, and tunes its thresholds there."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from data_scripts.metrics.documents import document_scores
from data_scripts.metrics.facts import fact_scores
from data_scripts.schema import without_entities
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_words import Example

from ...progress import progress

SCORES = ("f1", "entity_f1", "relation_f1", "attribute_f1")
_CANDIDATES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99)
_CLEAR_DROP = 0.01
_EXCESS = 3  # times the gold's number. Beyond that a weak model finds everything, and pairs grow with the square
_GOALS = {"attribute": "attribute_f1", "relation": "relation_f1", "given_relation": "relation_f1"}

type Prepare = Callable[[Sequence[Sentence]], list[Example]]


class Inputs:
    """Documents as a model gets them, cut and prepared once for many passes."""

    def __init__(self, documents: Sequence[Any], extraction: Extraction, prepare: Prepare) -> None:
        self.documents, self.extraction = documents, extraction
        self.sentences = list(map(extraction.split, documents))
        self.examples = prepare([sentence for own in self.sentences for sentence in own])

    def annotated(self, threshold: float | None = None) -> list[Sentence]:
        return self.extraction.model.eval().annotate(self.examples, threshold)

    def joined(self, sentences: Iterable[Sentence]) -> list[Any]:
        done, parts = iter(sentences), zip(self.documents, self.sentences, strict=True)
        return [self.extraction.join(document, islice(done, len(own))) for document, own in parts]


class Validation:
    """A model that groups mentions is scored by its facts between concepts."""

    def __init__(self, gold: Sequence[Any], extraction: Extraction, prepare: Prepare) -> None:
        self.gold, self.extraction, self.prepare = gold, extraction, prepare
        self.config = extraction.model.config
        self.raw = Inputs(list(map(without_entities, gold)), extraction, prepare)

    def scores(self) -> dict[str, float]:
        """From the text alone."""
        return self.scores_of(self.raw.joined(self.raw.annotated()))

    def tune(self) -> None:
        """Set each threshold in turn to its best value, or of equals to the nearest to its default."""
        model = self.extraction.model.eval()
        given = Inputs(list(map(self._with_known_entities, self.gold)), self.extraction, self.prepare)
        if model.trains_encoder:
            model.keep_states([*self.raw.examples, *given.examples])
        thresholds = self.config.thresholds
        for name, default in progress(list(thresholds.items()), "tuning", unit="thresholds"):
            if name != "attribute" or self.config.attributes:
                values = sorted({default, *_CANDIDATES}, reverse=True)
                results = self._sweep(name, values, given if name == "given_relation" else self.raw)
                thresholds[name] = min((-score, abs(value - default), value) for value, score in results.items())[-1]

    def _sweep(self, name: str, values: Sequence[float], inputs: Inputs) -> dict[float, float]:
        """The scores of falling `values`, for as long as they may rise."""
        kind = "relations" if name.endswith("relation") else "entities"
        goal = _GOALS.get(name, "entity_f1" if kind == "entities" and self.config.groups_mentions else "f1")
        # Relations are scored once for all their thresholds, and not at all where they do not count.
        related = inputs.annotated(values[-1]) if kind == "relations" else None
        results: dict[float, float] = {}
        for value in values:
            self.config.thresholds[name] = value
            if related is None:
                found = inputs.joined(inputs.annotated(None if goal == "f1" else 1))
            else:
                found = inputs.joined(_above(value, sentence) for sentence in related)
            results[value] = self.scores_of(found)[goal]
            has_dropped = name not in _GOALS and results[value] < max(results.values()) - _CLEAR_DROP
            if has_dropped or _count(found, kind) > _EXCESS * _count(self.gold, kind):
                break
        return results

    def scores_of(self, predicted: Sequence[Any]) -> dict[str, float]:
        strict = document_scores(self.gold, predicted)
        parts = strict, *map(strict.get, ("entities", "relations", "attributes"))
        scores = {name: part["f1"] for name, part in zip(SCORES, parts, strict=True) if part}
        if self.config.groups_mentions:
            scores["f1"] = scores["relation_f1"] = fact_scores(self.gold, predicted)["f1"]
        return scores

    def _with_known_entities(self, document: Any) -> Any:
        known = self.config.entity_types
        return without_entities(document) | {"entities": [one for one in document["entities"] if one["type"] in known]}


def _above(threshold: float, sentence: Sentence) -> Sentence:
    return replace(sentence, relations=[one for one in sentence.relations if one.score > threshold])


def _count(documents: Sequence[Any], kind: str) -> int:
    return sum(len(document.get(kind, [])) for document in documents)
