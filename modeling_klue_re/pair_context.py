"""The pairs of a document, for a model that reads each sentence amid its neighbours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .extraction_passages import passages_of
from .schema import Entity, Passage, Sentence, shifted


@dataclass
class Neighbourhood(Passage):
    """A pair belongs to the one whose `centre` sentence holds its subject, so each is labelled once."""

    centre: int = 0


def with_neighbours(text: str, sentences: Sequence[Sentence], count: int) -> list[Sentence]:
    """Each of the text's `sentences`, with up to `count` more on either side."""
    if not count:
        return list(sentences)
    runs = [slice(max(at - count, 0), at + count + 1) for at in range(len(sentences))]
    passages = zip(passages_of(text, sentences, runs), runs, strict=True)
    return [Neighbourhood(**vars(passage), centre=at - run.start) for at, (passage, run) in enumerate(passages)]


def pairs_of(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Each subject and object that it asks about."""
    everyone = range(len(sentence.entities))
    return ((subject, other) for subject in subjects_of(sentence) for other in everyone if other != subject)


def subjects_of(sentence: Sentence) -> Sequence[int]:
    if isinstance(sentence, Neighbourhood):
        return [number for number, home in enumerate(sentence.homes()) if home == sentence.centre]
    return range(len(sentence.entities))


def tagged(sentences: Sequence[Sentence], find: Callable[[list[Sentence]], list[list[Entity]]]) -> list[list[Entity]]:
    """The entities of each. A tagger reads one sentence at a time, and once for all neighbourhoods that share it."""
    if not (passages := [one for one in sentences if isinstance(one, Neighbourhood)]):
        return find(list(sentences))
    parts = [{start: one.text[start:end] for start, end in one.bounds} for one in passages]
    texts = dict.fromkeys(text for own in parts for text in own.values())
    found = dict(zip(texts, find(list(map(Sentence, texts))), strict=True))
    return [
        [one._replace(spans=shifted(one.spans, start)) for start, text in own.items() for one in found[text]]
        for own in parts
    ]
