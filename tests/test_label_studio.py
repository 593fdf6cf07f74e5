"""Label Studio's exports, and what we give it to import.

`exports/label-studio.json` was exported by Label Studio 1.23.2, and is model-labelled. Its first task is a prediction
of ours, to which an entity and a negated relation that points left were added in the browser. The second was accepted
as it was imported, and the third as `klue-re serve` suggested it.
"""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from data_scripts import InputError, read, stream, write
from data_scripts.formats.label_studio import to_result
from data_scripts.formats.label_studio_config import labelling_config

EXPORT = Path(__file__).with_name("exports") / "label-studio.json"
TEXT = "😀 Ann joined Acme\nInc today."


def region(name, start, end, words, *labels):
    value = {"start": start, "end": end, "text": words, "labels": list(labels)}
    return {"id": name, "type": "labels", "from_name": "label", "to_name": "text", "value": value}


def arrow(direction, *labels):
    return {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, "labels": list(labels)}


REGIONS = [region("a", 2, 5, "Ann", "PER"), region("b", 13, 21, r"Acme\nInc", "ORG")]


def task(*result, **more):
    return {"id": 7, "data": {"text": TEXT}, "annotations": [{"result": list(result)}]} | more


def triples(document):
    words = [entity["text"] for entity in document["entities"]]
    return [(words[one["subject"]], one["label"], words[one["object"]]) for one in document["relations"]]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (arrow("right", "at"), [("Ann", "at", "Acme\nInc")]),
        (arrow("left", "employs"), [("Acme\nInc", "employs", "Ann")]),
        (arrow("right", "at", "(negated)", "runs"), [("Ann", "at", "Acme\nInc"), ("Ann", "runs", "Acme\nInc")]),
        (arrow("right"), [("Ann", "related", "Acme\nInc")]),
    ],
)
def test_directions_and_labels(drawn, expected):
    assert triples(read([task(drawn, *REGIONS)])[0]) == expected


def test_both_directions_are_one_symmetric_relation():
    [relation] = read([task(*REGIONS, arrow("bi", "knows", "(uncertain)"))])[0]["relations"]
    assert relation == {"subject": 0, "object": 1, "label": "knows", "symmetric": True, "assertion": "uncertain"}


def test_offsets_in_utf16_and_space_caught_by_the_mouse():
    [document] = read([task(region("a", 3, 7, "Ann ", "PER"))])
    assert (document["id"], document["entities"][0]["spans"]) == ("7", [[2, 5]])


def test_only_finished_annotations_are_data(run, tmp_path):
    def annotation(label, day, **more):
        return {"result": [*REGIONS, arrow("right", label)], "updated_at": f"2026-01-0{day}T00:00:00Z", **more}

    tasks = [
        task(annotations=[annotation("new", 2), annotation("old", 1), annotation("no", 3, was_cancelled=True)]),
        task(annotations=[annotation("true", 1, ground_truth=True), annotation("new", 2)]),
        task(annotations=[annotation("no", 1, was_cancelled=True)]),
        task(annotations=[], drafts=[annotation("no", 1)], predictions=[annotation("no", 1)]),
    ]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    printed = run("convert", path)
    assert [json.loads(line)["relations"][0]["label"] for line in printed.out.splitlines()] == ["new", "true"]
    assert "nobody has finished them: 2" in printed.err
    assert len(list(stream(path, annotated=False).documents(annotated=False))) == 4


def test_the_labelled_field_is_found_by_its_words():
    [document] = read([task(*REGIONS, data={"body": TEXT, "summary": "Somebody has a new job. " * 3})])
    assert (document["text"], "summary" in document) == (TEXT, True)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (task(region("a", 6, 9, "Ann", "PER")), "an entity is 'Ann', but its offsets 6 to 9 hold 'joi'"),
        (task(REGIONS[0], arrow("right", "at")), "a relation points to 'b', which is no entity"),
    ],
)
def test_a_bad_task_is_named(tmp_path, second, message):
    (path := tmp_path / "export.json").write_text(json.dumps([task(*REGIONS), second]))
    with pytest.raises(InputError, match=f"export.json: 1 of 2 rows.*\n  row 2: {message}"):
        read(path)


def test_the_minimal_export_is_refused(tmp_path):
    row = {"text": TEXT, "id": 1, "label": [REGIONS[0]["value"]], "annotator": 1, "annotation_id": 1, "lead_time": 2}
    (path := tmp_path / "min.json").write_text(json.dumps([row]))
    with pytest.raises(InputError, match=r"min\.json: .*JSON-MIN export, which has no relations"):
        read(path)


def test_the_config_has_every_name_that_a_result_uses(tmp_path):
    [document] = read([task(*REGIONS, arrow("right", 'a<b & "c"', "(negated)"))])
    document["entities"][0] |= {"concept": "Q1", "attributes": ["Plural"]}
    write([document], tmp_path / "config.xml", "label-studio-config")
    config = (tmp_path / "config.xml").read_text()
    assert config == labelling_config(["ORG", "PER"], ['a<b & "c"'], ["Plural"])
    tags = {tag.get("name"): {child.get("value") for child in tag} for tag in ElementTree.fromstring(config)}
    for item in to_result(document):
        values = item.get("value", item)
        assert {*values.get("labels", []), *values.get("choices", [])} <= tags[item.get("from_name")]


def test_two_arrows_on_one_pair_start_from_different_ends():
    [document] = read([task(*REGIONS, arrow("right", "at", "(negated)"), arrow("right", "founded"))])
    drawn = [(one["from_id"], one["direction"]) for one in to_result(document) if one["type"] == "relation"]
    assert drawn == [("e0", "right"), ("e1", "left")]


def test_a_real_export():
    corrected, accepted, suggested = read(EXPORT)
    assert triples(corrected) == [
        ("Glassport Marine", "org:founded_by", "Nadia Ferris"),
        ("Theo Lambert", "per:employee_of", "Glassport Marine"),
    ]
    assert [one.get("assertion") for one in corrected["relations"]] == ["affirmed", "negated"]
    assert corrected["entities"][3] == {"text": "Theo Lambert", "type": "PER", "spans": [[45, 57]], "attributes": []}
    assert accepted["entities"][0] == {
        "text": "Mara Quinn",
        "type": "PER",
        "spans": [[8, 18]],
        "attributes": ["Quoted"],
    }
    assert (accepted["id"], accepted["entities"][3]["concept"]) == ("b", "Q585")
    assert triples(suggested) == [("Kestrel Foods", "org:founded_by", "Ivo Petrov")]


def test_a_model_trains_on_a_real_export_and_writes_the_next_tasks(run, backbone, tmp_path):
    data = ["--train_file", EXPORT, "--validation_file", EXPORT, "--model_name_or_path", backbone("bert")]
    run("train", *data, "--architecture", "joint", "--max_steps", "1", "--output_dir", tmp_path)
    tasks = json.loads(run("predict", tmp_path, EXPORT, "--format", "label-studio").out)
    assert [entity["text"] for entity in read(tasks)[2]["entities"]] == ["Ivo Petrov", "Kestrel Foods"]
