"""A trip out and back loses only what the format cannot hold, and writing names exactly that."""

import logging
import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_scripts import read, write
from data_scripts.formats.losses import Part

NO_CONCEPT = "relations of entities without a concept"
_MARKS = {Part.ATTRIBUTES, Part.GAPS, Part.SCORES, Part.SYMMETRY, Part.AFFIRMED, Part.DENIALS, Part.FIELDS}
# As docs/formats.md has it.
DOCUMENT_FORMATS = {
    "label-studio": {Part.GAPS, Part.FIELDS},
    "doccano": {Part.GAPS},
    "prodigy": {Part.GAPS},
    "inception": {Part.GAPS, Part.FIELDS, Part.COLUMNS, Part.GIVEN, Part.CONTROLS},
    "spert": {Part.GAPS, Part.SPACING},
    "docred": {Part.GAPS, Part.SPACING, Part.MENTIONS},
    "dygie": {*_MARKS, Part.SPACING, Part.CONCEPTS, Part.MENTIONS},
    "pubtator": {*_MARKS, Part.SPACING, Part.CONCEPTS, Part.MENTIONS, Part.COLUMNS, Part.GIVEN, NO_CONCEPT},
    "bioc": {Part.CONTROLS},
}
RECORD_FORMATS = {
    "opennre": {Part.FIELDS},
    "tacred": {Part.FIELDS, Part.SPACING},
    "fewrel": {Part.SPACING},
    "semeval": {Part.TYPES, Part.CONCEPTS, Part.AFFIRMED, Part.DENIALS, Part.FIELDS, Part.COLUMNS, Part.SPACING},
}

WORDS = ["Ann", "Acme", "솔빛전자에서", "😀", "é", "U.S.", '"a"', "<b>&", "x|y", r"\n", "it.", "a\x01b", "1"]
SPACES = [" "] * 12 + ["\n", "\r\n", "\t", "  ", "\xa0", ". ", ""]
texts = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(SPACES)), min_size=2, max_size=8).map(
    lambda pairs: "".join(word + space for word, space in pairs[:-1]) + pairs[-1][0]
)
names = st.sampled_from(["PER", "per:employee_of", "Used for", "소속", "a<b&c"])
ids = st.sampled_from(["7", "007", "notes/한 1.a"])
concepts = st.sampled_from(["Q1", "MESH:D1", "http://x.org/a", "Paris, Texas"])
assertions = st.sampled_from(["affirmed", "negated", "uncertain"])
own = st.sampled_from(["x", "-한 😀"])


