"""Whether a sentence affirms, denies or doubts each of its relations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from .assertion_language import language_of
from .assertion_learning import Case, Learned, corrected, learn
from .assertion_scopes import Scopes, Words
from .schema import ATTRIBUTES, Assertion, Sentence
from .text_reading import read


def with_assertions(sentence: Sentence, learned: Learned | None = None) -> Sentence:
    """The user's labels come first, then what was `learned` from such labels, and then the rules."""
    cases = zip(sentence.relations, _cases(sentence), strict=True)
    relations = [one._replace(assertion=case.label or corrected(case, learned or {})) for one, case in cases]
    return replace(sentence, relations=relations)


def learn_assertions(sentences: Iterable[Sentence]) -> Learned:
    """For a config's `assertions`: the cues that labelled sentences add to the rules. Empty unless they do better."""
    sentences = list(sentences)
    if not any(label for sentence in sentences for label in _labels(sentence)):
        return {}
    return learn([list(_cases(sentence)) for sentence in sentences if sentence.relations])


def _labels(sentence: Sentence) -> Iterator[Assertion | None]:
    """Each relation's own assertion, or else what the attributes of its given entities say."""
    for relation in sentence.relations:
        ends = [sentence.entities[relation.subject], sentence.entities[relation.object]] if sentence.given else []
        marks = {ATTRIBUTES.get(name.lower()) for entity in ends for name in entity.attributes}
        yield relation.assertion or min(filter(None, marks), default=None)  # a denial outweighs a doubt


def _cases(sentence: Sentence) -> Iterator[Case]:
    if not sentence.relations:
        return
    reading = read(sentence.text)
    language = language_of(reading.text, sentence.language)
    words = Words(reading.text, [reading.as_read(span) for entity in sentence.entities for span in entity.spans])
    scopes = Scopes(words, language) if language else None
    for relation, label in zip(sentence.relations, _labels(sentence), strict=True):
        covers = (sentence.entities[end].cover for end in (relation.subject, relation.object))
        first, last = map(words.within, sorted(map(reading.as_read, covers)))
        yield Case(words.plain, first, last, language, scopes.of_relation(first, last) if scopes else None, label)
