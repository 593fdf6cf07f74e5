"""The labelling config of a Label Studio project that takes our predictions."""

from collections.abc import Collection, Iterable
from typing import IO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..schema import Row
from . import Format
from .label_studio import ASSERTION_LABELS


class LabelStudioConfig(Format):
    name = "label-studio-config"
    holds = ("documents",)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        types, labels, attributes = set[str](), set[str](), set[str]()
        for document in rows:
            types.update(entity["type"] for entity in document["entities"])
            labels.update(relation["label"] for relation in document["relations"])
            attributes.update(name for entity in document["entities"] for name in entity["attributes"])
        file.write(labelling_config(sorted(types), sorted(labels), sorted(attributes)))


def labelling_config(entity_types: Iterable[str], labels: Iterable[str], attributes: Collection[str] = ()) -> str:
    """XML with the names that `to_result` uses by default. `labels` are the relations', without the negative one."""
    view, per_region = Element("View"), {"toName": "text", "perRegion": "true"}

    def add_list(tag: str, child: str, values: Iterable[str], **settings: str) -> None:
        SubElement(view, tag, settings).extend([Element(child, value=value) for value in values])

    add_list("Relations", "Relation", [*labels, *ASSERTION_LABELS], choice="multiple")
    add_list("Labels", "Label", entity_types, name="label", toName="text")
    SubElement(view, "Text", name="text", value="$text")
    if attributes:
        add_list("Choices", "Choice", attributes, name="attributes", choice="multiple", **per_region)
    SubElement(view, "TextArea", per_region, name="concept", placeholder="Knowledge-base id", maxSubmissions="1")
    indent(view)
    return tostring(view, "unicode") + "\n"
