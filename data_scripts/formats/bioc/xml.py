"""BioC's XML."""

import json
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, SubElement, indent, iterparse, tostring

from ...schema import Row, travelling_columns
from .. import Source
from ..concepts import split_concepts
from ..items import details, xml_safe

_LISTED = ("passage", "sentence", "annotation", "location", "relation", "node")


def read_xml(source: Source) -> Iterator[Row]:
    """Each document in the shape of BioC's JSON."""
    with source.open_text() as text:
        for _, element in iterparse(text):
            if element.tag == "document":
                yield _as_json(element)
                element.clear()


def _as_json(element: Element) -> Row:
    row: Row = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            row["infons"][child.get("key")] = child.text
        elif child.tag in _LISTED:
            row.setdefault(f"{child.tag}s", []).append(_as_json(child))
        else:
            row[child.tag] = child.text
    return row


def write_xml(documents: Iterable[Row], file: IO[str]) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
    file.write("<collection>\n<source>klue-re</source><date/><key/>\n")
    for element in map(_element, documents):
        indent(element)
        file.write(xml_safe(tostring(element, "unicode")).replace("\r", "&#13;") + "\n")  # a parser drops a bare one
    file.write("</collection>\n")


def _element(document: Row) -> Element:
    root = Element("document")
    SubElement(root, "id").text = document["id"]
    _add_infons(root, travelling_columns(document))
    passage = SubElement(root, "passage")
    SubElement(passage, "offset").text = "0"
    SubElement(passage, "text").text = document["text"]
    for number, entity in enumerate(document.get("entities", [])):
        annotation, infons = SubElement(passage, "annotation", id=f"T{number}"), details(entity)
        if (concept := entity.get("concept")) and split_concepts(concept, entity["type"]) == [concept]:
            infons["identifier"] = infons.pop("concept")
        _add_infons(annotation, {"type": entity["type"]} | infons)
        for start, end in entity["spans"]:
            SubElement(annotation, "location", offset=str(start), length=str(end - start))
        SubElement(annotation, "text").text = entity["text"]
    for number, one in enumerate(document.get("relations", [])):
        relation = SubElement(root, "relation", id=f"R{number}")
        _add_infons(relation, details(one) | {"type": one["label"]})
        for role in "subject", "object":
            SubElement(relation, "node", refid=f"T{one[role]}", role=role)
    return root


def _add_infons(element: Element, infons: Row) -> None:
    for key, value in infons.items():
        SubElement(element, "infon", key=key).text = (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        )
