"""What rows may have that a format may not hold."""

from collections.abc import Iterator
from enum import StrEnum

from ..schema import Document, DocumentEntity, Entity, Record, Relation, Row, own_columns
from .items import is_record


class Part(StrEnum):
    """As the message about what was left out names it."""

    TYPES = "entity types"
    CONCEPTS = "concepts"
    ATTRIBUTES = "attributes"
    GAPS = "gaps in discontinuous entities"
    SCORES = "scores"
    SYMMETRY = "marks of symmetry"
    EVIDENCE = "lists of supporting sentences"
    AFFIRMED = "marks of affirmed relations"
    DENIALS = "negated or uncertain relations"  # without their mark they would read as facts
    UNCHECKED = "marks of unchecked predictions, which will read as facts"
    FIELDS = "own fields of entities and relations"
    COLUMNS = "own columns"
    GIVEN = "marks that the entities were given"
    NOTES = "brat's notes and events"
    SPACING = "line breaks or spacing of texts"
    CONTROLS = "control characters of texts"
    MENTIONS = "which of an entity's mentions a relation joins"


def is_denial(relation: Row) -> bool:
    return relation.get("assertion") in ("negated", "uncertain")


def facts_of(document: Row) -> list[Row]:
    """The relations that a format without assertions may hold."""
    return [relation for relation in document.get("relations", []) if not is_denial(relation)]


def parts_of(row: Row) -> Iterator[Part]:
    """Of a record or a document, each as often as it occurs. Only a format can tell what happens to the spacing."""
    if is_record(row):
        entities, relations = [row["subject_entity"], row["object_entity"]], [{"assertion": row.get("assertion")}]
        relations[0] |= {"score": row["score"]} if "score" in row else {}
        yield from (Part.TYPES for entity in entities if entity["type"])
        yield from (Part.FIELDS for entity in entities for _ in own_columns(entity, Entity))
        columns = [*own_columns(row, Record), *filter(row.get, ("source", "augmented_from"))]
    else:
        entities, relations = row.get("entities", []), row.get("relations", [])
        for entity in entities:
            yield from [Part.ATTRIBUTES] * len(entity["attributes"]) + [Part.GAPS] * (len(entity["spans"]) - 1)
            yield from (Part.FIELDS for _ in own_columns(entity, DocumentEntity))
        yield from (Part.NOTES for _ in row.get("other_lines", []))
        if row.get("given_entities"):
            yield Part.GIVEN
        columns = [*own_columns(row, Document)]
    yield from (Part.COLUMNS for _ in columns)
    yield from (Part.CONCEPTS for entity in entities if entity.get("concept"))
    yield from (Part.SCORES for item in (*entities, *relations) if "score" in item)
    for relation in relations:
        yield from (Part.FIELDS for _ in own_columns(relation, Relation))
        if relation.get("symmetric"):
            yield Part.SYMMETRY
        if relation.get("evidence"):
            yield Part.EVIDENCE
        if relation.get("assertion"):
            yield Part.DENIALS if is_denial(relation) else Part.AFFIRMED
        elif "score" in relation and "assertion" in relation:
            yield Part.UNCHECKED