def some(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


@st.composite
def spans(draw, text, most=1):
    letters = [at for at, letter in enumerate(text) if not (letter.isspace() or "\x01" in text[at : at + 2])]
    edges = sorted(draw(st.lists(st.sampled_from(letters), min_size=1, max_size=2 * most, unique=True)))
    return [[pair[0], pair[-1] + 1] for at in range(0, len(edges), 2) if (pair := edges[at : at + 2])]


@st.composite
def documents(draw):
    text, score = draw(texts), st.floats(0, 1)
    attributes = st.sampled_from([["Negated"], ["Tense=past", "Plural"]])
    entity = some(
        {"type": names, "spans": spans(text, 2)}, concept=concepts, attributes=attributes, score=score, by=own
    )
    entities = draw(st.lists(entity, min_size=1, max_size=5, unique_by=lambda one: (one["spans"][0][0], one["type"])))
    end = st.integers(0, len(entities) - 1)
    relation = some(
        {"subject": end, "object": end, "label": names},
        assertion=assertions,
        score=score,
        symmetric=st.just(True),
        by=own,
    )
    relations = draw(
        st.lists(relation, max_size=4, unique_by=lambda one: (one["subject"], one["object"], one["label"]))
    )
    document = {"text": text, "entities": entities, "relations": relations}
    return read([document | draw(some({"id": ids}, ward=own, given_entities=st.just(True)))])[0]


@st.composite
def records(draw):
    text = draw(texts).replace("\r", "")
    record = draw(
        some({"id": ids, "label": names | st.just("no_relation")}, assertion=assertions, ward=own, source=own)
    )
    for role in "subject", "object":
        [[start, end]] = draw(spans(text))
        place = {"word": text[start:end], "start_idx": start, "end_idx": end - 1}
        record[role] = place | draw(some({}, type=names, concept=concepts, by=own))
    return read([record | {"sentence": text}])[0]


def trip(rows, path, name):
    """The rows that come back, and what the message says was left out."""
    with patch.object(logging.getLogger("data_scripts.writing"), "warning") as warning:
        write(rows, path, name)
    said = warning.call_args[0][0].partition(": ")[2] if warning.called else ""
    return read(path), set(re.findall(r"(?:^|, )(.+?) \(\d+\)", said))


def squeezed(text):
    return re.sub(r"[\s\x01]", "", text)


def kept(lost, *parts):
    return tuple(value for part, value in parts if part not in lost)


def document_view(document, lost):
    """All that a document says, less the parts that are `lost`. Offsets count letters, which spacing does not move."""
    text = document["text"]

    def concept(one):
        return None if one.get("concept", "").startswith(f"{document['id']}#") else one.get("concept")

    def entity(one):
        edges = [len(squeezed(text[:at])) for span in one["spans"] for at in span]
        parts = (Part.GAPS, len(edges) > 2 and tuple(edges)), (Part.ATTRIBUTES, tuple(one["attributes"]))
        parts += (Part.CONCEPTS, concept(one)), (Part.SCORES, one.get("score")), (Part.FIELDS, one.get("by"))
        return edges[0], edges[-1], one["type"], *kept(lost, *parts)

    def relation(one):
        ends = [document["entities"][one[role]] for role in ("subject", "object")]
        if Part.MENTIONS in lost:
            return one["label"], *kept(lost, (Part.CONCEPTS, tuple(map(concept, ends))))
        parts = (Part.AFFIRMED, one.get("assertion")), (Part.SYMMETRY, one.get("symmetric"))
        parts += (Part.SCORES, one.get("score")), (Part.FIELDS, one.get("by"))
        return one["label"], *map(entity, ends), *kept(lost, *parts)

    def is_held(one):
        is_linked = all(
            document["entities"][one[role]].get("concept", ",").count(",") == 0 for role in ("subject", "object")
        )
        is_fact = one.get("assertion") in (None, "affirmed")
        return (is_fact or Part.DENIALS not in lost) and (is_linked or NO_CONCEPT not in lost)

    return {
        "id": document["id"],
        "text": squeezed(text) if lost & {Part.SPACING, Part.CONTROLS} else text,
        "entities": sorted(map(entity, document["entities"]), key=repr),
        "relations": {relation(one) for one in document["relations"] if is_held(one)},
        "columns": kept(lost, (Part.COLUMNS, document.get("ward")), (Part.GIVEN, document.get("given_entities"))),
    }


def record_view(record, lost):
    text, view = record["sentence"], [record["guid"], record["label"]]
    for one in record["subject_entity"], record["object_entity"]:
        view += [len(squeezed(text[: one["start_idx"]])), squeezed(one["word"])]
        view += kept(lost, (Part.TYPES, one["type"]), (Part.CONCEPTS, one.get("concept")), (Part.FIELDS, one.get("by")))
    columns = record.get("ward"), record["source"]
    parts = (Part.SPACING, text), (Part.AFFIRMED, record.get("assertion")), (Part.COLUMNS, columns)
    return [*view, squeezed(text), *kept(lost, *parts)]


@pytest.mark.parametrize("name", DOCUMENT_FORMATS)
@settings(max_examples=40)
@given(document=documents())
def test_documents(tmp_path_factory, name, document):
    [back], lost = trip([document], tmp_path_factory.getbasetemp() / "trip", name)
    assert lost <= DOCUMENT_FORMATS[name]
    assert document_view(back, lost) == document_view(document, lost)
    assert not lost or document_view(back, set()) != document_view(document, set())


@pytest.mark.parametrize("name", RECORD_FORMATS)
@settings(max_examples=40)
@given(record=records())
def test_records(tmp_path_factory, name, record):
    [plain] = read([{"sentence": "a b", "subject": "a", "object": "b", "label": "first"}])
    [_, *back], lost = trip([plain, record], tmp_path_factory.getbasetemp() / "trip", name)
    assert lost <= RECORD_FORMATS[name]
    assert [record_view(one, lost) for one in back] == [record_view(record, lost)] * (Part.DENIALS not in lost)
    assert not lost or [record_view(one, set()) for one in back] != [record_view(record, set())]
