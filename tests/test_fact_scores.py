"""Scores of facts between concepts."""

import json
import random
import re
from itertools import product

import pytest

import klue_re
from klue_re import InputError
from klue_re.commands.score import main

TEXT = "Mara Voss joined Acme. She leads Brightfield. Voss left Acme."
PEOPLE = {"Mara Voss": "m", "She": "m", "Voss left": "m"}


def document(concepts, *facts, text=TEXT):
    """A mention is named by the text from its start. Its words are the capitalised ones there."""
    spans = [re.compile(r"[A-Z]\w+( Voss)?").match(text, text.index(words)).span() for words in concepts]
    entities = [
        {"type": "Thing", "spans": [list(span)], "concept": concept}
        for span, concept in zip(spans, concepts.values(), strict=True)
    ]
    names = list(concepts)
    relations = [{"subject": names.index(one), "object": names.index(other), "label": r} for one, r, other in facts]
    return {"id": "d", "text": text, "entities": entities, "relations": relations}


ALL = PEOPLE | {"Acme. She": "a", "Brightfield": "b"}
GOLD = document(ALL, ("Mara Voss", "at", "Acme. She"), ("Acme. She", "owns", "Brightfield"))


def by_concept(gold, predicted, **options):
    return klue_re.score([gold], [predicted], by="concept", **options)


def counts(scores):
    return scores["gold"], scores["predicted"], scores["correct"]


def test_a_fact_counts_once_whichever_mentions_express_it():
    scores = by_concept(GOLD, document(ALL, ("She", "at", "Acme. She"), ("Voss left", "at", "Acme. She")))
    assert counts(scores) == counts(scores["strict"]) == (2, 1, 1)
    assert scores["within_sentence"] == {"gold": 1, "correct": 1, "recall": 1}
    assert scores["across_sentences"] == {"gold": 1, "correct": 0, "recall": 0}
    assert not {"ign_f1", "evidence"} & scores.keys()


def test_the_ids_of_a_models_own_concepts_mean_nothing():
    swapped = {"Mara Voss": "a", "She": "a", "Acme. She": "m", "Brightfield": "b"}
    right = by_concept(GOLD, document(swapped, ("She", "at", "Acme. She"), ("Acme. She", "owns", "Brightfield")))
    assert (counts(right), counts(right["strict"])) == ((2, 2, 2), (2, 2, 1))
    assert counts(by_concept(GOLD, document(swapped, ("Acme. She", "at", "She")))) == (2, 1, 0)


def test_a_concept_that_the_gold_lacks_is_wrong_under_any_id():
    assert counts(by_concept(GOLD, document({"She": "m", "Acme.": "x"}, ("She", "at", "Acme.")))) == (2, 1, 1)
    stray = document({"She": "m", "Acme.": "a"}, ("She", "at", "Acme."))
    stray["entities"][1]["spans"] = [[len(TEXT) - 5, len(TEXT) - 1]]
    assert counts(by_concept(GOLD, stray)) == (2, 1, 0)


def test_a_merged_concept_stands_for_only_one():
    merged = ALL | {"Acme. She": "m"}
    assert counts(by_concept(GOLD, document(merged, ("Acme. She", "owns", "Brightfield")))) == (2, 1, 0)


def test_mentions_without_concepts_and_other_line_ends():
    names = PEOPLE | {"Acme": "a"}
    gold = document(names, ("Mara Voss", "at", "Acme"), text=TEXT.replace(". ", ".\r\n"))
    facts = ("She", "at", "Acme"), ("Voss left", "at", "Acme")
    assert counts(by_concept(gold, document(dict.fromkeys(names), *facts, text=TEXT.replace(". ", ".\n")))) == (1, 1, 1)


def test_the_concepts_of_a_composite_mention_stay_apart():
    names = {"Mara Voss": "m", "Acme": "a", "Acme.": "b"}
    gold = document(names, ("Mara Voss", "at", "Acme."))
    assert by_concept(gold, gold)["f1"] == 1
    assert by_concept(gold, document(names, ("Mara Voss", "at", "Acme")))["f1"] == 0


def test_only_the_gold_says_that_a_label_has_no_direction():
    forward, backward = document(ALL, ("She", "with", "Brightfield")), document(ALL, ("Brightfield", "with", "She"))
    forward["relations"][0]["symmetric"] = True
    assert (by_concept(forward, backward)["f1"], by_concept(backward, forward)["f1"]) == (1, 0)


def docred(rng, title):
    sentences = [[rng.choice("ABCDEFGH") for _ in range(4)] for _ in range(3)]
    places = rng.sample(list(product(range(3), range(4))), 8)
    mentions = [{"name": sentences[s][t], "sent_id": s, "pos": [t, t + 1], "type": "T"} for s, t in places]
    mentions[0]["name"] = "A-A"
    return {"title": title, "sents": sentences, "vertexSet": [mentions[at::4] for at in range(4)]}


def labelled(rng, row):
    facts = rng.sample([(h, t, r) for h, t, r in product(range(4), range(4), "xy") if h != t], 10)
    return row | {"labels": [{"h": h, "t": t, "r": r, "evidence": rng.sample(range(3), 2)} for h, t, r in facts]}


def test_the_command_agrees_with_docreds_definitions(tmp_path, capsys):
    rng = random.Random(0)
    rows = [docred(rng, f"t{number}") for number in range(12)]
    files = {"train": rows[:1], "gold": rows[1:], "found": rows[1:]}
    files = {name: [labelled(rng, row) for row in part] for name, part in files.items()}
    for name, part in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(part))

    def facts(name):
        return {
            (row["title"], one["h"], one["t"], one["r"]): (row, one) for row in files[name] for one in row["labels"]
        }

    def names(row, one):
        heads, tails = row["vertexSet"][one["h"]], row["vertexSet"][one["t"]]
        return {(head["name"], tail["name"], one["r"]) for head in heads for tail in tails}

    gold, found, seen = facts("gold"), facts("found"), set().union(*(names(*one) for one in facts("train").values()))
    right = gold.keys() & found.keys()
    known = sum(bool(names(*gold[key]) & seen) for key in right)
    precision, recall = (len(right) - known) / (len(found) - known), len(right) / len(gold)

    paths = [str(tmp_path / f"{name}.json") for name in ("gold", "found", "train")]
    main([*paths[:2], "--by", "concept", "--train_file", paths[2]], "score")
    scores = json.loads(capsys.readouterr().out)
    assert 0 < known < len(right)
    assert counts(scores) == (len(gold), len(found), len(right))
    assert scores["ign_f1"] == pytest.approx(2 * precision * recall / (precision + recall))
    supported = sum(len({*gold[key][1]["evidence"]} & {*found[key][1]["evidence"]}) for key in right)
    assert counts(scores["evidence"]) == (2 * len(gold), 2 * len(found), supported)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "fact"}, "choose from mention and concept"),
        ({"by": "concept", "scenario": 1}, "does not go with"),
        ({"train": [GOLD]}, "needs --by concept"),
        ({"by": "concept", "train": ["Only text."]}, "holds texts"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        klue_re.score([GOLD], [GOLD], **options)
