"""Which mentions become one node, and what an edge holds."""

import csv
import json
import subprocess
import sys

import pandas as pd
import pytest
from graphs import CLINIC, document, stated
from tiny import record, write_jsonl

import klue_re
from data_scripts import InputError, prediction_row
from klue_re import to_graph


def groups(*documents, **options):
    graph = to_graph([document(one) if isinstance(one, str) else one for one in documents], **options)
    return sorted(sorted(node["names"]) for node in graph.nodes.values())


def edges(source, **options):
    return list(to_graph(source, **options).edges)


def test_case_layout_and_composition_do_not_part_a_name_but_its_type_does():
    texts = "[São Paulo|LOC]", "[SÃO\nPAULO|LOC]", "[sa\u0303o pau\xadlo|LOC]", "[São Paulo|ORG]"
    assert groups(*texts) == [["SÃO PAULO", "São Paulo", "são paulo"], ["São Paulo"]]
    assert list(to_graph(map(document, texts))) == ["São Paulo", "São Paulo (2)"]


def test_a_concept_joins_names_and_parts_namesakes():
    assert groups("[Aspirin|Drug|D1]", "[ASA|Chemical|D1]", "[aspirin|Drug]") == [["ASA", "Aspirin", "aspirin"]]
    assert groups("[Paris|LOC|Q90]", "[Paris|LOC|Q830149]", "[Paris|LOC]") == [["Paris"]] * 3
    assert len(groups(document("[A1|X|1] is [B1|X|2]", (0, "same-as", 1)))) == 2


def test_a_concept_of_one_document_groups_its_mentions_and_they_go_on_by_name():
    first = document("[Austria|LOC|a#0], [Austrian|LOC|a#0], [Linz|LOC|a#1], [Linz|LOC|a#2]", id="a")
    second = document("[Austrian|LOC|b#0], [Linz|LOC|b#1]", id="b")
    assert groups(first, second) == [["Austria", "Austrian"], ["Linz"], ["Linz"], ["Linz"]]


@pytest.mark.parametrize("ids", ["00", "ab"])
def test_two_documents_that_number_their_concepts_alike_share_none(ids):
    texts = "[Ann|PER|0#0], [She|PER|0#1], [Oslo|LOC|0#2]", "[Tom|PER|0#0], [He|PER|0#1], [Oslo|LOC|0#2]"
    documents = (document(text, id=name) for text, name in zip(texts, ids, strict=True))
    assert groups(*documents) == [["Ann"], ["He"], ["Oslo"], ["She"], ["Tom"]]
    assert groups("[ASA|Drug|drugs#7]", "[Aspirin|Drug|drugs#7]") == [["ASA", "Aspirin"]]


@pytest.mark.parametrize("label", ["same-as", "Same_As", "Equiv"])
def test_a_link_joins_two_names_everywhere_and_is_no_edge(label):
    link = document("[IBM|ORG] is called [Big Blue|ORG].", (0, label, 1))
    fact = document("[IBM|ORG] is in [Armonk|LOC].", (0, "in", 1))
    assert edges([fact] * 5 + [link]) == [("Big Blue", "Armonk", "in")]
    assert len(edges([fact, link], same_as=[])) == 2


def test_one_link_of_a_common_word_joins_only_that_mention():
    link = document("This [cancer|X] is a [lymphoma|X].", (0, "same-as", 1))
    assert groups(link, "[cancer|X]", "[lymphoma|X]") == [["cancer"], ["cancer", "lymphoma"]]
    opening = document("[Cancer|X], that is [Lymphoma|X].", (0, "same-as", 1))
    assert groups(opening, "[cancer|X]") == [["Cancer", "Lymphoma"], ["cancer"]]


def linked(*pairs):
    return [document(f"[{one}|X] is [{other}|X]", (0, "same-as", 1)) for one, other in pairs]


def test_links_do_not_chain_through_a_common_word():
    texts = linked(("fumar", "principal"), ("Super Rugby", "principal"))
    assert groups(*texts, "[fumar|X]") == [["Super Rugby", "principal"], ["fumar"], ["fumar", "principal"]]
    texts = linked(("flu", "illness"), ("gout", "illness"))
    assert groups(*texts, "[illness|X]") == [["flu", "illness"], ["gout", "illness"], ["illness"]]
    graph = to_graph([*linked(("IBM", "the firm"), ("Acme", "the firm")), document("[IBM|X], [the firm|X]")])
    assert dict(graph.nodes(data="mentions")) == {"IBM": 3, "Acme": 2, "the firm": 1}


