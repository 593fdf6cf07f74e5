"""Each file that `graph` writes, loaded by a program that people would load it with."""

import json
import sys

import igraph
import ladybug
import networkx as nx
import pyoxigraph
import pytest
import rdflib
from graphs import CLINIC, HOSTILE, hostile_document
from hypothesis import example, given
from hypothesis import strategies as st
from tiny import write_jsonl

from klue_re import to_graph, write_graph

DOCUMENTS = [*CLINIC, hostile_document()]
PREFIXES = {"": "urn:klue-re:", "relation": "urn:klue-re:relation:", "rdf": str(rdflib.RDF), "rdfs": str(rdflib.RDFS)}


@pytest.fixture
def written(run, tmp_path):
    def written(flag, name):
        run("graph", write_jsonl(tmp_path / "documents.jsonl", DOCUMENTS), flag, tmp_path / name)
        return tmp_path / name

    return written


def selected(path, query):
    (store := pyoxigraph.Store()).load(path=path)
    return {tuple(term.value for term in row) for row in store.query(query, prefixes=PREFIXES)}


def test_networkx_and_igraph_read_the_graphml(written):
    path, expected = written("--output_file", "g.graphml"), to_graph(DOCUMENTS)
    graph = nx.read_graphml(path)
    nodes = {name: node | {"names": json.loads(node["names"])} for name, node in graph.nodes.items()}
    edges = {
        (*ends, one["label"]): one | {"evidence": json.loads(one["evidence"])} for ends, one in graph.edges.items()
    }
    assert (nodes, edges) == (dict(expected.nodes), dict(expected.edges))

    other = igraph.Graph.Read_GraphML(str(path))
    found = {(one.source_vertex["name"], one.target_vertex["name"], one["label"]): one["count"] for one in other.es}
    assert found == nx.get_edge_attributes(expected, "count")


def test_oxigraph_finds_only_affirmed_triples_and_the_evidence_of_all(written):
    path = written("--output_file", "g.ttl")
    triples = "SELECT ?a ?b { ?s relation:%s ?o . ?s rdfs:label ?a . ?o rdfs:label ?b }"
    assert selected(path, triples % "causes") == {("Aspirin", "ulcers")}
    assert selected(path, triples % "interacts") == {("Aspirin", "Warfarin"), ("Warfarin", "Aspirin")}
    statements = """SELECT ?object ?assertion ?count ?score ?document ?start {
        [] rdf:predicate relation:causes ; rdf:object/rdfs:label ?object ; :assertion ?assertion ; :count ?count ;
           :score ?score ; :evidence [ :document ?document ; :subject_start ?start ] FILTER(?score > 0.75) }"""
    assert selected(path, statements) == {
        ("ulcers", "affirmed", "2", "0.9", "a", "7"),
        ("ulcers", "affirmed", "2", "0.9", "b", "0"),
        ("asthma", "negated", "1", "0.8", "c", "0"),
    }
    assert rdflib.Literal(HOSTILE) in set(rdflib.Graph().parse(path).objects(predicate=rdflib.RDFS.label))


def test_a_cypher_database_imports_the_csv_files(written):
    """Neo4j has no package to install, so Ladybug stands in, with the columns that Neo4j's headers declare."""
    folder = written("--output_dir", "neo4j")
    cypher = ladybug.Connection(ladybug.Database(buffer_pool_size=2**27, max_db_size=2**30, max_num_threads=1)).execute
    nodes, edges = (
        (folder / name).read_text("utf-8").partition("\n")[0].split(",") for name in ("nodes.csv", "edges.csv")
    )
    assert nodes[:2] + edges[:3] == ["id:ID", ":LABEL", ":START_ID", ":END_ID", ":TYPE"]
    columns = [", ".join("`{}` {}".format(*one.split(":")) for one in header) for header in (nodes[2:], edges[3:])]
    cypher(f"CREATE NODE TABLE Thing(id STRING PRIMARY KEY, kind STRING, {columns[0]})")
    cypher(f"CREATE REL TABLE Fact(FROM Thing TO Thing, kind STRING, {columns[1]})")
    for table, name in ("Thing", "nodes.csv"), ("Fact", "edges.csv"):
        cypher(f"""COPY {table} FROM '{folder / name}' (header=true, auto_detect=false, escape='"')""")
    rows = cypher("MATCH (a)-[r]->(b) RETURN a.name, b.name, r.kind, r.count, r.score, r.symmetric, r.evidence")
    assert {tuple(row[:3]): [*row[3:6], json.loads(row[6])] for row in rows} == {
        key: [edge["count"], edge.get("score"), edge["symmetric"], edge["evidence"]]
        for key, edge in to_graph(DOCUMENTS).edges.items()
    }


@given(st.text(st.sampled_from("a \"'\\<&%\n\r\t\0\x0b\x7f\ufffe한😀") | st.characters(codec="utf-8"), max_size=8))
@example('\n"""\\')
def test_any_text_gives_files_that_load(tmp_path_factory, words):
    folder, graph = tmp_path_factory.getbasetemp(), to_graph([hostile_document(f"a{words}z")])
    [(_, _, edge)] = graph.edges(data=True)
    edge["evidence"][0]["sentence"] += words
    write_graph(graph, folder / "any.ttl")
    assert selected(folder / "any.ttl", "SELECT ?s { [] :sentence ?s }") == {(edge["evidence"][0]["sentence"],)}
    write_graph(graph, folder / "any.graphml")
    loaded = nx.read_graphml(folder / "any.graphml")
    assert (len(loaded), len(loaded.edges)) == (2, 1)


def test_the_input_is_not_written_over(refusal, tmp_path):
    path = write_jsonl(tmp_path / "edges.csv", CLINIC)
    assert "is also an input" in refusal("graph", path, "--output_dir", tmp_path)


def test_turtle_says_which_extra_it_needs(refusal, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "rdflib", None)
    monkeypatch.delitem(sys.modules, "klue_re.graph.turtle", raising=False)
    assert "klue-re[rdf]" in refusal("graph", "unread.jsonl", "--output_file", tmp_path / "g.ttl")
