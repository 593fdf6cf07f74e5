"""Documents for the tests of graphs, written with marks: `[Ann Lee|PER]`, or `[Ann Lee|PER|Q1]` with a concept."""

import re

HOSTILE = "</script><img src=x onerror=document.title='run'>]]>&amp;\"\\\";=1,'😀"


def document(marked, *relations, id="d"):
    """A relation is `(subject, label, object)`, and may have a dict of further fields at its end."""
    text, entities = "", []
    for words, kind, concept, plain in re.findall(r"\[([^|]+)\|(\w+)\|?([^]]*)]|([^[]+)", marked):
        if words:
            entities.append({"type": kind, "spans": [[len(text), len(text + words)]], "concept": concept})
        text += words + plain
    relations = [{"subject": a, "label": label, "object": b, **dict(*more)} for a, label, b, *more in relations]
    return {"id": id, "text": text, "entities": entities, "relations": relations}


def hostile_document(words=HOSTILE):
    """With `words` as a name, a type, a label, a concept and an id."""
    text = f"First. 😀 {words} meets\n한도윤."
    first = {"type": words, "spans": [[9, 9 + len(words)]], "concept": words}
    entities = [first, {"type": "PER", "spans": [[len(text) - 4, len(text) - 1]]}]
    relation = {"subject": 0, "object": 1, "label": words, "score": 0.25, "assertion": "affirmed"}
    return {"id": words, "text": text, "entities": entities, "relations": [relation]}


def stated(score, assertion="affirmed"):
    return {"score": score, "assertion": assertion}


CLINIC = [
    document("Hello. [Aspirin|Drug|MESH:1] causes [ulcers|Illness].", (0, "causes", 1, stated(0.6)), id="a"),
    document("[ASA|Drug|MESH:1] brings on [Ulcers|Illness].", (0, "causes", 1, stated(0.9)), id="b"),
    document("[Aspirin|Drug] does not cause [asthma|Illness].", (0, "causes", 1, stated(0.8, "negated")), id="c"),
    document("[Aspirin|Drug] may cause [gout|Illness].", (0, "causes", 1, stated(0.4, "uncertain")), id="d"),
    document("[Aspirin|Drug] verursacht kein [Fieber|Illness].", (0, "causes", 1, stated(0.7, None)), id="e"),
    document("[Warfarin|Drug] clashes with [aspirin|Drug].", (0, "interacts", 1, {"symmetric": True}), id="f"),
]
