"""Gathers the statements of all documents into nodes and edges."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from math import inf, isfinite
from operator import itemgetter
from sys import intern
from typing import Any, NamedTuple

from data_scripts import Data, InputError
from data_scripts.rows.evidence import Sentences, cover
from data_scripts.schema import Row

from ..progress import progress
from .merging import Merger
from .names import read_aliases
from .schema import Edge, Edges, Evidence, Node, Nodes
from .sources import UNCHECKED, assertion_of, documents_of

logger = logging.getLogger(__name__)

LINK_LABELS = ("same-as", "equiv", "alias")
_EVIDENCE = tuple(Evidence.__annotations__)

# Plain tuples, of which a million take far less memory than dicts, and no time in the garbage collector.
type Statement = tuple[int, int, str, str, bool, tuple[Any, ...]]
"""The subject, the object, the relation, its assertion, whether it is symmetric, and the values of its evidence."""


class Built(NamedTuple):
    """Read `nodes` to the end and then `edges`, each once. They are made as they are read."""

    nodes: Nodes
    edges: Edges


def build(data: Data, aliases: Any, same_as: Collection[str], threshold: float, trust_unchecked: bool) -> Built:
    if not 0 <= threshold <= 1:
        raise InputError(f"the threshold is {threshold}, and it must be from 0 to 1")
    merger, statements = Merger(read_aliases(aliases, data.options.skip_bad_rows)), list[Statement]()
    link_labels = set(map(_plain, [same_as] if isinstance(same_as, str) else same_as))
    for number, (document, records) in enumerate(progress(documents_of(data), "reading")):
        own = list(_statements(document, records, threshold, trust_unchecked))
        links = [one[:2] for one in own if _is_link(one, link_labels)]
        numbers = merger.add(document, str(number), links, _different(own, link_labels))
        statements += ((numbers[one[0]], numbers[one[1]], *one[2:]) for one in own)
    if unchecked := sum(one[3] == UNCHECKED for one in statements):
        logger.warning(
            f"warning: {unchecked:,} relations could not be checked for denials, so their edges are marked "
            f"{UNCHECKED}. To take them for affirmed, add --trust_unchecked."
        )
    homes, nodes = merger.nodes(_different(statements, link_labels))
    ids: list[str] = []
    return Built(_with_ids(nodes, ids), _edges(_grouped(statements, homes, link_labels), ids))


@lru_cache(1024)
def _plain(label: str) -> str:
    return label.casefold().replace("-", "").replace("_", "").replace(" ", "")


def _is_link(statement: Statement, link_labels: Collection[str]) -> bool:
    return statement[3] == "affirmed" and _plain(statement[2]) in link_labels


def _different(statements: Iterable[Statement], link_labels: Collection[str]) -> Iterator[tuple[int, int]]:
    """The ends of those that speak of two things."""
    return (one[:2] for one in statements if one[3] == "negated" or _plain(one[2]) not in link_labels)


def _statements(document: Row, records: Sequence[Row], threshold: float, trust_unchecked: bool) -> Iterator[Statement]:
    """Their ends are indices of the document's entities."""
    entities, sentences = document["entities"], Sentences(document["text"])
    for at, relation in enumerate(document["relations"]):
        score = relation.get("score", inf)
        if score < threshold:
            continue
        if records:
            ends, quote = records[at]["ends"], records[at]["quote"]
        else:
            ends = entities[relation["subject"]], entities[relation["object"]]
            quote = sentences.quote(*ends, relation.get("evidence"))
        assertion = assertion_of(relation, ends, quote)
        assertion = "affirmed" if trust_unchecked and assertion == UNCHECKED else intern(assertion)
        places = quote.spans[0][0], *cover(ends[0]), *cover(ends[1])
        evidence: tuple[Any, ...] = document["id"], quote.text, *places, float(score) if isfinite(score) else None
        evidence += ([*map(list, quote.spans)],) if len(quote.spans) > 1 else ()
        label, is_symmetric = intern(relation["label"]), relation.get("symmetric", False)
        yield relation["subject"], relation["object"], label, assertion, is_symmetric, evidence


def _with_ids(nodes: Iterable[Node], ids: list[str]) -> Nodes:
    """A node's id is its name, with a number if another has that name too. Each is also added to `ids`."""
    uses = Counter[str]()
    for node in nodes:
        name = node["name"]
        while uses[name]:
            uses[node["name"]] += 1
            name = f"{node['name']} ({uses[node['name']]})"
        uses[name] = 1
        ids.append(name)
        yield name, node


def _grouped(statements: list[Statement], homes: list[int], link_labels: Collection[str]) -> Iterator[list[Statement]]:
    """Those of each edge, now between nodes. A link that has made one node of its ends is used up."""
    groups: dict[tuple[int, int, str], list[Statement]] = {}
    statements.reverse()
    while statements:  # each is freed as it is grouped
        subject, object_, relation, assertion, is_symmetric, evidence = statement = statements.pop()
        subject, object_ = homes[subject], homes[object_]
        if subject == object_ and _is_link(statement, link_labels):
            continue
        if is_symmetric and subject > object_:
            subject, object_ = object_, subject
            evidence = (*evidence[:3], *evidence[5:7], *evidence[3:5], *evidence[7:])
        statement = subject, object_, relation, assertion, is_symmetric, evidence
        groups.setdefault((subject, object_, _label(relation, assertion)), []).append(statement)
    waiting = list(reversed(groups.values()))
    groups.clear()
    for _ in progress(range(len(waiting)), "gathering", unit="edges"):
        yield waiting.pop()


def _label(relation: str, assertion: str) -> str:
    return relation if assertion == "affirmed" else intern(f"{relation} ({assertion})")


def _edges(groups: Iterable[list[Statement]], ids: list[str]) -> Edges:
    for group in groups:
        subject, object_, relation, assertion, is_symmetric, _ = max(group, key=itemgetter(4))
        evidence: list[Any] = [dict(zip(_EVIDENCE, one[-1], strict=False)) for one in group]
        evidence.sort(key=lambda one: inf if one["score"] is None else -one["score"])
        edge = Edge(
            label=_label(relation, assertion),
            relation=relation,
            assertion=assertion,
            symmetric=is_symmetric,
            count=len(evidence),
            evidence=evidence,
        )
        if evidence[0]["score"] is not None:
            edge["score"] = evidence[0]["score"]
        yield ids[subject], ids[object_], edge