def test_without_capitals_a_link_spreads_if_a_third_of_the_mentions_have_it():
    [link] = linked(("한전", "한국전력"))
    assert groups(link, *["[한전|X]"] * 2) == [["한국전력", "한전"]]
    assert groups(link, *["[한전|X]"] * 3) == [["한국전력", "한전"], ["한전"]]


@pytest.mark.parametrize(
    ("text", "joined"),
    [
        ("[Minneapolis|LOC] ([MN|LOC])", ("Minneapolis", "MN")),
        ("[Minneapolis|LOC] is in [MN|LOC]. See [Minneapolis|LOC] ([MN|LOC]).", ("Minneapolis", "MN")),
        ("[삼성바이오로직스|ORG]([KOSPI|ORG])", ("삼성바이오로직스", "KOSPI")),
        ("[Michael Jordan|PER] met [Jordan|PER], his son.", ("Michael Jordan", "Jordan")),
        ("[Michael|PER] met [Jordan|PER] and [Michael Jordan|PER].", ("Michael", "Jordan")),
    ],
)
def test_no_rule_joins_the_ends_of_a_relation(tmp_path, text, joined):
    klue_re.write(related := [document(text, (0, "of", 1))], table := tmp_path / "triples.csv")
    assert edges(related) == edges(table) == [(*joined, "of")]
    assert edges([document(text, (0, "same-as", 1, stated(0.9, "negated")))]) == [(*joined, "same-as (negated)")]
    assert len(groups(document(text, (0, "same-as", 1, stated(0.9, None))))) == 1


def test_a_relation_keeps_its_ends_apart_in_other_documents_too():
    city, state = "[Minneapolis|LOC] ([MN|LOC])", document("[Duluth|LOC] is in [MN|LOC].", (0, "in", 1))
    both = [("Duluth", "MN", "in"), ("Minneapolis", "MN", "in")]
    assert sorted(edges([document(city, (0, "in", 1)), state])) == both
    assert sorted(edges([document(city), document("[Minneapolis|LOC], [MN|LOC]", (0, "in", 1)), state])) == both


def test_a_composite_mention_is_named_by_its_parts(tmp_path):
    mention = "1\t0\t25\trenal or hepatic toxicity\tDisease\tD1|D2\trenal toxicity|hepatic toxicity"
    (path := tmp_path / "a.pubtator").write_text(f"1|t|renal or hepatic toxicity\n1|a|Rare.\n{mention}\n")
    assert dict(to_graph(path).nodes(data="concept")) == {"renal toxicity": "D1", "hepatic toxicity": "D2"}


@pytest.mark.parametrize("fields", [stated(0.9, "negated"), stated(0.9, "uncertain"), stated(0.9, None), stated(0.1)])
def test_a_link_that_is_denied_or_weak_joins_nothing(fields):
    assert len(groups(document("[flu|X], [a cold|X]", (0, "same-as", 1, fields)), threshold=0.5)) == 2


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("The [World Health Organization|ORG] (WHO) met.", "WHO", "World Health Organization"),
        ("[WHO|ORG] ([World Health Organization|ORG]) met.", "WHO", "World Health Organization"),
        ("[The Food and Drug Administration|ORG] (“[FDA|MISC]”; see below)", "FDA", "The Food and Drug Administration"),
        ("La [Organización Mundial de la Salud|ORG] ([OMS|ORG]).", "OMS", "Organización Mundial de la Salud"),
        ("[한국전력공사|ORG](이하 한전)는 밝혔다.", "한전", "한국전력공사"),
        ("[세계보건기구|ORG]([WHO|ORG])는 밝혔다.", "WHO", "세계보건기구"),
    ],
)
def test_an_abbreviation_joins_what_the_text_defines_it_as(text, short, long):
    assert groups(f"{text} Then [{short}|ORG] left.", f"[{short}|ORG]") == [sorted([short, long])]
    assert groups(f"[{short}|ORG]", text) == [sorted([short, long])]


