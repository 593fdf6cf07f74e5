"""Measure the rules for denial and doubt: `python -m benchmarks.assertions DATA`.

DATA holds the folders `nubes`, `conll04`, `klue-re` and `ehealth-kd`.
"""

import json
import re
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from data_scripts import read_documents, read_records
from modeling_klue_re.assertion import with_assertions
from modeling_klue_re.assertion_scopes import Scopes, Words
from modeling_klue_re.schema import Entity, Relation, Sentence, Span
from modeling_klue_re.text_sentences import split_document

HELD_OUT = Path(__file__).with_name("assertion_sentences.txt")
_FINDINGS = ("DISO", "PROC", "SUBS")


def pair(text: str, *spans: Span) -> Sentence:
    return Sentence(text, entities=[Entity((span,), "") for span in spans], relations=[Relation(0, 1, "")])


def marked_pair(marked: str) -> Sentence:
    """From `[Aspirin] does not cause [asthma].`"""
    parts = re.split(r"[\[\]]", marked)
    edges = list(accumulate(map(len, parts)))
    return pair("".join(parts), *zip(edges[::2], edges[1::2], strict=False))


def verdicts(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(str(one.assertion) for sentence in sentences for one in with_assertions(sentence).relations)


def nubes_findings(files: Sequence[Path]) -> Iterator[tuple[str, Span, bool, bool]]:
    """Each finding's line and span, whether a negation governs it, and whether the rules say so.

    The corpus marks only the findings that a cue governs, which would hide most false alarms. So the same words also
    count as a finding wherever else they occur.
    """
    documents = [document for file in files for document in read_documents(file)]
    terms = {one["text"].lower() for document in documents for one in document["entities"] if one["type"] in _FINDINGS}
    any_term = re.compile(rf"\b({'|'.join(map(re.escape, sorted(terms, key=len, reverse=True)))})\b", re.IGNORECASE)
    for document in documents:
        entities = document["entities"]
        denied = _denied(entities, document["relations"])
        marked = [tuple(one["spans"][0]) for one in entities if one["type"] in _FINDINGS]
        others = (match.span() for match in any_term.finditer(document["text"]))
        findings = marked + [(a, b) for a, b in others if not any(a < end and start < b for start, end in marked)]
        for sentence in split_document({"text": document["text"]}, language="es"):
            shift = sentence.start
            own = [(a - shift, b - shift) for a, b in findings if shift <= a < shift + len(sentence.text)]
            words = Words(sentence.text, [(a, min(b, len(sentence.text))) for a, b in own])
            scopes = Scopes(words, "es")
            for span in own:
                is_denied = any(start <= span[0] + shift < end for start, end in denied)
                yield sentence.text, span, is_denied, scopes.of_entity(words.within(span)) == "negated"


def _denied(entities: Sequence[Any], relations: Sequence[Any]) -> list[Span]:
    """The scopes of negation cues, with their detached parts."""
    cues = {number for number, entity in enumerate(entities) if entity["type"].startswith("Neg")}
    scopes = {one["object"] for one in relations if one["label"] == "Scope" and one["subject"] in cues}
    parts = [{one["subject"], one["object"]} for one in relations if one["label"] == "DiscScope"]
    return [span for end in scopes.union(*filter(scopes.intersection, parts)) for span in entities[end]["spans"]]


def nubes_scores(files: Sequence[Path]) -> dict[str, float]:
    counts = Counter((truth, guess) for *_, truth, guess in nubes_findings(files))
    right, missed, wrong = counts[True, True], counts[True, False], counts[False, True]
    scores = {"precision": right / (right + wrong), "recall": right / (right + missed)}
    scores["f1"] = 2 * right / (2 * right + missed + wrong)
    return {"findings": counts.total(), "negated": right + missed} | {k: round(v, 3) for k, v in scores.items()}


def held_out() -> dict[str, Counter[str]]:
    """The verdicts on the sentences of each language and label."""
    results: dict[str, Counter[str]] = {}
    for line in HELD_OUT.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            language, label, marked = line.split(maxsplit=2)
            results.setdefault(f"{language} {label}", Counter()).update(verdicts([marked_pair(marked)]))
    return results


def conll04(file: Path) -> Iterator[Sentence]:
    for row in json.loads(file.read_bytes()):
        starts = [0, *accumulate(len(word) + 1 for word in row["tokens"])]
        entities = [Entity(((starts[one["start"]], starts[one["end"]] - 1),), "") for one in row["entities"]]
        relations = [Relation(one["head"], one["tail"], one["type"]) for one in row["relations"]]
        yield Sentence(" ".join(row["tokens"]), entities=entities, relations=relations)


def klue(file: Path) -> Iterator[Sentence]:
    for row in read_records(file):
        if row["label"] != "no_relation":
            ends = row["subject_entity"], row["object_entity"]
            yield pair(row["sentence"], *((end["start_idx"], end["end_idx"] + 1) for end in ends))


def ehealth(file: Path) -> Iterator[Sentence]:
    """Without their attributes, which would overrule the rules."""
    for document in read_documents(file):
        entities = [entity | {"attributes": []} for entity in document["entities"]]
        yield from split_document(document | {"entities": entities}, language="es")


def milliseconds(sentences: Sequence[Sentence]) -> float:
    """Of processor time, for each sentence."""
    start = time.process_time()
    verdicts(sentences)
    return round(1000 * (time.process_time() - start) / len(sentences), 2)


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.assertions", description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data

    files = sorted((data / "nubes").glob("*.ann"))
    print("nubes, the half for choosing:", nubes_scores(files[::2]))
    print("nubes, the half for reporting:", nubes_scores(files[1::2]))
    for name, counts in held_out().items():
        print(f"model-labelled, {name}:", dict(counts))
    corpora = {
        "conll04": list(conll04(data / "conll04/test.json")),
        "KLUE-RE": list(klue(data / "klue-re/klue-re-v1.1_dev.json.gz")),
        "eHealth-KD": list(ehealth(data / "ehealth-kd/2020-sized/test.ann")),
    }
    for name, sentences in corpora.items():
        print(f"gold relations of {name}:", dict(verdicts(sentences)), f"{milliseconds(sentences)} ms a sentence")
    for repeats in 100, 1000, 10000:
        long = marked_pair("[Aspirin] " + "does not cause pain, fever or cough and " * repeats + "treats [gout].")
        print(f"one sentence of {len(long.text.split())} words: {milliseconds([long])} ms")


if __name__ == "__main__":
    main()
