"""Cuts a document into overlapping passages, and joins what a model finds in them."""

from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from .assertion import with_assertions
from .assertion_learning import Learned
from .schema import Entity, Passage, Relation, Sentence, Span, shifted
from .text_pronouns import PRONOUNS
from .text_sentences import join_sentences

# Sentences that together have this share of the reach are always in one passage.
SURE_SHARE = 0.25


def split_passages(
    document: Mapping[str, Any], sentences: Sequence[Sentence], count_tokens: Callable[[str], int], reach: int
) -> list[Passage]:
    """The document's `sentences`, in runs of at most `reach` tokens. Each holds the relations that it could state."""
    concepts = [_concept(entity) for entity in document.get("entities") or []]
    grouped, by_subject = any(concepts), defaultdict(list)
    for relation in document.get("relations") or []:
        by_subject[concepts[relation["subject"]] or relation["subject"]].append(relation)
    runs = _runs([max(count_tokens(one.text), len(one.entities)) for one in sentences], reach)
    passages = list(passages_of(document["text"], sentences, runs))
    for passage in passages:
        mentions = zip(passage.numbers, passage.entities, strict=True)
        passage.entities = [entity._replace(concept=concepts[number]) for number, entity in mentions]
        passage.grouped, passage.relations = grouped, list(_stated_in(passage, by_subject, concepts))
    return passages


def passages_of(text: str, sentences: Sequence[Sentence], runs: Iterable[slice]) -> Iterator[Passage]:
    """Each run of the text's `sentences`, with their entities."""
    done = 0
    for run in runs:
        own = sentences[run]
        start, end = own[0].start, own[-1].start + len(own[-1].text)
        passage = Passage(text[start:end], start, own[0].given, language=own[0].language)
        passage.repeated, done = max(done - start, 0), end
        for sentence in own:
            passage.bounds += shifted([(0, len(sentence.text))], by := sentence.start - start)
            passage.numbers += sentence.numbers
            passage.entities += (entity._replace(spans=shifted(entity.spans, by)) for entity in sentence.entities)
        yield passage


def join_passages(document: Mapping[str, Any], passages: Iterable[Passage]) -> dict[str, Any]:
    """The document with each entity once, and each fact once. Given relations leave only their assertions.

    An affirmation settles a doubt, but a denial stands beside it.
    """
    merger = _Merger(document)
    for passage in passages:
        merger.add(passage)
    given, mentions = document.get("entities"), merger.mentions
    keys = range(len(given)) if given else mentions
    numbers = {key: number for number, key in enumerate(keys)}
    relations = [
        fact._replace(subject=numbers[subject], object=numbers[object_], evidence=tuple(sorted(merger.evidence[key])))
        for key, (subject, object_, fact) in merger.facts.items()
        if fact.assertion in ("affirmed", "negated") or (*key[:2], "affirmed") not in merger.facts
    ]
    whole = Sentence(document["text"], entities=[mentions[key] for key in keys], relations=relations)
    joined = join_sentences({**document, "entities": None}, [whole])
    if given is None:
        return joined
    entities = [
        one if _concept(one) or not found.concept else {**one, "concept": found.concept}
        for one, found in zip(given, whole.entities, strict=True)
    ]
    return joined | {"entities": entities, "given_entities": True}


def sentences_of(passage: Passage) -> Iterator[tuple[list[int], Sentence]]:
    """Each sentence in which relations end, with their numbers. An earlier sentence's end stands at its very start."""
    homes, ending = passage.homes(), defaultdict(list)
    for number, relation in enumerate(passage.relations):
        ending[max(homes[relation.subject], homes[relation.object])].append(number)
    for home, numbers in ending.items():
        (start, end), relations = passage.bounds[home], [passage.relations[number] for number in numbers]
        own = {at: shifted(one.spans, -start) for at, one in enumerate(passage.entities) if homes[at] == home}
        own = {at: ((0, 0),) for relation in relations for at in relation[:2]} | own
        places = {at: place for place, at in enumerate(own)}
        entities = [passage.entities[at]._replace(spans=spans) for at, spans in own.items()]
        relations = [one._replace(subject=places[one.subject], object=places[one.object]) for one in relations]
        text = passage.text[start:end]
        yield (
            numbers,
            Sentence(text, given=passage.given, entities=entities, relations=relations, language=passage.language),
        )


def with_fact_assertions(passage: Passage, learned: Learned | None) -> Passage:
    """A relation across sentences is judged in the later one."""
    relations = list(passage.relations)
    for numbers, sentence in sentences_of(passage):
        for number, judged in zip(numbers, with_assertions(sentence, learned).relations, strict=True):
            relations[number] = relations[number]._replace(assertion=judged.assertion)
    return replace(passage, relations=relations)


def _concept(entity: Mapping[str, Any]) -> str | None:
    return None if entity.get("concept") in (None, "") else str(entity["concept"])


