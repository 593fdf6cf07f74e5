"""`joint` on documents whose facts cross sentences."""

import json
import logging
import random
import re
import subprocess
import sys
from importlib.util import find_spec
from itertools import combinations

import pytest
import torch
from test_processes import launch_two
from tiny import read_jsonl, write_jsonl
from transformers import pipeline

import klue_re
from data_scripts.equivalence import with_links_as_concepts
from klue_re.cli import main
from klue_re.model_folder import read_summary
from klue_re.serving.planning import plan_documents
from klue_re.training.extraction.data import _passages
from klue_re.training.extraction.reach import crosses_sentences, tell_facts_beyond
from klue_re.training.extraction.word_order import reverse_phrases
from modeling_klue_re.extraction_passages import join_passages, split_passages, with_fact_assertions
from modeling_klue_re.joint_candidates import NEIGHBOURS, Candidates
from modeling_klue_re.joint_concepts import _statements
from modeling_klue_re.joint_windows import encode_in_windows
from modeling_klue_re.schema import Entity, Relation
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import Example

PEOPLE, FIRMS = ["Ann", "Eva", "Ida", "Uma", "Liv"], ["Acme", "Zorb", "Qix", "Kopp"]
STORY = "Ann came. She leads Zorb. Eva left."


def annotated(marked, *facts, name="d"):
    """`[Ann:PER:a]` is a mention of the concept `a`. A fact is two mentions' numbers, and perhaps more fields."""
    text, entities = "", []
    for words, kind, concept, plain in re.findall(r"\[([^:]+):(\w+):?(\w*)\]|([^\[]+)", marked):
        if words:
            entity = {"text": words, "type": kind, "spans": [[len(text), len(text) + len(words)]], "attributes": []}
            entities.append(entity | ({"concept": concept} if concept else {}))
        text += words or plain
    relations = [{"subject": one, "object": other, "label": "leads", **dict(*more)} for one, other, *more in facts]
    return {"id": name, "text": text, "entities": entities, "relations": relations}


def stories(count, seed):
    """Facts stand between first mentions, as if nobody had marked which ones express them."""
    draw = random.Random(seed)
    for number in range(count):
        (one, other), firm = draw.sample(PEOPLE, 2), draw.choice(FIRMS)
        middle, facts = draw.choice(
            [
                (f"[She:PER:{one}] leads [{firm}:ORG:{firm}].", [(0, 2)]),
                (f"[She:PER:{one}] saw [{firm}:ORG:{firm}].", []),
                (f"Joy. [{one}:PER:{one}] leads [{firm}:ORG:{firm}].", [(0, 2)]),
                (f"The boss of [{firm}:ORG:{firm}].", [(0, 1)]),
            ]
        )
        yield annotated(f"[{one}:PER:{one}] came. {middle} [{other}:PER:{other}] left.", *facts, name=f"d{number}")


@pytest.fixture(scope="module")
def reader(tmp_path_factory, backbone):
    place = tmp_path_factory.mktemp("documents")
    train, dev = (write_jsonl(place / f"{count}.jsonl", stories(count, count)) for count in (64, 12))
    flags = f"--train_file {train} --validation_file {dev} --model_name_or_path {backbone('bert')} --architecture joint"
    flags += f" --output_dir {place / 'model'} --mask_share 0 --learning_rate 2e-3 --num_train_epochs 10"
    main(["train", *flags.split(), "--eval_steps=0.5", "--save_steps=0.5"])
    return place / "model"


def passages(document, reach):
    """A word counts as a token."""
    return split_passages(document, split_document(document | {"relations": []}), lambda text: len(text.split()), reach)


def facts(document):
    text, entities = document["text"], document["entities"]
    return [
        (entities[one["subject"]]["text"], entities[one["object"]]["text"], [text[a:b] for a, b in one["evidence"]])
        for one in document["relations"]
    ]


