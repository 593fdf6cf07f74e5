"""How far a model must read, and which gold relations lie beyond that."""

import logging
from collections.abc import Sequence
from typing import Any

from modeling_klue_re import Extractor
from modeling_klue_re.extraction_passages import SURE_SHARE
from modeling_klue_re.joint_candidates import NEIGHBOURS, Candidates
from modeling_klue_re.text_sentences import homes_of, split_document
from modeling_klue_re.text_words import Example

logger = logging.getLogger(__name__)

DEFAULT_REACH = 1024
# The splitter's mistakes alone cut a few relations in any corpus: 0.7% of CoNLL04's.
_CROSSING_SHARE = 0.02


def crosses_sentences(documents: Sequence[Any], language: str) -> bool:
    """Whether enough relations lead from one sentence to another."""
    crossing: list[bool] = []
    for document in documents:
        sentences = split_document(document | {"relations": []}, language=language)
        homes = homes_of(sentences)
        crossing += (homes[one["subject"]] != homes[one["object"]] for one in document.get("relations", []))
    return sum(crossing) > _CROSSING_SHARE * len(crossing)


def reach_in_words(reach: int) -> str:
    return (
        f"The model reads across sentences. It reaches {reach:,} tokens at most, and {int(SURE_SHARE * reach):,} "
        "anywhere in a longer text. Change that with --reach."
    )


def tell_facts_beyond(part: str, documents: Sequence[Any], passages: Sequence[Sequence[Any]]) -> None:
    """A fact needs one of its document's `passages` to hold both its concepts, as a pair that is scored."""
    total = held = scored = 0
    for document, own in zip(documents, passages, strict=True):
        keys = [one.get("concept") or number for number, one in enumerate(document["entities"])]
        facts = {(keys[one["subject"]], keys[one["object"]], one["label"]) for one in document.get("relations", [])}
        is_scored: dict[tuple[Any, ...], bool] = {}
        for passage in (one for one in own if one.relations):
            candidates = Candidates(passage)
            for subject, object_, label, *_ in passage.relations:
                first, second = candidates.concepts[[subject, object_]]
                fact = keys[passage.numbers[subject]], keys[passage.numbers[object_]], label
                is_scored[fact] = is_scored.get(fact) or bool(
                    first != second and candidates.concept_pairs[first, second]
                )
        total, held, scored = total + len(facts), held + len(is_scored), scored + sum(is_scored.values())
    causes = f"{total - held:,} are too far apart for --reach, and {held - scored:,} join a concept to itself "
    causes += f"or to one beyond its {NEIGHBOURS} nearest"
    _tell(part, total - scored, total, causes if scored < total else None)


def tell_relations_beyond(part: str, model: Extractor, documents: Sequence[Any], examples: Sequence[Example]) -> None:
    """A relation needs both its entities in one sentence. Each must begin and end with a word, and be expressible."""
    entities = relations = within = 0
    for example in examples:
        words = [example.word_numbers(entity.spans) for entity in example.sentence.entities]
        decoded = model.expressible(len(example.words), words)
        reached = [
            own in decoded and example.character_spans(example.word_ranges(entity.spans)) == entity.spans
            for entity, own in zip(example.sentence.entities, words, strict=True)
        ]
        entities, within = entities + sum(reached), within + len(example.sentence.relations)
        relations += sum(reached[one.subject] and reached[one.object] for one in example.sentence.relations)
    all_entities, all_relations = (sum(len(one.get(key, [])) for one in documents) for key in ("entities", "relations"))
    causes = f"{all_relations - within:,} cross the end of a sentence or of --max_length tokens"
    causes += f", and {all_entities - entities:,} entities cannot be expressed"
    is_complete = (relations, entities) == (all_relations, all_entities)
    _tell(part, all_relations - relations, all_relations, None if is_complete else causes)


def _tell(part: str, lost: int, total: int, causes: str | None) -> None:
    message = f"In the {part} data, {lost:,} of {total:,} gold relations are out of this model's reach"
    if causes:
        logger.warning(f"{message}: {causes}.")
    else:
        logger.info(f"{message}.")
