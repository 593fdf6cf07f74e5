"""The JSON Lines of DyGIE++ and PURE. Token ends are inclusive, and count across the document."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ..output import json_line
from ..schema import Row, travelling_columns, with_columns
from . import Items, Source, numbered
from .concepts import Concepts, local_concept
from .items import covers, entity_at, without
from .losses import Part, facts_of
from .offsets import offset
from .tokens import Tokenized, Tokens, joined_sentences, sentence_starts

_GOLD = ("ner", "relations", "clusters")
_PREDICTED = tuple(f"predicted_{name}" for name in _GOLD)


class Dygie(Tokenized):
    name = "dygie"
    holds = ("documents", "texts")
    loses = set(Part) - {Part.CONCEPTS, Part.COLUMNS, Part.GIVEN}

    def detect(self, source: Source) -> bool:
        return {"doc_key", "sentences"} <= source.first_object.keys()

    def read(self, source: Source) -> Items:
        def has(names: Iterable[str]) -> bool:
            return any(
                any(row[name]) for row in source.look_ahead() for name in names if isinstance(row.get(name), list)
            )

        def document(row: Row) -> Row:
            if not row.keys().isdisjoint(_PREDICTED) and not is_predicted:
                source.notes["documents read by their gold, though they have predictions too"] += 1
            return _document(_as_predicted(row) if is_predicted else row, is_predicted)

        is_predicted = (source.predicted or not has(_GOLD)) and any(
            not row.keys().isdisjoint(_PREDICTED) for row in source.look_ahead()
        )
        return numbered(source.objects(), document, "doc_key")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines(json_line(_row(document)) for document in rows)

    def left_out(self, row: Row) -> Iterable[str]:
        yield from super().left_out(row)
        if "entities" in row:
            for number, (concept, mentions) in enumerate(_clusters(row).items()):
                yield from [Part.CONCEPTS] * len(mentions) * (concept != local_concept(row["id"], number))
            spans, firsts = covers(row)[1], dict[object, int]()
            # A relation names only spans, so it comes back on the first entity there.
            hidden = {number for number, span in enumerate(spans) if firsts.setdefault(span, number) != number}
            yield from (Part.MENTIONS for one in facts_of(row) if hidden & {one["subject"], one["object"]})


def _as_predicted(row: Row) -> Row:
    """With a model's answers in the place of the gold. One that found only relations was given the gold's entities."""
    answers = {name: row.get(key) for name, key in zip(_GOLD, _PREDICTED, strict=True)}
    if "predicted_relations" in row and "predicted_ner" not in row and any(row.get("ner") or []):
        answers |= {"ner": row["ner"], "given_entities": True}
    return without(row, *_PREDICTED) | answers


def _document(row: Row, is_predicted: bool) -> Row:
    tokens, document = joined_sentences(row["sentences"])
    document["id"] = row["doc_key"]
    others = without(row, "doc_key", "sentences", *_GOLD)
    if row.keys().isdisjoint(_GOLD):
        return with_columns(document, others)
    ner, facts, clusters = (row.get(name) or [] for name in _GOLD)
    entities: list[Row] = []
    numbers: dict[tuple[int, int], int] = {}

    def add(first: int, last: int, entity_type: str | None = None) -> int:
        entities.append(entity_at(tokens.text, *tokens.span(first, last, inclusive=True), entity_type))
        return numbers.setdefault((offset(first), offset(last)), len(entities) - 1)

    def entity(first: int, last: int) -> int:
        """Relations and clusters may name spans that are no entity."""
        return numbers[span] if (span := (offset(first), offset(last))) in numbers else add(first, last)

    for item in _flat(ner):
        add(*item[:3])
    relations = []
    for one in _flat(facts):
        # Either keeps a prediction from passing for an annotator's fact. DyGIE++ adds a logit and a probability.
        mark = {"score": one[6]} if one[6:] else {"assertion": None} if is_predicted else {}
        relations.append({"subject": entity(*one[:2]), "object": entity(*one[2:4]), "label": one[4]} | mark)
    for number, cluster in enumerate(clusters):
        for span in cluster:
            entities[entity(*span)]["concept"] = local_concept(document["id"], number)
    return with_columns(document | {"entities": entities, "relations": relations}, others)


def _flat(sentences: Iterable[Iterable[Any]]) -> Iterator[Any]:
    return (item for sentence in sentences for item in sentence)


def _clusters(document: Row) -> dict[str, list[int]]:
    """Those that came from this format keep their order."""
    named = [(key, numbers) for key, numbers in Concepts(document).mentions.items() if isinstance(key, str)]
    return dict(sorted(named, key=lambda cluster: (len(cluster[0]), cluster[0])))


def _row(document: Row) -> Row:
    tokens = Tokens.of(document)
    places = list(map(tokens.numbers, covers(document)[1]))
    spans = [[first, after - 1] for first, after in places]
    ner = [[*span, entity["type"]] for span, entity in zip(spans, document.get("entities", []), strict=True)]
    facts = [[*spans[one["subject"]], *spans[one["object"]], one["label"]] for one in facts_of(document)]
    reaches = [(min(fact[:4]), max(fact[:4]) + 1) for fact in facts]  # a relation must lie in one sentence
    sentences = tokens.sentences(sentence_starts(document), [*places, *reaches])
    row = {"doc_key": document["id"], "sentences": [tokens.words[first:after] for first, after in sentences]}
    if "entities" in document:
        firsts = [first for first, _ in sentences]
        for name, items in ("ner", ner), ("relations", facts):
            row[name] = [[] for _ in sentences]
            for item in items:
                row[name][bisect(firsts, item[0]) - 1].append(item)
        row["clusters"] = [[spans[number] for number in numbers] for numbers in _clusters(document).values()]
    return with_columns(row, travelling_columns(document))
