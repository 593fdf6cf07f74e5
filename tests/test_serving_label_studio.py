"""The requests are shaped as Label Studio 1.23 sends them, and the suggestions are read back as its export is."""

import pytest
from serving import JSON, nearly, serving
from tiny import VALIDATION

import klue_re
from data_scripts.formats.label_studio import to_result
from data_scripts.formats.label_studio_config import labelling_config
from data_scripts.rows.pairs import as_document
from klue_re.serving import app, gate
from klue_re.serving.label_studio import Project

TEXT = "😀\nLa gripe afecta el pulmón."
CONFIG = """<View>
  <Text name="title" value="$title"/>
  <View><Text name="note" value="$body"/></View>
  <Labels name="things" toName="note"><Label value="A thing" alias="Concept"/></Labels>
  <Labels name="verbs" toName="note"><Label value="Action"/></Labels>
  <Relations><Relation value="subject"/><Relation value="target"/></Relations>
</View>"""


@pytest.fixture(scope="module")
def model(extractor):
    return klue_re.load(extractor("joint"), precision="fp32")


@pytest.fixture(scope="module")
def client(model):
    with serving(model) as client:
        yield client


def suggestions(client, tasks, config):
    tasks = [{"id": 7, "project": 1, "annotations": [], "predictions": []} | task for task in tasks]
    params = {"login": None, "password": None, "context": None}
    status, answer = client.call(
        "/predict", {"tasks": tasks, "project": "1.2", "label_config": config, "params": params}
    )
    assert status == 200, answer
    return answer["results"]


def read_back(text, suggestion):
    return klue_re.read([{"data": {"text": text}, "predictions": [suggestion]}])[0]


def triples(document):
    words = [entity["text"] for entity in document["entities"]]
    return {(words[one["subject"]], one["label"], words[one["object"]]) for one in document["relations"]}


def test_suggestions_use_the_names_of_the_project_s_config(client, model):
    status, setup = client.call("/setup", {"project": "1.2", "schema": CONFIG, "extra_params": None})
    assert status == 200 and setup["model_version"] == client.call("/health")[1]["model_version"]
    found, empty = suggestions(client, [{"data": {"title": "tos", "body": TEXT}}, {"data": {"body": None}}], CONFIG)
    regions = [(one["from_name"], one["to_name"], one["value"]["text"]) for one in found["result"] if "value" in one]
    assert {("things", "note", "gripe"), ("verbs", "note", "afecta")} <= set(regions)
    assert ("afecta", "target", "pulmón") in triples(read_back(TEXT, found)) == triples(model.predict([TEXT])[0])
    assert 0 < found["score"] <= 1 and empty == {"result": [], "score": None, **setup}
    assert client.call("/webhook", {"action": "ANNOTATION_CREATED"})[0] == 200


def test_the_text_may_be_nested_and_a_task_without_it_is_refused(client, monkeypatch, caplog):
    monkeypatch.setattr(gate.logger, "handlers", [caplog.handler])
    nested = suggestions(client, [{"data": {"doc": [{"body": TEXT}]}}], CONFIG.replace("$body", "$doc[0].body"))
    assert nested[0]["result"] and nested == suggestions(client, [{"data": {"body": TEXT}}], CONFIG)
    body = {"tasks": [{"id": 7, "data": {"text": TEXT}}], "label_config": CONFIG}
    status, _ = client.call("/predict", body, JSON | {"User-Agent": "heartex/1.23"})
    assert status == 422 and "$body, but task 7 has only the fields 'text'" in caplog.text


def test_a_pair_model_relates_the_entities_that_a_task_has(trained):
    model = klue_re.load(trained, precision="fp32")
    documents = [as_document(row | {"label": None}, "no_relation") for row in klue_re.read(VALIDATION)]
    expected = next(one for one in model.predict(documents) if one["relations"])
    data, marked = {"text": expected["text"]}, [{"result": to_result(expected | {"relations": []})}]
    tasks = [{"data": data, "annotations": marked}, {"data": data, "predictions": marked}, {"data": data}]
    with serving(model) as client:
        *found, bare = suggestions(client, tasks, labelling_config(model.tokenizer.entity_types, model.labels))
    assert [one["result"] for one in found] == nearly([to_result(expected)] * 2) and bare["result"] == []


def test_only_what_the_config_can_show_is_suggested():
    entities = [
        {"text": word, "type": kind, "spans": [[2 * at, 2 * at + 1]], "attributes": ["Negated"], "concept": "Q1"}
        for at, (word, kind) in enumerate(zip("abc", ("Other", "Concept", "Action"), strict=True))
    ]
    relations = [
        {"subject": subject, "object": object_, "label": label, "assertion": assertion}
        for subject, object_, label, assertion in [
            (0, 1, "subject", None),
            (2, 1, "target", "affirmed"),
            (2, 1, "causes", None),
            (1, 2, "subject", "negated"),
        ]
    ]
    document = {"text": "a b c", "entities": entities, "relations": relations}
    narrow = Project(CONFIG).prediction(document)
    assert [item["type"] for item in narrow["result"]] == ["labels", "labels", "relation"]
    assert triples(read_back("a b c", narrow)) == {("c", "target", "b")}
    whole = labelling_config(["Other", "Concept", "Action"], ["subject", "target", "causes"], ["Negated"])
    assert Project(whole).prediction(document)["result"] == to_result(document)


def test_the_log_says_once_what_a_config_lacks(client, monkeypatch, caplog):
    monkeypatch.setattr(app.logger, "handlers", [caplog.handler])
    monkeypatch.setattr(app.logger, "propagate", False)
    for _ in range(2):
        client.call("/setup", {"schema": CONFIG.replace("Action", "Verb")})
    [message] = caplog.messages
    assert "lacks Action, causes, same-as, (negated), (uncertain)," in message


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("<View>", "not XML"),
        ('<View><Image name="image" value="$image"/></View>', "needs a <Text>"),
        (CONFIG.replace('"$body"', '"$body" valueType="url"'), "no link is fetched"),
    ],
    ids=range(3),
)
def test_a_config_that_cannot_work_is_refused_and_logged(client, monkeypatch, caplog, config, cause):
    monkeypatch.setattr(gate.logger, "handlers", [caplog.handler])
    status, answer = client.call("/setup", {"schema": config}, JSON | {"User-Agent": "heartex/1.23"})
    assert status == 422 and cause in answer["detail"] and cause in caplog.text
