"""PubTator: a title, an abstract, and lines of mentions and facts. Offsets run over both, and facts join concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import IO

from ..errors import InputError, quote
from ..schema import Row
from . import Format, Items, Source, numbered
from .concepts import NO_MENTION, Concepts, split_concepts
from .items import cover, entity_at, one_line, without
from .losses import Part, facts_of
from .offsets import placed

_TITLE = re.compile(r"([^|\t]+)\|t\|")


class PubTator(Format):
    name = "pubtator"
    holds = ("documents", "texts")
    suffixes = (".pubtator",)
    loses = tuple(set(Part) - {Part.CONCEPTS})

    def detect(self, source: Source) -> bool:
        return bool(_TITLE.match(source.first_line))

    def read(self, source: Source) -> Items:
        is_annotated = any("\t" in line for _, lines in source.blocks(_TITLE) for line in lines[2:] or lines[1:])
        return numbered(
            source.blocks(_TITLE), lambda block: _document(block[0], block[1], is_annotated, source.notes), 0
        )

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines("\n".join(_lines(_with_ids(document))) + "\n\n" for document in rows)

    def left_out(self, row: Row) -> Iterable[str]:
        held = _with_ids(row)
        plain = {"entities": [without(one, "part") for one in held["entities"]]}
        plain["relations"] = [without(one, "novelty") for one in row.get("relations", [])]
        yield from super().left_out(row | plain)
        yield from (
            Part.CONCEPTS for one, kept in zip(row.get("entities", []), held["entities"], strict=True) if one != kept
        )
        yield from Concepts(held).moved()
        yield from ["relations of entities without a concept"] * (len(facts_of(row)) - len(held["relations"]))
        if _joined(*_halves(row["text"])) != row["text"]:
            yield Part.SPACING


def _document(name: str, lines: list[str], is_annotated: bool, notes: Counter[str]) -> Row:
    title, abstract, mentions, facts = lines[0].split("|", 2)[2], "", [], []
    for line in lines[1:]:
        own, *cells = line.rstrip().split("\t")
        if line.startswith(f"{name}|a|"):
            abstract = line.split("|", 2)[2]
        elif own == name and len(cells) > 3 and cells[0].isdecimal() and cells[1].isdecimal():
            mentions.append([*cells, "", ""][:6])
        elif own == name and len(cells) in (3, 4):
            facts.append(cells)
        else:
            raise InputError(f"{quote(line)} is no abstract, mention or fact of this document")
    text, entities = _joined(title, abstract), []
    spans = placed(text, [(int(start), int(end), words) for start, end, words, *_ in mentions])
    for (start, end), (*_, entity_type, ids, parts) in zip(spans, mentions, strict=True):
        words = dict(enumerate(parts.split("|")))
        for number, concept in enumerate(split_concepts(ids, entity_type)):
            entities.append(
                entity_at(text, start, end, entity_type) | {"concept": concept, "part": words.get(number) or None}
            )
    document: Row = {"id": name, "text": text, "entities": entities, "relations": []}
    concepts = Concepts(document)
    for label, subject, object_, *novelty in facts:
        if subject in concepts.mentions and object_ in concepts.mentions:
            document["relations"].append(
                concepts.nearest(subject, object_) | {"label": label, "novelty": "".join(novelty) or None}
            )
        else:
            notes[NO_MENTION] += 1
    return document if is_annotated else without(document, "entities", "relations")


def _joined(title: str, abstract: str) -> str:
    return f"{title}\n{abstract}" if abstract else title


def _halves(text: str) -> tuple[str, str]:
    title, _, abstract = text.partition("\n")
    return one_line(title), one_line(abstract)


def _with_ids(document: Row) -> Row:
    """With only the concepts that would be read back as one id, and the facts between those."""
    entities = [
        one
        if split_concepts(one_line(one.get("concept", "")), one["type"]) == [one.get("concept")]
        else without(one, "concept")
        for one in document.get("entities", [])
    ]
    facts = [one for one in facts_of(document) if all("concept" in entities[one[end]] for end in ("subject", "object"))]
    return document | {"entities": entities, "relations": facts}


def _lines(document: Row) -> list[str]:
    name, text, concepts = document["id"], document["text"], Concepts(document)
    if not _TITLE.fullmatch(one_line(name) + "|t|") or one_line(name) != name:
        raise InputError(f"pubtator cannot hold the id {quote(name)}, which has a bar, a tab or a line break in it")
    composites = defaultdict(list)
    for number, entity in enumerate(document["entities"]):
        is_joinable = len(split_concepts("a|b", entity["type"])) > 1
        composites[*cover(text, entity), entity["type"], is_joinable or str(number)].append(entity)
    rows = []
    for (start, end, entity_type, _), entities in composites.items():
        ids, parts = (
            "|".join(str(one.get(key, blank)) for one in entities) for key, blank in (("concept", -1), ("part", ""))
        )
        rows.append((start, end, text[start:end], entity_type, ids, *filter(None, [parts.strip("|") and parts])))
    facts = ((one["label"], *concepts.of(one), *filter(None, [one.get("novelty")])) for one in document["relations"])
    cells = ["\t".join(one_line(str(cell)) for cell in (name, *row)) for row in (*rows, *dict.fromkeys(facts))]
    title, abstract = _halves(text)
    return [f"{name}|t|{title}", f"{name}|a|{abstract}", *cells]
