"""A BioC document, in the shape of its JSON, as one of ours."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from ...schema import Row, with_columns
from ..brat.roles import Roles
from ..concepts import NO_MENTION, Concepts, split_concepts
from ..items import ends, entity_at, with_score, without
from ..offsets import offset, placed

_ID = re.compile(r"(?i)identifier|concept[ _]?id|mesh|omim|cui|uniprot|(ncbi|entrez)[ _]?(gene|taxon(omy)?)([ _]?id)?")


def parse_document(given: Row, notes: Counter[str]) -> Row:
    """Its passages are joined by line breaks."""
    passages = given["passages"]
    sentences = [sentence for passage in passages for sentence in passage.get("sentences") or []]
    pieces = sorted((one for one in (*passages, *sentences) if one.get("text")), key=lambda one: offset(one["offset"]))
    annotations, relations = (
        [item for holder in (*passages, *sentences, given) for item in holder.get(name) or []]
        for name in ("annotations", "relations")
    )
    text, entities, numbers = "\n".join(piece["text"] for piece in pieces), list[Row](), dict[str, int]()
    # CDR lists the parts of a composite mention again, after the whole that has all their ids.
    annotations = [one for one in annotations if one["infons"].get("CompositeRole") != "IndividualMention"]
    for annotation, spans in zip(annotations, _spans(annotations, pieces), strict=True):
        if not spans:
            notes["annotations left out, since they have no place in the text"] += 1
            continue
        infons = annotation["infons"]
        keys = [name for name, value in infons.items() if value and _ID.fullmatch(name or "")]
        key = min(keys, key=lambda name: name.lower() != "identifier", default="")
        entity = with_score(without(infons, key, "CompositeRole")) | entity_at(
            text, spans[0][0], spans[-1][1], infons.get("type")
        )
        entity |= {"spans": spans} if len(spans) > 1 else {}
        numbers[str(annotation.get("id"))] = len(entities)
        entities += [
            {"concept": concept} | entity for concept in split_concepts(str(infons.get(key, "")), entity["type"])
        ]
    document: Row = {"id": given["id"], "text": text, "entities": entities}
    concepts, roles = Concepts(document), Roles()
    found = [_relation(relation, numbers, concepts, roles) for relation in relations]
    notes.update(NO_MENTION for relation in found if not relation)
    return with_columns(document | {"relations": list(filter(None, found))}, given.get("infons") or {})


def _spans(annotations: Sequence[Row], pieces: Sequence[Row]) -> list[list[list[int]]]:
    """Of each annotation, in the joined text. The file's offsets leave any room between passages."""
    pieces = pieces or [{"offset": 0, "text": ""}]
    offsets = [offset(piece["offset"]) for piece in pieces]
    claims: list[list[tuple[int, tuple[int, int, str | None]]]] = [[] for _ in pieces]
    for number, annotation in enumerate(annotations):
        for location in (locations := annotation.get("locations") or []):
            at = max(bisect(offsets, offset(location["offset"])) - 1, 0)
            start, words = (
                offset(location["offset"]) - offsets[at],
                annotation.get("text") if len(locations) == 1 else None,
            )
            claims[at].append((number, (start, start + offset(location["length"]), words)))
    spans: list[list[list[int]]] = [[] for _ in annotations]
    shifts = accumulate((len(piece["text"]) + 1 for piece in pieces), initial=0)
    for piece, own, shift in zip(pieces, claims, shifts, strict=False):
        for (number, _), (start, end) in zip(own, placed(piece["text"], [claim for _, claim in own]), strict=True):
            spans[number].append([start + shift, end + shift])
    return list(map(sorted, spans))


def _relation(given: Row, numbers: dict[str, int], concepts: Concepts, roles: Roles) -> Row | None:
    """Its nodes name two annotations, or else two of its infons name concepts."""
    infons, nodes = given["infons"], given.get("nodes") or []
    key = next(filter(infons.get, ("relation", "relation type")), "type")
    own = with_score(without(infons, key)) | {"label": infons.get(key)}
    if len(nodes) == 2:
        names = [node.get("role") or "" for node in nodes]
        first, second = nodes if roles.order(own["label"], names) == names else nodes[::-1]
        return own | ends(numbers, str(first["refid"]), str(second["refid"]))
    ids = {
        name: value.get("identifier") if isinstance(value, dict) else value for name, value in sorted(infons.items())
    }
    named = {name: value for name, value in ids.items() if isinstance(value, str) and value in concepts.mentions}
    return without(own, *named) | concepts.nearest(*named.values()) if len(named) == 2 else None