def _runs(sizes: Sequence[int], reach: int) -> Iterator[slice]:
    totals, end = [0, *accumulate(sizes)], 0
    while end < len(sizes):
        first = min(bisect_left(totals, totals[end + 1] - SURE_SHARE * reach), end)
        end = max(bisect(totals, totals[first] + reach) - 1, end + 1)
        yield slice(first, end)


def _stated_in(
    passage: Passage, by_subject: Mapping[Hashable, Sequence[Any]], concepts: Sequence[str | None]
) -> Iterator[Relation]:
    """Any mention stands for its concept. But a passage with none of a fact's evidence does not state it."""
    places = {number: at for at, number in enumerate(passage.numbers)}
    standing = {concepts[number] or number: at for number, at in places.items()}
    for relation in (relation for key in standing for relation in by_subject.get(key, ())):
        ends = relation["subject"], relation["object"]
        subject, object_ = (places.get(end, standing.get(concepts[end] or end)) for end in ends)
        spans = shifted(relation.get("evidence") or (), -passage.start)
        evidence = tuple((start, end) for start, end in spans if end > 0 and start < len(passage.text))
        is_stated = evidence or not spans or all(end in places for end in ends)
        if subject is not None and object_ is not None and is_stated:
            details = bool(relation.get("symmetric")), relation.get("assertion"), evidence
            yield Relation(subject, object_, relation["label"], 1.0, *details)


class _Merger:
    """Takes passages in order. A mention's key is its number if it was given, and else its place and type."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.document = document
        self.mentions: dict[Hashable, Entity] = {}
        self.facts: dict[tuple[Hashable, ...], tuple[Hashable, Hashable, Relation]] = {}
        self.evidence: dict[Hashable, set[Span]] = defaultdict(set)
        self._by_name: dict[tuple[str, str], str] = {}
        self._concepts = 0
        given = document.get("entities") or []
        self._stated = {
            (*(_concept(given[one[end]]) or one[end] for end in ("subject", "object")), one["label"]): one["assertion"]
            for one in (given and document.get("relations")) or []
            if one.get("assertion")
        }

    def add(self, passage: Passage) -> None:
        entities = [one._replace(spans=shifted(one.spans, passage.start)) for one in passage.entities]
        keys: Sequence[Hashable] = passage.numbers or [(one.spans, one.type) for one in entities]
        # The first passage that has a sentence decides on its entities.
        own = {
            key: one
            for key, one in zip(keys, entities, strict=True)
            if key in self.mentions or one.start >= passage.start + passage.repeated
        }
        renamed = {} if passage.grouped else self._identify(own)
        for key, one in own.items():
            self.mentions.setdefault(key, one._replace(concept=renamed.get(one.concept, one.concept)))
        for relation in passage.relations:
            subject, object_ = keys[relation.subject], keys[relation.object]
            if subject in own and object_ in own:
                self._add_fact(subject, object_, relation._replace(evidence=shifted(relation.evidence, passage.start)))

    def _identify(self, entities: Mapping[Hashable, Entity]) -> dict[str | None, str]:
        """A passage's concept is an earlier one if they share mentions, or else if that went by its name.

        Two earlier ones never become one, so that a mistake cannot spread along the document.
        """
        groups = defaultdict(list)
        for key, entity in entities.items():
            if entity.concept:
                groups[entity.concept].append(key)
        renamed: dict[str | None, str] = {}
        names: dict[tuple[str, str], str] = {}
        for concept, keys in groups.items():
            own = list(self._names(entities[key] for key in keys))
            shared = Counter(self.mentions[key].concept for key in keys if key in self.mentions)
            known = max(shared, key=shared.__getitem__, default=self._by_name.get(own[0]) if own else None)
            if not known:
                known = f"{self.document.get('id', '')}#{self._concepts}"
                names |= dict.fromkeys(own, known)
                self._concepts += 1
            renamed[concept] = known
        self._by_name |= names
        return renamed

    def _names(self, mentions: Iterable[Entity]) -> Iterator[tuple[str, str]]:
        """The first that is no pronoun, and later ones such as "Berg". "The writer" could be anybody."""
        written = ((self.document["text"][one.start : one.end].split(), one.type) for one in sorted(mentions))
        for at, (words, kind) in enumerate(one for one in written if " ".join(one[0]) not in PRONOUNS):
            if not at or not words[-1].islower():
                yield " ".join(words).casefold(), kind

    def _add_fact(self, subject: Hashable, object_: Hashable, fact: Relation) -> None:
        ends = tuple(self.mentions[key].concept or key for key in (subject, object_))
        if ends[0] == ends[1]:
            return
        orders = [order for pair in (ends, (subject, object_)) for order in (pair, pair[::-1])[: 1 + fact.symmetric]]
        assertion = next(filter(None, (self._stated.get((*order, fact.label)) for order in orders)), fact.assertion)
        key = frozenset(ends) if fact.symmetric else ends, fact.label, assertion
        self.evidence[key].update(fact.evidence)
        if key not in self.facts or fact.score > self.facts[key][2].score:
            self.facts[key] = subject, object_, fact._replace(assertion=assertion)
