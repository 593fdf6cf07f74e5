"""PubTator: a title, an abstract, and lines of mentions and facts. Offsets run over both, and facts join concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from ..errors import InputError, quote
from ..schema import Row
from . import Format, Items, Source, numbered
from .concepts import NO_MENTION, Concepts, may_be_composite, split_concepts
from .items import entity_at, one_line, trimmed_cover, without
from .losses import Part, facts_of
from .offsets import placed

_TITLE = re.compile(r"([^|\t]+)\|t\|")


class PubTator(Format):
    name = "pubtator"
    holds = ("documents", "texts")
    suffixes = (".pubtator",)
    loses = set(Part) - {Part.CONCEPTS}

    def detect(self, source: Source) -> bool:
        return bool(_TITLE.match(source.first_line)) and not source.first_object

    def read(self, source: Source) -> Items:
        is_annotated = any("\t" in line for _, lines in source.blocks(_TITLE) for line in lines[2:] or lines[1:])
        return numbered(source.blocks(_TITLE), lambda block: _document(block[1], is_annotated, source.notes), 0)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines("\n".join(_lines(_with_ids(document))) + "\n\n" for document in rows)

    def left_out(self, row: Row) -> Iterable[str]:
        held = _with_ids(row)
        plain = {"entities": [without(one, "part") for one in held["entities"]]}
        plain["relations"] = [without(one, "novelty") for one in row.get("relations", [])]
        yield from super().left_out(row | plain)
        pairs = zip(row.get("entities", []), held["entities"], strict=True)
        yield from (Part.CONCEPTS for entity, kept in pairs if entity != kept)
        yield from Concepts(held).moved()
        yield from ["relations of entities without a concept"] * (len(facts_of(row)) - len(held["relations"]))
        if _joined(*_halves(row["text"])) != row["text"]:
            yield Part.SPACING


def _document(lines: list[str], is_annotated: bool, notes: Counter[str]) -> Row:
    name, _, title = lines[0].split("|", 2)
    abstract, mentions, facts = "", [], []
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
        entity, words = entity_at(text, start, end, entity_type), iter(parts.split("|"))
        entities += [
            entity | {"concept": one, "part": next(words, "") or None} for one in split_concepts(ids, entity_type)
        ]
    document: Row = {"id": name, "text": text, "entities": entities, "relations": []}
    concepts = Concepts(document)
    for label, subject, object_, *novelty in facts:
        if subject in concepts.mentions and object_ in concepts.mentions:
            relation = {"label": label, "novelty": "".join(novelty) or None}
            document["relations"].append(concepts.nearest(subject, object_) | relation)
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

    def has_id(entity: Row) -> bool:
        return split_concepts(one_line(entity.get("concept", "")), entity["type"]) == [entity.get("concept")]

    entities = [one if has_id(one) else without(one, "concept") for one in document.get("entities", [])]
    facts = [one for one in facts_of(document) if all("concept" in entities[one[end]] for end in ("subject", "object"))]
    return document | {"entities": entities, "relations": facts}


def _lines(document: Row) -> list[str]:
    name, (title, abstract), concepts = document["id"], _halves(document["text"]), Concepts(document)
    if "|" in name or one_line(name) != name:
        raise InputError(f"pubtator cannot hold the id {quote(name)}, which has a bar, a tab or a line break in it")
    facts = dict.fromkeys((one["label"], *concepts.of(one), one.get("novelty", "")) for one in document["relations"])
    rows = ("\t".join(one_line(str(cell)) for cell in (name, *cells)) for cells in (*_mentions(document), *facts))
    return [f"{name}|t|{title}", f"{name}|a|{abstract}", *map(str.rstrip, rows)]


def _mentions(document: Row) -> Iterator[tuple[object, ...]]:
    """The cells of each. Entities of one type on the same words are a composite."""
    text, composites = document["text"], defaultdict(list)
    for number, entity in enumerate(document["entities"]):
        group = None if may_be_composite(entity["type"]) else number
        composites[*trimmed_cover(text, entity), entity["type"], group].append(entity)
    for (start, end, entity_type, _), entities in composites.items():
        ids = "|".join(entity.get("concept", "-1") for entity in entities)
        parts = [str(entity.get("part", "")) for entity in entities]
        yield start, end, text[start:end], entity_type, ids, "|".join(parts) if any(parts) else ""
