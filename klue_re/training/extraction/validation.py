"""Scores an extractor on held-out sentences, and tunes its thresholds there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from data_scripts.document_scoring import document_scores
from modeling_klue_re import Extractor
from modeling_klue_re.sentences import Sentence, join_sentences
from modeling_klue_re.words import Example

from ...progress import progress

SCORES = ("f1", "entity_f1", "relation_f1", "attribute_f1")
_CANDIDATES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)


class Validation:
    """The model sees the text alone."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.gold = _documents([example.sentence for example in examples])
        self.examples = [replace(example, sentence=Sentence(example.sentence.text)) for example in examples]

    def scores(self, model: Extractor, examples: Sequence[Example] | None = None) -> dict[str, float]:
        strict = document_scores(self.gold, _documents(model.eval().annotate(examples or self.examples)))
        parts = strict, strict["entities"], strict["relations"], strict["attributes"]
        return {name: part["f1"] for name, part in zip(SCORES, parts, strict=True)}

    def tune(self, model: Extractor) -> dict[str, float]:
        """Set each threshold in turn to its best value, and return the scores then."""
        examples = [replace(example, features=dict(example.features)) for example in self.examples]
        model.eval().keep_states(examples)
        thresholds, best = model.config.thresholds, self.scores(model, examples)
        trials = [(name, value) for name in thresholds for value in _CANDIDATES]
        for name, value in progress(trials, "tuning thresholds", unit="trials"):
            kept, thresholds[name] = thresholds[name], value
            scores, goal = self.scores(model, examples), "attribute_f1" if name == "attribute" else "f1"
            if scores[goal] > best[goal]:
                best = scores
            else:
                thresholds[name] = kept
        return best


def _documents(sentences: Sequence[Sentence]) -> list[Any]:
    return [
        join_sentences({"id": str(number), "text": sentence.text}, [replace(sentence, start=0, numbers=[])])
        for number, sentence in enumerate(sentences)
    ]
