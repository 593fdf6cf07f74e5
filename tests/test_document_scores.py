import json

import evaluate
import pytest
from documents import write_brat

from data_scripts import read_documents
from data_scripts.document_metric import METRIC_PATH

TEXT = "El dolor agudo es algia y afecta la piel.\nSin nada.\n"
GOLD = """\
T1\tConcept 3 8;9 14\tdolor agudo
T2\tConcept 18 23\talgia
T3\tAction 26 32\tafecta
T4\tConcept 36 40\tpiel
A1\tNegated T3
*\tsame-as T1 T2
R1\tsubject Arg1:T3 Arg2:T1
R2\ttarget Arg1:T3 Arg2:T4
"""
PREDICTED = """\
T1\tConcept 3 14\tdolor agudo
T2\tConcept 18 23\talgia
T3\tAction 26 32\tafecta
T4\tConcept 33 40\tla piel
T5\tConcept 46 50\tnada
R1\tsame-as Arg1:T2 Arg2:T1
R2\tsubject Arg1:T3 Arg2:T2
R3\ttarget Arg1:T3 Arg2:T4
R4\ttarget Arg1:T3 Arg2:T4
"""


@pytest.fixture
def files(tmp_path):
    return write_brat(tmp_path / "gold", TEXT, GOLD), write_brat(tmp_path / "predicted", TEXT, PREDICTED)


def test_the_challenge_forgives_what_strict_scores_do_not(run, files):
    lenient = json.loads(run("score", *files, "--scenario", 1).out)
    counts = {"correct_A": 3, "partial_A": 1, "correct_B": 3}
    assert {name: value for name, value in lenient.items() if value and "_" in name} == counts
    assert lenient["f1"] == pytest.approx(6.5 / 7)

    strict = json.loads(run("score", *files).out)
    tallies = {kind: [strict[kind][name] for name in ("gold", "predicted", "correct")] for kind in list(strict)[-3:]}
    assert tallies == {"entities": [4, 5, 3], "relations": [3, 3, 1], "attributes": [1, 0, 0]}
    assert strict["f1"] == pytest.approx(8 / 15)
    assert strict["relations"]["by_type"]["same-as"]["f1"] == 1


@pytest.mark.parametrize("scenario", [None, 2, 3])
def test_the_metric_agrees_with_the_command(run, files, scenario):
    gold, predicted = map(read_documents, files)
    scores = evaluate.load(METRIC_PATH).compute(predictions=predicted, references=gold, scenario=scenario)
    assert scores == json.loads(run("score", *files, *(["--scenario", scenario] if scenario else [])).out)


def test_sentences_pair_by_their_letters(run, refusal, files, tmp_path):
    lacking = write_brat(tmp_path / "lacking", "SIN NADA\r\n", "")
    out, err = run("score", files[0], lacking, "--scenario", 2)
    assert json.loads(out)["missing_A"] == 4 and "lacks 1 gold" in err
    assert "'Otra cosa.'" in refusal("score", files[0], write_brat(tmp_path / "other", "Otra cosa.", ""))


def test_space_around_a_line_or_an_entity_does_not_count(run, tmp_path):
    gold = write_brat(tmp_path / "gold", "el asma duele", "T1\tX 3 8\tasma ")
    predicted = write_brat(tmp_path / "predicted", "  el asma duele", "T1\tX 5 9\tasma")
    assert json.loads(run("score", gold, predicted).out)["f1"] == 1


def test_folders_pair_by_name(run, refusal, tmp_path):
    for folder, names in {"gold": "ab", "predicted": "ab", "few": "b"}.items():
        for name in names:
            write_brat(tmp_path / folder / name, TEXT, GOLD if folder == "gold" or name == "a" else "")
    assert json.loads(run("score", tmp_path / "gold", tmp_path / "predicted").out)["recall"] == 0.5
    assert "'a'" in refusal("score", tmp_path / "gold", tmp_path / "few")


def test_a_relation_may_join_two_lines_and_a_symmetric_one_from_either(run, tmp_path):
    entities = "T1\tX 0 2\tab\nT2\tX 3 5\tcd\nT3\tX 6 8\tab\n"
    gold = write_brat(tmp_path / "gold", "ab\ncd\nab", f"{entities}*\tsame T1 T2\nR1\tr Arg1:T2 Arg2:T1\n")
    found = write_brat(tmp_path / "found", "ab\ncd\nab", f"{entities}*\tsame T2 T1\nR1\tr Arg1:T2 Arg2:T3\n")
    by_type = json.loads(run("score", gold, found).out)["relations"]["by_type"]
    assert {label: one["correct"] for label, one in by_type.items()} == {"same": 1, "r": 0}
