"""Documents as records, for the models that label one pair, and records as documents."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from modeling_klue_re.pair_context import pairs_of, with_neighbours
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_sentences import pair_record, split_document

from ..errors import as_input_error
from ..labels import NO_RELATION, is_negative
from ..schema import UNTYPED, Record, Row, make_entity, own_columns, travelling_columns, with_columns

logger = logging.getLogger(__name__)

ROLES = ("subject_entity", "object_entity")
# Rows with context quote each other's sentences, so a split keeps those of a stretch of text on one side.
SPLIT_GROUP, _SENTENCES_IN_A_GROUP = "split_group", 20


def as_records(
    documents: Iterable[Any], negative_label: str, *, context: int = 0, quiet: bool = False
) -> Iterator[Row]:
    """A row for each ordered pair of entities in a sentence, and one more for each further label of the pair.

    With `context`, a row's text has that many sentences on either side of the subject's, and the object is in any.
    """
    unrelated, lost = NO_RELATION if negative_label.lower() == "none" else negative_label, 0
    for document in documents:
        with as_input_error(document["id"]):
            sentences = split_document(document | {"relations": []} if context else document)
        lost += len(document["relations"]) - sum(len(sentence.relations) for sentence in sentences)
        others = {"source": document["id"]} | travelling_columns(document)
        stated, scores = _stated(document), _unchecked_scores(document)
        for number, sentence in enumerate(with_neighbours(document["text"], sentences, context)):
            group = {SPLIT_GROUP: f"{document['id']}:{number // _SENTENCES_IN_A_GROUP}"} if context else {}
            rows = _pairs(document, sentence, unrelated, stated, scores)
            yield from (with_columns(row, group | others) for row in rows)
    if lost and not (quiet or context):
        logger.info(f"{lost:,} relations join no two entities of a sentence, so they give no record.")


def _stated(document: Row) -> dict[tuple[int, int], dict[str, Any]]:
    """For each pair of entities, the assertion of each of its labels."""
    stated: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
    for relation in document["relations"]:
        for ends in _orders(relation):
            stated[ends][relation["label"]] = relation.get("assertion")
    return stated


def _orders(relation: Row) -> list[tuple[int, int]]:
    ends = relation["subject"], relation["object"]
    return [ends, ends[::-1]] if relation.get("symmetric") else [ends]


def _unchecked_scores(document: Row) -> dict[tuple[Any, ...], Row]:
    """A record has no null assertion, so only its score tells such a prediction from an annotator's fact."""
    return {
        (*ends, one["label"]): {"score": one["score"]}
        for one in document["relations"]
        if "score" in one and not one.get("assertion")
        for ends in _orders(one)
    }


def _pairs(
    document: Row, sentence: Sentence, unrelated: str, stated: Mapping[Any, Row], scores: Mapping[Any, Row]
) -> Iterator[Row]:
    for pair in pairs_of(sentence):
        record, numbers = pair_record(sentence, *pair), [sentence.numbers[end] for end in pair]
        for role, number in zip(ROLES, numbers, strict=True):
            record[role]["concept"] = document["entities"][number].get("concept")
        guid = ":".join(map(str, (document["id"], *numbers)))
        for copy, (label, assertion) in enumerate(stated.get(tuple(numbers), {unrelated: None}).items()):
            row = {"guid": f"{guid}:{copy}" if copy else guid, **record, "label": label, "assertion": assertion}
            yield row | scores.get((*numbers, label), {})


def as_document(record: Any, negative_label: str) -> Row:
    """Its two entities, and the relation between them if it has one."""
    text, label, entities = record["sentence"], record["label"], []
    for entity in map(record.get, ROLES):
        concept = {"concept": entity["concept"]} if "concept" in entity else {}
        spans = [[entity["start_idx"], entity["end_idx"] + 1]]
        entities.append(make_entity(text, entity["type"] or UNTYPED, spans) | concept)
    relation = {"subject": 0, "object": 1, "label": label, "assertion": record.get("assertion")}
    relations = [relation] if label and not is_negative(label, negative_label) else []
    origin = {name: record[name] for name in ("source", "augmented_from") if record.get(name)}
    document = {"id": record["guid"], "text": text, "entities": entities, "relations": relations}
    return with_columns(document, origin | own_columns(record, Record))
