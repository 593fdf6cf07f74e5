"""The next rows to label, and the labels to check."""

import json
import shutil

import pytest
import tiny
from test_entailment import PAIRS, judge, schema  # noqa: F401

import klue_re
from data_scripts import InputError, prediction_row
from klue_re.labelling import out_of_fold, variety
from klue_re.labelling.pieces import LONGEST, pieces

TEXTS = ["The harbour closed at dawn", "The harbour closed at dawn!", "Quick foxes jump", "Seven violins were sold"]


def lines(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_doubt_decides_but_near_copies_and_what_is_labelled_come_last():
    assert variety.pick(TEXTS, [0.5, 0.4, 0.1, 0.3], [], 9) == [0, 3, 2, 1]
    assert variety.pick(TEXTS, [0.5, 0.4, 0.1, 0.3], TEXTS[1:2], 2) == [3, 2]
    assert sorted(variety.pick(TEXTS, [0, 0, 0, 0], [], 3))[1:] == [2, 3]


def test_more_are_picked_than_a_shortlist_holds(monkeypatch):
    monkeypatch.setattr(variety, "_SHORTLIST", 2)
    monkeypatch.setattr(variety, "_ROUND", 1)
    assert variety.pick(TEXTS, [0.5, 0.4, 0.1, 0.3], [], 4) == [0, 3, 2, 1]


def test_a_long_text_is_cut_between_sentences():
    text = "Title\n" + "Ann Lee works at Acme in Oslo. " * 150
    parts = [text[start:end] for start, end in pieces(text, (6, len(text)))]
    assert len(parts) == 3 and " ".join(parts) == text[6:].strip() and max(map(len, parts)) <= LONGEST


def test_the_pairs_that_a_model_doubts_are_picked_with_its_labels(trained):
    model, records = klue_re.load(trained), klue_re.read(tiny.VALIDATION)
    answers = {one["guid"]: one for one in model.predict(records)}
    blank = [record | {"label": None} for record in records]
    picked = klue_re.suggest(model, blank * 2, 10)
    assert all(one["label"] == answers[one["guid"]]["label"] for one in picked)
    assert (
        sum(one["score"] for one in picked) / 10 < sum(one["score"] for one in answers.values()) / len(answers) - 0.05
    )

    rest = {one["guid"] for one in records[50:]}
    assert {one["guid"] for one in klue_re.suggest(model, blank * 2, labelled=records[:50])} == rest
    assert {one["guid"] for one in klue_re.suggest(model, records[:50] + blank[50:])} == rest
    odd = tiny.record(label=None) | {"object_entity": tiny.entity("Ann works at Acme.", "Acme", "ALIEN")}
    assert len(klue_re.suggest(model, [odd, *blank[:3]], skip_bad_rows=True)) == 3
    with pytest.raises(InputError, match="labelled already"):
        klue_re.suggest(model, blank, labelled=records)


def test_paragraphs_of_raw_text_become_tasks(extractor, run, tmp_path):
    model, text = extractor("joint"), "La tos afecta el hígado.\n\nLa gripe afecta el piel.\n\nasma se llama anemia.\n"
    (notes := tmp_path / "notes.txt").write_text(text, "utf-8")
    done = tiny.write_jsonl(tmp_path / "done.jsonl", [{"text": "La tos afecta el hígado ."}])
    run("suggest", model, notes, "--labelled", done, "--format=label-studio", "--output_file", tmp_path / "tasks.json")
    tasks = klue_re.read(tmp_path / "tasks.json")
    assert {one["id"]: one["text"] for one in tasks} == {"notes@26": text[26:50], "notes@52": text[52:-1]}
    for task, expected in zip(tasks, klue_re.load(model).predict([one["text"] for one in tasks]), strict=True):
        assert len(task["relations"]) == len(expected["relations"]) > 0
    assert [one["text"] for one in lines(run("suggest", model, notes, "--whole_texts"))] == [text]
    table = [{"body": task["text"]} for task in tasks] + [{"body": "Nada."}]
    picked = klue_re.suggest(model, table, labelled=tmp_path / "tasks.json", columns={"text": "body"})
    assert [one["text"] for one in picked] == ["Nada."]


def test_a_pair_model_picks_among_documents_with_entities(trained, run, tmp_path):
    klue_re.write(tiny.VALIDATION, tmp_path / "all.json", format="label-studio")
    pool = [one | {"relations": []} for one in klue_re.read(tmp_path / "all.json")]
    picked = lines(run("suggest", trained, tiny.write_jsonl(tmp_path / "pool.jsonl", pool), "--count", 20))
    assert len(picked) == 20 and any(one["relations"] for one in picked)


def test_a_wrong_record_is_found_by_models_that_never_saw_it(trained, backbone, run, refusal, tmp_path, monkeypatch):
    verbs = {"works at": "employee", "and": "no_relation"}
    records = [
        tiny.record(f"Ann {verb} Acme {n}.", label=verbs[verb], guid=verb + str(n)) for verb in verbs for n in range(40)
    ]
    records[3]["label"], records[50]["label"] = "no_relation", "employee"
    data = tiny.write_jsonl(tmp_path / "data.jsonl", records)
    command = ["suggest", trained, data, "--work_dir", tmp_path / "folds", "--num_folds", 2]
    assert "--model_name_or_path" in refusal(*command)

    seen = []

    def train_once(rows, **flags):
        seen.append({row["sentence"] for row in rows})
        if len(seen) == 2:
            raise InputError("stopped")
        assert flags["learning_rate"] == 5e-3
        return klue_re.train(rows, **flags)

    monkeypatch.setattr(out_of_fold, "train", train_once)
    command += ["--model_name_or_path", backbone(), "--eval_strategy=no", "--save_strategy=no", "--max_steps=30"]
    assert "stopped" in refusal(*command)
    listed = lines(run(*command))
    assert len(seen) == 3 and seen[0].isdisjoint(seen[2])
    assert {one["guid"]: one["suggested_label"] for one in listed} == {"works at3": "employee", "and10": "no_relation"}
    assert not list(tmp_path.glob("folds/**/*.safetensors"))


def test_a_wrong_and_a_missing_relation_are_found_in_one_long_document(extractor, backbone, tmp_path):
    text, entities, relations = "", [], []
    for number in range(40):
        for word, kind in ("Ann", "PER"), ("works at", None), ("Acme", "ORG"), (f"{number}.\n\n", None):
            entities += [{"type": kind, "spans": [[len(text), len(text) + len(word)]]}] if kind else []
            text += f"{word} "
        relations.append({"subject": 2 * number, "object": 2 * number + 1, "label": "employee"})
    relations[1] |= {"subject": 3, "object": 2}
    document = {"id": "long", "text": text, "entities": entities, "relations": relations[1:]}
    flags = {"model_name_or_path": backbone("bert"), "max_steps": 25, "eval_strategy": "no", "save_strategy": "no"}
    listed = klue_re.wrong_labels(extractor("joint"), [document], num_folds=2, work_dir=tmp_path, **flags)
    expected = {"long:0:1": "employee", "long:2:3": "employee", "long:3:2": "no_relation"}
    assert {one["guid"]: one["suggested_label"] for one in listed} == expected


def test_a_schema_serves_as_the_model(judge, schema, run, tmp_path):  # noqa: F811
    (names := tmp_path / "names.csv").write_text("name,type\nAnn,person\nAcme,ORG\n")
    (notes := tmp_path / "notes.txt").write_text("Ann works at Acme.\n\nIt rains.\n")
    picked = lines(run("suggest", schema, notes, "--entailment_model", judge(), "--word_list", names))
    assert sorted(len(one["entities"]) for one in picked) == [0, 2]

    known = [one for one in PAIRS if one["label"] == "no_relation" or one["label"] in schema.read_text()][:40]
    data = tiny.write_jsonl(tmp_path / "data.jsonl", known)
    listed = lines(run("suggest", schema, data, "--entailment_model", judge(), "--work_dir", tmp_path / "folds"))
    assert listed and [one["doubt"] for one in listed] == sorted((one["doubt"] for one in listed), reverse=True)


def test_out_of_fold_predictions_need_no_training(run, tmp_path):
    records = [tiny.record(label=label, guid=str(at)) for at, label in enumerate(["a", "a", "no_relation"])]
    chances = [0.75, 0.25], [0.25, 0.75], [1.0, 0.0]
    rows = [prediction_row(*one, ["a", "no_relation"]) for one in zip(records, chances, strict=True)]
    files = tiny.write_jsonl(tmp_path / "oof.jsonl", rows[::-1]), tiny.write_jsonl(tmp_path / "data.jsonl", records)
    listed = [(one["guid"], one["suggested_label"], one["doubt"]) for one in lines(run("suggest", *files))]
    assert listed == [("2", "a", 1.0), ("1", "no_relation", 0.5)]


def test_the_folds_start_where_a_model_started(trained, tmp_path):
    model = shutil.copytree(trained, tmp_path / "model")
    summary = json.loads((model / "training_run.json").read_text())
    summary["identity"]["model_name_or_path"] = "user/backbone"
    (model / "training_run.json").write_text(json.dumps(summary))
    flags = out_of_fold.flags_like(str(model), {"num_train_epochs": 2})
    assert (flags["model_name_or_path"], flags["num_train_epochs"], flags["architecture"]) == (
        "user/backbone",
        2,
        "rbert",
    )


@pytest.mark.parametrize(
    ("data", "flags", "cause"),
    [
        (tiny.UNSEEN, "--count 0", "from 1 up"),
        (tiny.UNSEEN, "--cuont 3", "cuont is no option"),
        (tiny.UNSEEN, "--find wrong", "no labels to check"),
        (tiny.TRAIN, "--num_folds 1", "at least 2"),
        (tiny.TRAIN, "--find wrong --whole_texts", "whole_texts is no option"),
    ],
)
def test_a_mistake_is_named(trained, refusal, data, flags, cause):
    assert cause in refusal("suggest", trained, data, *flags.split())


def test_the_labelled_file_is_not_written_over(trained, refusal, tmp_path):
    done = shutil.copy(tiny.TRAIN, tmp_path)
    assert "also an input" in refusal("suggest", trained, tiny.UNSEEN, "--labelled", done, "--output_file", done)