@pytest.mark.parametrize(
    "text",
    [
        "[Boston|LOC] ([USA|LOC])",
        "[Austria|LOC] ([Asia|LOC])",
        "[Ann Lee|PER] ([CEO|PER])",
        "[BMW AG|X] ([BMW|X])",
        "[현대자동차|ORG]([KOSPI|ORG])",
        "[3일|DAT] ([음력 9월 23일|DAT])",
    ],
)
def test_other_brackets_define_nothing(text):
    assert len(groups(text)) == 2


def test_an_abbreviation_with_two_meanings_keeps_them_apart():
    texts = "[multiple sclerosis|X] (MS): [MS|X]", "Severe mitral stenosis ([MS|X]) and [mitral stenosis|X]", "[MS|X]"
    assert groups(*texts) == [["MS"], ["MS", "mitral stenosis"], ["MS", "multiple sclerosis"]]
    assert groups(". ".join(texts[:2])) == [["MS", "mitral stenosis"], ["MS", "multiple sclerosis"]]


def test_two_people_who_share_a_surname_stay_apart():
    marie, pierre = "[Marie Curie|PER] won. [Curie|PER] left.", "[Pierre Curie|PER] won. [Curie|PER] left."
    assert groups(marie, pierre) == [["Curie", "Marie Curie"], ["Curie", "Pierre Curie"]]
    assert groups(f"{marie} {pierre}", "[Curie|PER]") == [["Curie"], ["Curie"], ["Marie Curie"], ["Pierre Curie"]]
    assert groups("[Mr. Li|PER]", "[Mr. Li|PER]", "[김 씨|PER]", "[김 씨|PER]") == [["Mr. Li"]] * 2 + [["김 씨"]] * 2
    assert groups("[Plato|PER], [문재인|PER]", "[Plato|PER], [문재인|PER]") == [["Plato"], ["문재인"]]


@pytest.mark.parametrize(("kind", "shared"), [("PER", "Li"), ("Concept", "Li"), ("PER", "Prof. Li"), ("PER", "they")])
def test_links_to_a_shared_name_do_not_join_two_people(kind, shared):
    texts = [document(f"[{name} Li|{kind}], or [{shared}|{kind}]", (0, "same-as", 1)) for name in ("Al", "Bo")]
    assert groups(*texts) == [["Al Li", shared], ["Bo Li", shared]]


def test_pronouns_are_not_one_thing():
    assert groups("[He|PER] met Bo, and [he|PER] left.") == [["He"], ["he"]]


def test_aliases_join_across_types_and_name_the_node(tmp_path):
    texts = [document("[big blue|MISC], [I.B.M.|ORG], [Armonk giant|ORG]")]
    table = tmp_path / "aliases.csv"
    table.write_text("Name;Alias\r\nIBM;Big Blue\r\n\r\nIBM; i.b.m.\r\nBig Blue;Armonk giant\r\n", "utf-8-sig")
    pairs = {"Big Blue": "IBM", "i.b.m.": "IBM", "Armonk giant": "IBM"}
    for aliases in table, pairs, pd.DataFrame(pairs.items(), columns=["alias", "name"]):
        assert dict(to_graph(texts, aliases=aliases).nodes(data="mentions")) == {"IBM": 3}


def test_the_users_name_holds_whatever_the_text_ties_it_to():
    texts = [document(f"[IBM|ORG], or [{name}|ORG]", (0, "same-as", 1)) for name in ("Big Blue", "the Armonk giant")]
    texts += map(document, ["[International Business Machines|ORG] ([IBM|ORG])", "[multiple sclerosis|X] ([MS|X])"])
    assert list(to_graph(texts, aliases={"I.B.M.": "IBM", "MS": "Microsoft"})) == [
        "IBM",
        "multiple sclerosis",
        "Microsoft",
    ]


