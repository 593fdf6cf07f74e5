"""Documents in, documents out, through a model of either kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from .assertion import with_assertions
from .assertion_language import language_of
from .batching import WINDOW
from .extraction_passages import join_passages, split_passages, with_fact_assertions
from .extraction_tagger import EntityTagger, Tagger
from .pair_context import pairs_of, tagged, with_neighbours
from .pair_input import check_type
from .schema import Relation, Sentence, says_no_relation
from .text_languages import UNDETERMINED, check_language
from .text_sentences import join_sentences, pair_record, split_document
from .text_words import count_tokens, too_long

_SENTENCES_IN_A_PASSAGE = 32

type Advance = Callable[[int], object]


class Extraction:
    """An extractor finds its own entities. A model that labels pairs needs them given, or found by a `tagger`.

    `language` is a code such as `es`, for the sentence splitter. By default it is the model's.
    """

    def __init__(self, model: Any, tokenizer: Any, tagger: Tagger | None = None, language: str | None = None) -> None:
        self.model, self.tokenizer = model.eval(), tokenizer
        self.finds_entities = hasattr(model, "annotate")
        self.tagger = tagger or EntityTagger.inside(model, tokenizer)
        self.reach: int = getattr(model.config, "reach", 0)
        self.context: int = getattr(model.config, "context_sentences", 0)
        self.at_a_time = WINDOW // _SENTENCES_IN_A_PASSAGE if self.reach else WINDOW
        self.language = check_language(language) if language else getattr(model.config, "language", "en")
        # A config's English is only the default, so it tells nothing about a text.
        self._declared = self.language if language or self.language != "en" else None

    def __call__(
        self, documents: Iterable[Mapping[str, Any]], advance: Advance = int, threshold: float | None = None
    ) -> Iterator[dict[str, Any]]:
        """Short documents share batches, and a long one takes many. `advance` is told of the characters done."""
        waiting: list[tuple[Mapping[str, Any], list[Sentence]]] = []
        count = 0
        for document in documents:
            waiting.append((document, self.split(document)))
            if (count := count + max(len(waiting[-1][1]), 1)) >= self.at_a_time:
                yield from self._finish(waiting, advance, threshold)
                waiting, count = [], 0
        yield from self._finish(waiting, advance, threshold)

    def split(self, document: Mapping[str, Any]) -> list[Sentence]:
        """Its sentences, or its passages for a model that reads across them."""
        limit: Callable[[str], bool] | None
        if self.finds_entities:
            limit = partial(too_long, self.tokenizer, self.tokenizer.model_max_length)
        elif document.get("entities") is not None:
            limit = None  # the tokenizer cuts around each pair
        elif self.tagger:
            limit = self.tagger.too_long
        else:
            raise ValueError(
                "this model labels pairs of given entities. To find them in raw text, add a ner_model; "
                "for one marked pair, use the text-classification pipeline"
            )
        # Given relations must not decide which entities share a sentence.
        document = {**document, "relations": []}
        sentences = split_document(document, limit, self.language)
        language = language_of(document["text"], self._declared) or UNDETERMINED
        sentences = [replace(sentence, language=language) for sentence in sentences]
        if self.reach:
            return [*split_passages(document, sentences, partial(count_tokens, self.tokenizer), self.reach)]
        return with_neighbours(document["text"], sentences, self.context)

    def join(self, document: Mapping[str, Any], results: Iterable[Any]) -> dict[str, Any]:
        """The document with what was found in the parts that `split` gave."""
        found_again = self.context and document.get("entities") is None  # in each neighbourhood that holds them
        return (join_passages if self.reach or found_again else join_sentences)(document, results)

    def annotate(
        self, sentences: Iterable[Sentence], advance: Advance = int, threshold: float | None = None
    ) -> Iterator[Sentence]:
        sentences, learned = iter(sentences), getattr(self.model.config, "assertions", None)
        unrelated = set(filter(says_no_relation, self.model.config.labels))  # a model of format 1 or 2 may have one
        judge: Any = with_fact_assertions if self.reach or self.context else with_assertions
        while window := list(islice(sentences, self.at_a_time)):
            done = self._annotate_window(window, threshold)
            advance(sum(sentence.new_characters for sentence in window))
            for sentence in done:
                triples = [one for one in sentence.relations if one.label not in unrelated]
                yield judge(replace(sentence, relations=triples), learned)

    def _annotate_window(self, sentences: Sequence[Sentence], threshold: float | None) -> list[Sentence]:
        if self.finds_entities:
            return self.model.annotate(self.model.prepare(sentences, self.tokenizer), threshold)
        raw = [sentence for sentence in sentences if not sentence.given]
        found = iter(tagged(raw, self.tagger.find) if self.tagger and raw else [])
        done = [replace(one, entities=one.entities if one.given else next(found), relations=[]) for one in sentences]
        self._label_pairs(done, threshold or 0.0)
        return done

    def _finish(
        self, waiting: Sequence[tuple[Mapping[str, Any], list[Sentence]]], advance: Advance, threshold: float | None
    ) -> Iterator[dict[str, Any]]:
        results = self.annotate((sentence for _, own in waiting for sentence in own), advance, threshold)
        for document, own in waiting:
            yield self.join(document, islice(results, len(own)))

    def _label_pairs(self, sentences: Sequence[Sentence], threshold: float) -> None:
        """Those whose types occurred together in training."""
        config, known = self.model.config, self.tokenizer.required_types
        for entity_type in {entity.type for sentence in sentences for entity in sentence.entities}:
            check_type(entity_type, known)
        seen = set(map(tuple, config.type_pairs or ()))
        pairs = (
            (sentence, subject, object_)
            for sentence in sentences
            for subject, object_ in pairs_of(sentence)
            if not seen or (sentence.entities[subject].type, sentence.entities[object_].type) in seen
        )
        while window := list(islice(pairs, WINDOW)):
            records = [pair_record(*pair) for pair in window]
            scores, best = self.model.probabilities(records, self.tokenizer, threshold=threshold).max(1)
            labels, negative = config.labels, config.negative_id
            for (sentence, subject, object_), score, label in zip(window, scores.tolist(), best.tolist(), strict=True):
                if label != negative and score >= threshold:
                    sentence.relations.append(Relation(subject, object_, labels[label], score))
        for sentence in sentences:
            sentence.relations = self.model.plausible(sentence)