def test_by_default_it_learns_concepts_and_the_facts_between_them(reader):
    model, gold = klue_re.load(reader), list(stories(12, 12))
    assert model.model.config.reach == 1024
    raw, given = (klue_re.score(gold, model.predict(gold, keep_entities=keep), by="concept") for keep in (False, True))
    assert raw["f1"] == pytest.approx(read_summary(reader)["scores"]["f1"])
    assert min(raw["strict"]["f1"], given["f1"], given["across_sentences"]["recall"]) > 0.9

    found = model.predict(STORY)
    assert [one["concept"] for one in found["entities"]] == ["0#0", "0#0", "0#1", "0#2"]
    [(_, firm, evidence)] = facts(found)
    assert firm == "Zorb" and "She leads Zorb." in evidence and "Eva left." not in evidence
    graph = klue_re.to_graph([found])
    assert [(graph.nodes[a]["name"], graph.nodes[b]["name"]) for a, b, *_ in graph.edges] == [("Ann", "Zorb")]
    assert facts(model.predict("Ida came. The boss of Qix. Uma left.")) == [
        ("Ida", "Qix", ["Ida came.", "The boss of Qix."])
    ]


def test_int8_finds_the_same_facts(reader):
    assert facts(klue_re.load(reader, precision="int8").predict(STORY)) == facts(klue_re.load(reader).predict(STORY))


def test_two_processes_train_and_predict(reader, tmp_path):
    """Some batches have no pair, and so leave the layers for facts unused."""
    data = write_jsonl(
        tmp_path / "data.jsonl", [*stories(6, 0), *[annotated("[Ann:PER:a] came. Joy.", name=n) for n in "ab"]]
    )
    flags = f"--train_file {data} --validation_file {data} --model_name_or_path {reader} --architecture joint --use_cpu"
    flags += f" --output_dir {tmp_path / 'model'} --per_device_train_batch_size 1 --max_steps 8 --eval_strategy no"
    assert json.loads(launch_two("-m", "klue_re", "train", *flags.split()))["f1"] > 0.5
    long = write_jsonl(tmp_path / "long.jsonl", [{"text": " ".join(one["text"] for one in stories(120, 1))}])
    options = "--use_cpu", "--precision=fp32", "--output_file", tmp_path / "found.jsonl"
    launch_two("-m", "klue_re", "predict", tmp_path / "model", long, *options)
    (alone,) = klue_re.load(tmp_path / "model", precision="fp32").predict(long)
    assert facts(read_jsonl(tmp_path / "found.jsonl")[0]) == facts(alone) != []


def test_given_concepts_are_used_and_missing_ones_are_found(reader):
    model = klue_re.load(reader)
    given = annotated("[Ann:PER:a] came. [She:PER:b] leads [Zorb:ORG:c]. [Eva:PER] left.")
    assert model.predict(given)["entities"] == given["entities"]
    bare = model.predict(annotated("[Ann:PER] came. [She:PER] leads [Zorb:ORG]. [Eva:PER] left."))
    assert [one["concept"] for one in bare["entities"]] == ["d#0", "d#0", "d#1", "d#2"] and bare["given_entities"]


def test_every_way_in_gives_the_same_on_odd_and_long_texts(reader):
    texts = ["", " \n", "Ann", "\u200b", "x" * 300, STORY, " ".join([STORY] * 45)]
    model = klue_re.load(reader, precision="fp32")
    extract = pipeline("relation-extraction", model=reader, model_kwargs={"precision": "fp32"})
    work = plan_documents(model, [{"id": str(at), "text": text} for at, text in enumerate(texts)], 10**6)
    assert len(work.items) > len(texts) - 2 and work.weight > 1
    expected = list(map(facts, extract(texts)))
    assert expected == [facts(extract(text)) for text in texts] == list(map(facts, model.predict(texts)))
    assert expected == list(map(facts, work.finish(list(work.step(work.items)))))


_WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["modeling_klue_re", "klue_re", "data_scripts"]))
from transformers import pipeline
print(json.dumps(pipeline("relation-extraction", model=sys.argv[1], trust_remote_code=True)(sys.argv[2])))
"""


def test_the_saved_model_runs_without_the_package(reader, tmp_path):
    output = subprocess.check_output([sys.executable, "-c", _WITHOUT_THE_PACKAGE, reader, STORY], cwd=tmp_path)
    assert json.loads(output) == pipeline("relation-extraction", model=reader)(STORY)


@pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs onnxruntime")
def test_an_export_finds_the_same(run, reader, tmp_path):
    texts = [" ".join([STORY] * 6), STORY]  # the first needs two windows
    rows = write_jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in texts])
    run("export", reader, "--output_dir", tmp_path / "onnx", "--validation_file", rows)
    expected, found = (list(map(facts, klue_re.load(one).predict(texts))) for one in (reader, tmp_path / "onnx"))
    assert found == expected and found[1]


def test_the_reach_is_a_flag_and_a_trained_start_keeps_its_own(run, train_flags, reader, tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", stories(12, 0))
    flags = [*train_flags, "--architecture", "joint", "--train_file", data, "--max_steps", 1]

    def trained(name, *more):
        said = run(*flags, *more, "--output_dir", tmp_path / name).err
        config = json.loads((tmp_path / name / "config.json").read_text())
        return config["reach"], config["groups_mentions"], said

    assert trained("alone", "--reach", 0, "--model_name_or_path", reader)[:2] == (0, False)
    reach, _, said = trained("short", "--reach", 4, "--model_name_or_path", tmp_path / "alone")
    assert reach == 4 and re.search(r"[1-9] are too far apart for --reach", said)
    assert trained("again", "--model_name_or_path", tmp_path / "short")[0] == 4


def test_a_rare_relation_across_sentences_is_taken_for_the_splitters_mistake():
    within, across = annotated("[Ann:PER] leads [Qix:ORG].", (0, 1)), annotated("[Ann:PER] came. [Qix:ORG].", (0, 1))
    assert crosses_sentences([across, *[within] * 20], "en") and not crosses_sentences([across, *[within] * 99], "en")


def test_passages_fit_the_reach_and_hold_every_run_of_a_quarter_of_it():
    draw = random.Random(0)
    sizes = [draw.choice([1, 2, 3, 5, 9, 14]) for _ in range(300)]
    document = annotated("\n\n".join("[A:PER]" + " b" * (size - 1) for size in sizes))
    runs = [passage.numbers for passage in passages(document, 40)]
    assert all(sum(sizes[at] for at in run) <= 40 for run in runs)
    assert sum(sizes[at] for run in runs for at in run) <= sum(sizes) * 4 / 3
    near = [(a, b) for a in range(300) for b in range(a, min(a + 10, 300)) if a == b or sum(sizes[a : b + 1]) <= 10]
    assert all(any(a in run and b in run for run in runs) for a, b in near)
    assert sum(passage.new_characters for passage in passages(document, 40)) <= len(document["text"])


@pytest.mark.parametrize("length", [0, 1, 30, 31, 58, 100, 333])
def test_each_token_gets_its_own_state_from_deep_in_a_window(length):
    def encode(windows):
        assert max(map(len, windows)) <= 34
        rows = [[[token, min(at, len(own) - 1 - at)] for at, token in enumerate(own)] for own in windows]
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)

    examples = [Example(None, list(range(size + 2)), [], None, {"window": 34}) for size in (5, length)]
    tokens, depths = encode_in_windows(encode, examples, torch.device("cpu"))[1, : length + 2].T.tolist()
    assert tokens == examples[1].ids and all(depth >= 2 for depth in depths[2:-2])


def test_pairs_are_pruned_and_the_loss_is_told(caplog):
    document = annotated(" ".join(f"[N{at}:PER] came." for at in range(150)), (0, 1), (0, 120), (0, 149))
    first, *_ = cut = passages(document, 280)
    pairs = Candidates(first).concept_pairs
    assert pairs[0, 1] and not pairs[0, 120] and (pairs == pairs.T).all() and pairs.sum() < 140 * 2 * NEIGHBOURS
    with caplog.at_level(logging.INFO):
        tell_facts_beyond("training", [document], [cut])
    assert "2 of 3 gold relations" in caplog.text and "1 are too far apart for --reach, and 1 join" in caplog.text


def test_a_frequent_concept_is_read_at_its_nearest_mentions():
    [passage] = passages(annotated("[A:PER:a] came. " * 30 + "[A:PER:a] leads [Q:ORG:q]."), 999)
    assert Candidates(passage).mention_pairs[:31, 31].nonzero()[0].tolist() == list(range(23, 31))


def test_a_passage_learns_a_fact_from_any_mentions_unless_its_evidence_lies_elsewhere():
    marked = "[A:PER:a] leads [Q:ORG:q]. It rained all day. [A:PER:a] saw [Q:ORG:q]."
    for more, expected in ({}, [1, 0, 1]), ({"evidence": [[0, 10]]}, [1, 0, 0]):
        assert [len(one.relations) for one in passages(annotated(marked, (0, 1, more)), 4)] == expected


def test_a_fact_comes_once_with_all_its_evidence_and_a_denial_stays_apart():
    text = "Ann leads Qix. It rained all day. Ann leads Qix. It rained all day. Ann never led Qix."
    cut = passages({"id": "d", "text": text}, 4)
    for passage, score in zip(cut[::2], (0.6, 0.9, 0.7), strict=True):
        at = passage.text.index("Qix")
        passage.entities = [Entity(((0, 3),), "PER", concept="x"), Entity(((at, at + 3),), "ORG", concept="y")]
        passage.relations, passage.language = [Relation(0, 1, "leads", score, evidence=(*passage.bounds,))], "en"
    joined = join_passages({"id": "d", "text": text}, [with_fact_assertions(one, None) for one in cut])
    assert [one["concept"] for one in joined["entities"]] == ["d#0", "d#1"] * 3
    assert [(one["subject"], one["score"], one["assertion"], one["evidence"]) for one in joined["relations"]] == [
        (2, 0.9, "affirmed", [[0, 14], [34, 48]]),
        (4, 0.7, "negated", [[68, 86]]),
    ]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("never led", [("affirmed", [[0, 14]]), ("negated", [[15, 33]])]),
        ("still led", [("affirmed", [[0, 14], [15, 33]])]),
        ("may leave", [("affirmed", [[0, 14]])]),
    ],
)
def test_a_sentence_that_denies_or_doubts_a_fact_is_not_its_evidence(second, expected):
    document = annotated(f"[Ann:PER:a] leads [Qix:ORG:q]. [Ann:PER:a] {second} [Qix:ORG:q].")
    [passage] = passages(document, 99)
    passage.language = "en"
    passage.relations = [
        Relation(*ends, "leads", evidence=tuple(passage.bounds[at] for at in sentences))
        for ends, sentences in _statements([[2, 1, True], [0, 1, False], [0, 3, False], [2, 3, False]], passage.homes())
    ]
    joined = join_passages(document, [with_fact_assertions(passage, None)])
    assert sorted((one["assertion"], one["evidence"]) for one in joined["relations"]) == expected


@pytest.mark.parametrize(("later", "concept"), [("Berg", "d#0"), ("She", "d#1"), ("The writer", "d#1")])
def test_after_a_gap_a_concept_is_known_by_any_of_its_names(later, concept):
    document = annotated(
        f"[She:PER], [Anna Berg:PER], [the writer:PER], [Berg:PER]. It rained a lot. [{later}:PER] left."
    )
    cut = passages(document, 4)
    for passage in cut:
        passage.entities = [one._replace(concept="x") for one in passage.entities]
    assert [one["concept"] for one in join_passages(document, cut)["entities"]] == ["d#0"] * 4 + [concept]


def test_scoring_facts_by_their_mentions_points_to_the_fair_score(reader, tmp_path, run):
    gold = write_jsonl(tmp_path / "gold.jsonl", stories(12, 12))
    found = write_jsonl(tmp_path / "found.jsonl", klue_re.load(reader).predict(gold))
    assert "--by concept" in run("score", gold, found).err
    assert "--by concept" in run("report", gold, found, "--output_file", tmp_path / "report.html").err
    assert "--by concept" not in run("score", gold, gold).err + run("score", gold, found, "--by", "concept").err
    assert "entities were given" in run("convert", found, "--output_file", tmp_path / "found.pubtator").err
    with pytest.raises(klue_re.InputError, match="plain texts"):
        klue_re.load(reader).predict(STORY, keep_entities=True)


def test_a_concept_goes_on_through_the_overlap_but_two_never_become_one():
    document = annotated("[Ann:PER] came. [Eva:PER] came. [She:PER] left.")
    first, second = passages(document, 4)[0], passages(document, 99)[0]
    first.entities = [one._replace(concept=concept) for one, concept in zip(first.entities, "ab", strict=True)]
    second.entities = [one._replace(concept="z") for one in second.entities]
    assert [one["concept"] for one in join_passages(document, [first, second])["entities"]] == ["d#0", "d#1", "d#0"]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Mara:PER] joined in 2019. She does not lead [Brightfield:ORG].", "negated"),
        ("[Mara:PER] joined in 2019. She may lead [Brightfield:ORG].", "uncertain"),
        ("Nobody had met [Mara:PER]. She now leads [Brightfield:ORG].", "affirmed"),
    ],
)
def test_a_fact_across_sentences_is_judged_in_the_later_one(marked, expected):
    [passage] = passages(annotated(marked, (0, 1), (1, 0)), 99)
    passage.language = "en"
    assert [one.assertion for one in with_fact_assertions(passage, None).relations] == [expected] * 2


def test_equivalence_links_become_concepts():
    links = [(0, 1, {"label": "Equiv"}), (1, 2, {"label": "same_as"}), (3, 4, {"label": "coref"})]
    document = with_links_as_concepts(annotated("[A:P] [B:P] [C:P:c] [D:P] [E:P] [F:P]", *links, (0, 5)))
    concepts = [one.get("concept") for one in document["entities"]]
    assert [(a, b) for a, b in combinations(range(6), 2) if concepts[a] == concepts[b]] == [
        (0, 1),
        (0, 2),
        (1, 2),
        (3, 4),
    ]
    assert concepts[0] == "c" and [one["label"] for one in document["relations"]] == ["leads"]
    linked, grouped = annotated("[A:P] [B:P] [C:P]", links[0], (0, 2)), annotated("[A:P:a] [B:P:a] [C:P]", (1, 2))
    assert klue_re.score([linked], [grouped], by="concept")["f1"] == 1


def test_a_part_that_is_held_out_keeps_its_concepts_and_evidence():
    document = annotated(
        "It rained. It rained. [A:PER:a] came. [Q:ORG:q] grew.", (0, 1, {"evidence": [[0, 10], [30, 37]]})
    )
    assert len(list(_passages(document, "en", 30))) == 1
    _, part = _passages(document, "en", 15)
    assert facts(part) == [("A", "Q", ["Q grew."])] and part["entities"][0]["concept"] == "a"


def test_turning_phrases_round_leaves_a_passages_sentences_in_place():
    [passage] = passages(annotated("The [boss:PER] of [Qix:ORG] came. She left.", (0, 1)), 99)
    turned = reverse_phrases(passage)
    assert [" ".join(turned.text[a:b].split()) for a, b in turned.bounds] == ["The Qix boss came.", "She left."]