def test_a_common_word_is_not_the_abbreviation_that_it_spells():
    assert groups("[acute lymphoblastic leukemia|Illness] ([ALL|Illness]) hits [all|Count]") == [
        ["ALL", "acute lymphoblastic leukemia"],
        ["all"],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("IBM,Big Blue\nMS,Microsoft", "no column is named 'alias'"),
        ("alias,name\nIBM,\nA,B", "row 2: it needs both"),
        ("alias,name\nMS,Microsoft\nms,multiple sclerosis", "'ms' is an alias of 'Microsoft' and"),
        ("alias,name\nA,B\nB,A", "in a circle"),
    ],
)
def test_a_faulty_alias_table_is_refused(tmp_path, content, cause):
    (table := tmp_path / "aliases.csv").write_text(content)
    with pytest.raises(InputError, match=rf"(?s)aliases\.csv.*{cause}"):
        to_graph(CLINIC, aliases=table)


def test_an_edge_has_its_count_its_best_score_and_its_evidence():
    edge = to_graph(CLINIC)["Aspirin"]["ulcers"]["causes"]
    assert (edge["count"], edge["score"], edge["evidence"][0]["document"]) == (2, 0.9, "b")
    offsets = {"sentence_start": 7, "subject_start": 7, "subject_end": 14, "object_start": 22, "object_end": 28}
    assert edge["evidence"][1] == {"document": "a", "sentence": "Aspirin causes ulcers.", "score": 0.6, **offsets}
    assert to_graph(CLINIC, threshold=0.7)["Aspirin"]["ulcers"]["causes"]["count"] == 1


def test_evidence_takes_in_every_sentence_between_the_ends():
    graph = to_graph([document("Hello. [Ann|PER] came. She runs [Acme|ORG]. Bye.", (1, "led_by", 0))])
    assert graph["Acme"]["Ann"]["led_by"]["evidence"][0]["sentence"] == "Ann came. She runs Acme."


def test_a_symmetric_relation_is_one_edge_whichever_end_comes_first():
    both = [document(text, (0, "meets", 1, {"symmetric": True})) for text in ("[A1|X] [B22|X]", "[B22|X] [A1|X]")]
    [(_, _, edge)] = to_graph(both).edges(data=True)
    assert [one["sentence"][one["subject_start"] : one["subject_end"]] for one in edge["evidence"]] == ["A1", "A1"]


def test_one_two_way_statement_leaves_the_others_their_direction():
    one_way = document("[Beta|ORG] was founded by [Bo|PER].", (1, "founded", 0))
    two_way = document("[Cy|PER] founded [Zed|ORG].", (0, "founded", 1, {"symmetric": True}))
    assert list(to_graph([one_way, two_way]).edges(data="symmetric")) == [("Bo", "Beta", False), ("Cy", "Zed", True)]
    also = document("[Cy|PER] founded [Zed|ORG].", (0, "founded", 1))
    assert list(to_graph([also, two_way]).edges(data="symmetric")) == [("Cy", "Zed", True)]


def test_only_what_is_affirmed_is_a_plain_edge(caplog):
    labels = {object_: label for _, object_, label in edges(CLINIC)}
    marked = {"asthma": "causes (negated)", "gout": "causes (uncertain)", "Fieber": "causes (unchecked)"}
    assert labels == {"ulcers": "causes", "Warfarin": "interacts", **marked}
    trusting = {object_: label for _, object_, label in edges(CLINIC, trust_unchecked=True)}
    assert trusting == labels | {"Fieber": "causes"}


def test_a_denial_does_not_count_for_the_fact():
    denial = document("[Aspirin|Drug] never causes [ulcers|Illness].", (0, "causes", 1, stated(1.0, "negated")))
    both = to_graph([*CLINIC, denial])["Aspirin"]["ulcers"]
    assert {label: (edge["count"], edge["score"]) for label, edge in both.items()} == {
        "causes": (2, 0.9),
        "causes (negated)": (1, 1.0),
    }


def test_an_annotators_attribute_denies_and_a_predicted_one_does_not():
    marked = document("[Zinc|Drug] spared them [colds|Illness].", (0, "causes", 1))
    marked["entities"][1]["attributes"] = ["Negated"]
    assert edges([marked]) == [("Zinc", "colds", "causes (negated)")]
    marked["entities"][1]["score"] = 0.9
    assert edges([marked]) == [("Zinc", "colds", "causes")]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_predictions_for_pairs_are_checked_for_denials(tmp_path, suffix):
    texts = "Ann works at Acme.", "Ann does not work at Acme.", "Ann arbeitet nicht bei Acme.", "Ann saw Acme."
    chances = [0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.9, 0.1]
    options = {"negative_label": "other", "with_input": True}
    rows = [
        prediction_row(record(text, "Ann", "Acme", None, text), row, ["other", "at"], **options)
        for text, row in zip(texts, chances, strict=True)
    ]
    klue_re.write(rows, path := tmp_path / f"predictions.{suffix}")
    for source in rows, path:
        found = {label: edge["score"] for label, edge in to_graph(source)["Ann"]["Acme"].items()}
        assert found == {"at": 0.9, "at (negated)": 0.8, "at (unchecked)": 0.7}


