"""The schema file."""

import json

import pytest

from data_scripts import InputError
from data_scripts.ontology import RelationType, is_schema, read_ontology

SCHEMA = """\
entities:
  PER: a person
  ORG: a company
  LOC:
relations:
  works_for:
    description: has a job there
    subject: PER
    object: [ORG, LOC]
    phrases:
      - {subject} works for {object}  # needs no quotes
      - "{object} employs {subject}"
  born_in: {Subject} was born in { object }: it's so
  no: a name that is no boolean
  knows:
"""


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "schema.yaml").write_bytes(text.encode(encoding))
    return read_ontology(path)


def test_a_schema_is_read_as_people_write_it(tmp_path):
    schema = read(tmp_path, SCHEMA)
    phrases = ("{subject} works for {object}", "{object} employs {subject}")
    assert list(schema.relations.values()) == [
        RelationType("works_for", "has a job there", ("PER",), ("ORG", "LOC"), phrases),
        RelationType("born_in", phrases=("{subject} was born in {object}: it's so",)),
        RelationType("no", "a name that is no boolean"),
        RelationType("knows"),
    ]
    assert schema.entity_types == {"PER": "a person", "ORG": "a company", "LOC": ""}
    assert read_ontology(schema.as_dict()) == schema
    assert read(tmp_path, json.dumps(schema.as_dict(), indent="\t")) == schema
    assert read(tmp_path, SCHEMA.replace("\n", "\r\n"), "utf-16") == schema
    assert read(tmp_path, "```yaml\n" + SCHEMA.replace("  ", "\t").replace(": ", ":\xa0") + "```") == schema


def test_lists_serve_as_mappings_do():
    listed = read_ontology({"relations": ["a", {"name": "b", "subject": "X, Y"}, {"c": {"object": "Z"}}]})
    assert listed == read_ontology({"relations": {"a": None, "b": {"subject": ["X", "Y"]}, "c": {"object": "Z"}}})
    assert list(listed.entity_types) == ["X", "Y", "Z"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rate: 1", "lists no relations"),
        ("relations: [a", "not valid YAML"),
        ("relations:\n  a:\n  a:", "'a' stands in it 2 times"),
        ("relations: [a, A]", "keep one spelling"),
        ("relations: [no_relation]", "leave out no_relation"),
        ("relations:\n  a:\n    subjet: X", "the nearest is 'subject'"),
        ("relations:\n  a: {head} is {tail}", "a phrase needs {subject} and {object}"),
        ("entities: [PER]\nrelations:\n  a:\n    subject: PERS", "the nearest is 'PER'"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=r"schema\.yaml: ") as error:
        read(tmp_path, text)
    assert cause in str(error.value)


def test_a_folder_is_no_schema(tmp_path):
    (tmp_path / "model.json").mkdir()
    assert [is_schema(one) for one in ("a.YML", {}, "user/name", tmp_path / "model.json")] == [True, True, False, False]
