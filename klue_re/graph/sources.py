"""Rows of every kind as documents, and what those say of each relation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any
from unicodedata import normalize

from data_scripts import Data, InputError
from data_scripts.reading import Table
from data_scripts.rows.cells import is_true
from data_scripts.rows.evidence import Quote, cover
from data_scripts.rows.pairs import as_document
from data_scripts.schema import Row
from modeling_klue_re.assertion import with_assertions
from modeling_klue_re.schema import ATTRIBUTES, Entity, Relation, Sentence, Span

UNCHECKED = "unchecked"
_ROLES = ("subject", "object")

type Source = tuple[Row, Sequence[Row]]
"""A document. If it was made of records, also the one that states each of its relations."""


def documents_of(data: Data) -> Iterator[Source]:
    if data.is_empty and not data.path:
        return iter(())
    if data.kind == "texts":
        raise InputError(f"{data} is text without entities. Find them first, with klue-re predict")
    if data.kind == "documents":
        return ((document, ()) for document in data.documents())
    if data.kind == "records":
        records = data.records(labels="required")
    elif data.first_row.keys() & {"subject", "subject_entity"}:
        records = Data(Table(data.name, data.predictions()), data.options).records()
    else:
        raise InputError(f"{data} has predictions without their sentences and entities: predict with --with_input")
    return _by_document(records, data.options.negative_label)


def _by_document(records: Iterable[Row], negative_label: str) -> Iterator[Source]:
    """A table may have been sorted, so no document is whole before the last row."""
    named: dict[str, list[Row]] = defaultdict(list)
    for given in records:
        record = {"_".join(str(name).lower().split()): cell for name, cell in given.items()} | given
        one = _as_document(record, negative_label)
        if record.get("document") in (None, ""):
            yield one, [one]
        else:
            named[str(record["document"])].append(one)
    for name in list(named):
        yield _joined(name, sorted(named.pop(name), key=lambda one: one["quote"].spans[0][0]))


def _joined(name: str, records: Sequence[Row]) -> Source:
    """Their sentences as one text, with each mention once."""
    lines, length, numbers = list[str](), 0, dict[tuple[Any, ...], int]()
    entities, relations = list[Row](), list[Row]()
    for record in records:
        if lines[-1:] != [line := record["text"] + "\n"]:
            lines.append(line)
            length += len(line)
        shift, ends = length - len(line), {}
        for role, entity in zip(_ROLES, record["entities"], strict=True):
            [[start, end]] = entity["spans"]
            place = record["quote"].outside(start) if record["is_placed"] else shift + start
            mention = place, entity["text"], entity["type"], entity.get("concept")
            ends[role] = numbers.setdefault(mention, len(entities))
            if ends[role] == len(entities):
                entities.append(entity | {"spans": [[shift + start, shift + end]]})
        relations += (relation | ends for relation in record["relations"])
    document = {"id": name, "text": "".join(lines), "entities": entities, "relations": relations}
    return document, [record for record in records if record["relations"]]


def _as_document(record: Row, negative_label: str) -> Row:
    """A table of triples reads as records, and its further columns tell what its documents held."""
    whole = as_document(record, negative_label)
    document = {name: whole[name] for name in ("id", "text", "entities", "relations")}
    for role, entity in zip(_ROLES, document["entities"], strict=True):
        if not _number(record.get(f"{role}_score")):
            entity["attributes"] = str(record.get(f"{role}_attributes") or "").split()
    spans = _sentence_spans(record)
    quote = Quote(document["text"], spans or ((0, len(document["text"])),))
    ends = [one | {"spans": [list(map(quote.outside, cover(one)))]} for one in document["entities"]]
    document |= {"quote": quote, "ends": ends, "is_placed": bool(spans)}
    score, probs = _number(record.get("score")), record.get("probs")
    if score is None and isinstance(probs, list | dict):
        score = max(probs.values() if isinstance(probs, dict) else probs)
    for relation in document["relations"]:
        if not relation["assertion"]:
            del relation["assertion"]
        relation["symmetric"] = is_true(record.get("symmetric"))
        if score is not None:
            relation["score"] = score
    return document


def _sentence_spans(record: Row) -> tuple[Span, ...]:
    """Where the sentence of a triple stands in its document, if the table says so."""
    with suppress(KeyError, ValueError, AttributeError):
        pieces = map(str.split, record["sentence_spans"].split(";"))
        return tuple((int(start), int(end)) for start, end in pieces)
    with suppress(KeyError, ValueError, AttributeError, IndexError):
        start = int(record["subject_spans"].split()[0]) - record["subject_entity"]["start_idx"]
        return ((start, start + len(record["sentence"])),)
    return ()


def _number(cell: Any) -> float | None:
    with suppress(TypeError, ValueError):
        number = float(normalize("NFKC", cell).replace(",", ".") if isinstance(cell, str) else cell)
        return number if isfinite(number) else None
    return None


def assertion_of(relation: Row, ends: Sequence[Row], quote: Quote) -> str:
    """The `quote` holds both `ends`."""
    if assertion := relation.get("assertion"):
        return assertion
    attributes = [name for entity in ends if "score" not in entity for name in entity["attributes"]]
    if marks := [ATTRIBUTES[name.lower()] for name in attributes if name.lower() in ATTRIBUTES]:
        return min(marks)  # a denial outweighs a doubt
    is_predicted, is_null = "score" in relation, "assertion" in relation
    if not (is_predicted or is_null):  # an annotator's statement
        return "affirmed"
    if is_predicted and is_null:  # the extractor has tried the rules already
        return UNCHECKED
    entities = [Entity(tuple((quote.inside(a), quote.inside(b)) for a, b in one["spans"]), one["type"]) for one in ends]
    checked = with_assertions(Sentence(quote.text, entities=entities, relations=[Relation(0, 1, relation["label"])]))
    return checked.relations[0].assertion or UNCHECKED
