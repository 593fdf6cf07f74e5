"""Documents as records, for the models that label one pair, and records as documents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any

from modeling_klue_re.text_sentences import pair_record, split_document

from ..errors import as_input_error
from ..labels import NO_RELATION, is_negative
from ..schema import Document, Record, Row, make_entity, own_columns

ROLES = ("subject_entity", "object_entity")
_UNTYPED = "Entity"


def as_records(documents: Iterable[Any], negative_label: str = NO_RELATION) -> Iterator[Row]:
    """A row for each ordered pair of entities in a sentence, and one more for each further label of the pair."""
    unrelated = {NO_RELATION if negative_label.lower() == "none" else negative_label: None}
    for document in documents:
        with as_input_error(document["id"]):
            sentences = split_document(document)
        others = own_columns(document, Document) | {key: True for key in ["given_entities"] if document.get(key)}
        for sentence in sentences:
            labels: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
            for relation in sentence.relations:
                labels[relation.subject, relation.object][relation.label] = relation.assertion
                if relation.symmetric:
                    labels[relation.object, relation.subject][relation.label] = relation.assertion
            for pair in permutations(range(len(sentence.numbers)), 2):
                record, numbers = pair_record(sentence, *pair), [sentence.numbers[end] for end in pair]
                for role, number in zip(ROLES, numbers, strict=True):
                    if concept := document["entities"][number].get("concept"):
                        record[role]["concept"] = concept
                guid = ":".join(map(str, (document["id"], *numbers)))
                for copy, (label, assertion) in enumerate((labels.get(pair) or unrelated).items()):
                    row = {
                        "guid": f"{guid}:{copy}" if copy else guid,
                        **record,
                        "label": label,
                        "source": document["id"],
                    }
                    row |= {"assertion": assertion} if assertion else {}
                    yield row | {name: value for name, value in others.items() if name not in row}


def as_document(record: Any, negative_label: str = NO_RELATION) -> Row:
    """Its two entities, and the relation between them if it has one."""
    text, label, entities = record["sentence"], record["label"], []
    for entity in map(record.get, ROLES):
        concept = {"concept": entity["concept"]} if "concept" in entity else {}
        spans = [[entity["start_idx"], entity["end_idx"] + 1]]
        entities.append(make_entity(text, entity["type"] or _UNTYPED, spans) | concept)
    relation = {"subject": 0, "object": 1, "label": label, "assertion": record.get("assertion")}
    relations = [relation] if label and not is_negative(label, negative_label) else []
    others = own_columns(record, Record) | {
        name: record[name] for name in ("source", "augmented_from") if record.get(name)
    }
    return others | {"id": record["guid"], "text": text, "entities": entities, "relations": relations}
