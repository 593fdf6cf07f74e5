"""DocRED's JSON. Token ends are exclusive and count within a sentence. A fact joins two lists of mentions."""

from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate, count
from typing import IO

from ..errors import InputError, quote
from ..output import write_json_list
from ..schema import Row, travelling_columns, with_columns
from . import Items, Source, numbered
from .concepts import Concepts, local_concept
from .items import covers, details, ends, entity_at, without
from .losses import Part
from .offsets import offset
from .tokens import Tokenized, Tokens, joined_sentences, sentence_numbers, sentence_starts


class DocRed(Tokenized):
    name = "docred"
    holds = ("documents",)
    loses = (Part.GAPS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        return {"vertexSet", "sents"} <= source.first_object.keys()

    def read(self, source: Source) -> Items:
        positions = count()
        return numbered(source.objects(), lambda row: _document(row, next(positions)), "title")

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(map(_row, rows), file)

    def left_out(self, row: Row) -> Iterable[str]:
        return *super().left_out(row), *Concepts(row, by_name=True).moved()


def _document(row: Row, position: int) -> Row:
    tokens, document = joined_sentences(row["sents"])
    firsts = [0, *accumulate(map(len, row["sents"]))]
    document |= {"id": row.get("title") or position, "entities": [], "relations": []}
    first_mentions: dict[int, int] = {}
    for number, vertex in enumerate(row["vertexSet"]):
        for mention in vertex:
            if (sentence := offset(mention["sent_id"])) not in range(len(row["sents"])):
                raise InputError(f"a mention is in sentence {sentence}, and there are {len(row['sents'])}")
            if not all(0 <= offset(at) <= len(row["sents"][sentence]) for at in mention["pos"]):
                raise InputError(f"a mention at {quote(mention['pos'])} leaves sentence {sentence}")
            start, end = tokens.span(*(firsts[sentence] + offset(at) for at in mention["pos"]))
            entity = without(mention, "sent_id", "pos") | entity_at(tokens.text, start, end, mention["type"])
            entity["concept"] = mention.get("concept") or local_concept(document["id"], number)
            first_mentions.setdefault(number, len(document["entities"]))
            is_plain = entity.get("name") == tokens.text[start:end]
            document["entities"].append(without(entity, "name") if is_plain else entity)
    concepts = Concepts(document)
    for fact in row.get("labels") or []:
        pair = concepts.nearest(*concepts.of(ends(first_mentions, offset(fact["h"]), offset(fact["t"]))))
        document["relations"].append(without(fact, "h", "t", "r") | pair | {"label": fact["r"]})
    return with_columns(document, without(row, "title", "sents", "vertexSet", "labels"))


def _row(document: Row) -> Row:
    tokens, concepts = Tokens.of(document), Concepts(document, by_name=True)
    places = list(map(tokens.numbers, covers(document)[1]))
    sentences = tokens.sentences(sentence_starts(document), places)
    firsts, vertices = [first for first, _ in sentences], {key: at for at, key in enumerate(concepts.mentions)}

    def mention(number: int) -> Row:
        entity, (first, after) = document["entities"][number], places[number]
        sentence, own = bisect(firsts, first) - 1, details(entity)
        if own.get("concept") == local_concept(document["id"], vertices[concepts.keys[number]]):
            del own["concept"]
        name = own.pop("name", " ".join(tokens.words[first:after]))
        place = [first - firsts[sentence], after - firsts[sentence]]
        return with_columns({"name": name, "sent_id": sentence, "pos": place, "type": entity["type"]}, own)

    starts, facts = [tokens.starts[first] for first in firsts], dict[object, Row]()
    for relation in sorted(document["relations"], key=lambda one: -one.get("score", 0)):
        head, tail = (vertices[key] for key in concepts.of(relation))
        fact: Row = {"evidence": []} | details(relation) | {"r": relation["label"], "h": head, "t": tail}
        fact = facts.setdefault((head, tail, relation["label"], relation.get("assertion")), fact | {"evidence": []})
        supporting = sentence_numbers(starts, relation.get("evidence", []))
        fact["evidence"] += [number for number in supporting if number not in fact["evidence"]]
    row = {"title": document["id"], "sents": [tokens.words[first:after] for first, after in sentences]}
    row["vertexSet"] = [list(map(mention, numbers)) for numbers in concepts.mentions.values()]
    return with_columns(row | {"labels": list(facts.values())}, travelling_columns(document))
