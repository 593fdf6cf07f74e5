"""Scores an extractor on held-out sentences, and tunes its thresholds there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from data_scripts.metrics.documents import document_scores
from modeling_klue_re import Extractor
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_sentences import join_sentences
from modeling_klue_re.text_words import Example

from ...progress import progress

SCORES = ("f1", "entity_f1", "relation_f1", "attribute_f1")
_CANDIDATES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.99)
_CLEAR_DROP = 0.01
_GOALS = {"attribute": "attribute_f1", "given_relation": "relation_f1"}


class Validation:
    def __init__(self, examples: Sequence[Example], model: Extractor) -> None:
        self.model = model
        self.examples = examples
        self.gold = _documents([example.sentence for example in examples])

    def scores(self) -> dict[str, float]:
        """From the text alone."""
        return self._scores([self._as_input(example, given=False) for example in self.examples])

    def tune(self) -> None:
        """Set each threshold in turn to its best value, or of equals to the nearest to its default."""
        examples = [replace(example, features=dict(example.features)) for example in self.examples]
        self.model.eval().keep_states(examples)
        thresholds = self.model.config.thresholds
        for name, default in progress(list(thresholds.items()), "tuning", unit="thresholds"):
            inputs, results = [self._as_input(example, given=name == "given_relation") for example in examples], {}
            for value in sorted({default, *_CANDIDATES}, reverse=True):
                thresholds[name] = value
                results[value] = self._scores(inputs)[_GOALS.get(name, "f1")]
                # Lower ones only add worse entities, whose pairs are slow to score.
                if name not in _GOALS and results[value] < max(results.values()) - _CLEAR_DROP:
                    break
            thresholds[name] = min((-score, abs(value - default), value) for value, score in results.items())[-1]

    def _as_input(self, example: Example, *, given: bool) -> Example:
        known = [one for one in example.sentence.entities if given and one.type in self.model.config.entity_types]
        return replace(example, sentence=Sentence(example.sentence.text, given=given, entities=known))

    def _scores(self, inputs: Sequence[Example]) -> dict[str, float]:
        strict = document_scores(self.gold, _documents(self.model.eval().annotate(inputs)))
        parts = strict, strict["entities"], strict["relations"], strict["attributes"]
        return {name: part["f1"] for name, part in zip(SCORES, parts, strict=True)}


def _documents(sentences: Sequence[Sentence]) -> list[Any]:
    return [
        join_sentences({"id": str(number), "text": sentence.text}, [replace(sentence, start=0, numbers=[])])
        for number, sentence in enumerate(sentences)
    ]
