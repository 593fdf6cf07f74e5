"""Relations which say that two mentions are one thing."""

import re
from typing import Any

from .formats.concepts import local_concept

_LINKS = {"sameas", "equiv", "alias", "coref", "coreference"}


def with_links_as_concepts(document: Any) -> Any:
    """The document without such links. The mentions that they join share a concept instead."""
    links: list[Any] = []
    facts: list[Any] = []
    for relation in document.get("relations", []):
        is_link = re.sub(r"[\W_]", "", relation["label"].casefold()) in _LINKS
        (links if is_link and relation.get("assertion") in (None, "affirmed") else facts).append(relation)
    if not links:
        return document
    from networkx.utils import UnionFind

    keys = [one.get("concept") or number for number, one in enumerate(document["entities"])]
    groups = UnionFind()
    for link in links:
        groups.union(keys[link["subject"]], keys[link["object"]])
    concepts: dict[str | int, str] = {}
    for group in groups.to_sets():
        ids = [key for key in group if isinstance(key, str)]
        concepts |= dict.fromkeys(group, min(ids) if ids else local_concept(document["id"], -1 - min(group)))
    entities = [
        one | {"concept": concepts[key]} if key in concepts else one
        for one, key in zip(document["entities"], keys, strict=True)
    ]
    return document | {"entities": entities, "relations": facts}
