"""RDF as Turtle. rdflib spells the terms, and the statements are streamed, since its `Graph` holds them all."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import regex

from data_scripts import InputError

from .schema import Edges, Evidence, Nodes, as_json

try:
    from rdflib import RDF, RDFS, SKOS, XSD, Literal, URIRef
except ImportError:
    raise InputError("Turtle needs rdflib: pip install 'klue-re[rdf]'") from None

_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "skos": SKOS, "xsd": XSD, "": "urn:klue-re:"}
_NOT_IN_IRI = regex.compile(r"[^\p{L}\p{N}_:.-]+")
_OFFSETS = [name for name, kind in Evidence.__annotations__.items() if kind is int]


def pieces(nodes: Nodes, edges: Edges) -> Iterator[str]:
    yield "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in _PREFIXES.items())
    for name, node in nodes:
        others = "".join(f" skos:altLabel {_text(one)} ;" for one in node["names"] if one != node["name"])
        concept = f" :concept {_text(node['concept'])} ;" if "concept" in node else ""
        about = f"rdfs:label {_text(node['name'])} ;{others}{concept} :mentions {node['mentions']}"
        yield f"{_iri('node', name)} a {_iri('type', node['type'])} ; {about} .\n"
    for *ends, edge in edges:
        (subject, object_), relation = (_iri("node", str(end)) for end in ends), _iri("relation", edge["relation"])
        if edge["assertion"] == "affirmed":  # a statement about a triple does not assert it
            yield f"{subject} {relation} {object_} .\n" + f"{object_} {relation} {subject} .\n" * edge["symmetric"]
        yield (
            f"[] a rdf:Statement ; rdf:subject {subject} ; rdf:predicate {relation} ; rdf:object {object_} ;\n"
            f"  :assertion {_text(edge['assertion'])} ; :count {edge['count']}{_score(edge.get('score'))} ;\n"
            f"  :evidence {', '.join(map(_evidence, edge['evidence']))} .\n"
        )


def _evidence(one: Evidence) -> str:
    offsets = "".join([f" ; :{name} {one[name]}" for name in _OFFSETS])  # type: ignore[literal-required]
    offsets += f" ; :sentence_spans {_text(as_json(one['sentence_spans']))}" if "sentence_spans" in one else ""
    return f"[ :document {_text(one['document'])} ; :sentence {_text(one['sentence'])}{offsets}{_score(one['score'])} ]"


def _score(score: float | None) -> str:
    return "" if score is None else f' ; :score "{score}"^^xsd:double'


@lru_cache(2**19)
def _iri(kind: str, name: str) -> str:
    return URIRef(f"{_PREFIXES['']}{kind}:{_NOT_IN_IRI.sub(lambda found: quote(found[0], safe=''), name)}").n3()


@lru_cache
def _text(text: str) -> str:
    return Literal(text).n3()