def test_labelled_records_give_their_relations():
    rows = [record("Ann works at Acme.", "Ann", "Acme", label, label) for label in ("at", "no_relation")]
    assert edges(rows) == edges(pd.DataFrame(rows)) == [("Ann", "Acme", "at")]
    assert edges([]) == []


def test_the_table_of_triples_holds_the_evidence_and_gives_the_same_edges(tmp_path):
    marked = document("[Zinc|Drug] spared them [colds|Illness].", (0, "causes", 1))
    marked["entities"][1]["attributes"] = ["Negated"]
    klue_re.write([*CLINIC, marked], path := tmp_path / "triples.csv")
    row = next(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    columns = "document", "sentence", "subject_spans", "object_spans"
    assert [row[name] for name in columns] == ["a", "Aspirin causes ulcers.", "7 14", "22 28"]
    pd.read_csv(path).rename(columns=str.upper).to_csv(saved := tmp_path / "saved.csv", sep=";", decimal=",")
    assert dict(to_graph(path).edges) == dict(to_graph(saved).edges) == dict(to_graph([*CLINIC, marked]).edges)


def test_the_rows_of_a_document_are_merged_together_in_any_order(tmp_path):
    text = "[Theo Lambert|PER] left [Orion Labs|ORG] (OL) for [Oslo|LOC]. Hello. [Lambert|PER] sued [OL|ORG]."
    documents = [
        document(text, (0, "left", 1), (0, "in", 2), (3, "sued", 4), id="a") | {"start": "May"},
        document("[Ann Lambert|PER] saw [Oslo|LOC]. [Lambert|PER] ran [OL|ORG].", (0, "in", 1), (2, "ran", 3), id="b"),
    ]
    klue_re.write(documents, path := tmp_path / "triples.csv")
    whole = to_graph(documents)
    assert {("Theo Lambert", "Orion Labs", "sued"), ("Ann Lambert", "Orion Labs", "ran")} < set(whole.edges)
    for table in path, pd.read_csv(path).sort_values("label", ascending=False):
        graph = to_graph(table)
        assert dict(graph.edges) == dict(whole.edges)
        assert dict(graph.nodes(data="mentions")) == dict(whole.nodes(data="mentions"))


def test_input_without_triples_is_refused_with_advice(refusal, tmp_path):
    output = "--output_file", tmp_path / "g.graphml"
    assert "klue-re predict" in refusal("graph", write_jsonl(tmp_path / "a.jsonl", [{"text": "Hello."}]), *output)
    answers = write_jsonl(tmp_path / "b.jsonl", [{"guid": "1", "label": "at", "probs": {"at": 1.0}}])
    assert "--with_input" in refusal("graph", answers, *output)
    assert "must end in .graphml" in refusal("graph", answers, "--output_file", tmp_path / "g.csv")
    assert not list(tmp_path.glob("*g.*"))


def test_no_graph_loads_torch(tmp_path):
    script = """
import sys, klue_re, klue_re.cli
klue_re.to_graph(sys.argv[1])
for suffix in "graphml", "ttl", "html":
    klue_re.cli.main(["graph", sys.argv[1], "--output_file", f"{sys.argv[1]}.{suffix}"])
assert "torch" not in sys.modules and "transformers" not in sys.modules
"""
    command = [sys.executable, "-c", script, write_jsonl(tmp_path / "documents.jsonl", CLINIC)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    counts = {"nodes": 6, "edges": 5, "affirmed": 2, "negated": 1, "uncertain": 1, "unchecked": 1}
    assert list(map(json.loads, result.stdout.splitlines())) == [counts] * 3
    assert "1 relations could not be checked" in result.stderr
