"""The documents of a run."""

import logging
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from data_scripts import Data, InputError
from data_scripts.errors import as_input_error, suggest
from modeling_klue_re.text_sentences import homes_of, split_document

from ..corpus import Corpus
from ..splits import held_out_sentences
from .reach import crosses_sentences

logger = logging.getLogger(__name__)


def read_corpus(
    source: Data, validation_source: Data | None, *, share: float, language: str, reach: int | None
) -> Corpus:
    """Without a `validation_source`, this `share` of the passages is held out. `reach` is None until it is known."""
    train = _documents(source)
    if validation_source:
        _compare(train, validation := _documents(validation_source), str(validation_source))
        return Corpus(train=train, validation=validation, held_out=False)
    with as_input_error(source):
        # A model that reads across sentences needs them together, so only a document too long to hold out is cut.
        reads_across = crosses_sentences(train, language) if reach is None else reach
        least = share / 2 * sum(len(document["text"]) for document in train) if reads_across else 0
        passages = [passage for document in train for passage in _passages(document, language, least)]
    held = held_out_sentences({passage["text"] for passage in passages}, share)
    train, validation = ([one for one in passages if (one["text"] in held) == side] for side in (False, True))
    if not any(passage["entities"] for passage in train):
        raise InputError(f"{source} has too few entities to hold any out: give --validation_file")
    return Corpus(train=train, validation=validation, held_out=True)


def _documents(source: Data) -> list[Any]:
    if source.kind == "records":
        raise InputError(f"an extractor trains on documents with all their entities, and {source} holds none")
    documents = list(source.documents())
    if not any(document["entities"] for document in documents):
        raise InputError(f"{source} has no entities")
    return [document | {"id": str(number)} for number, document in enumerate(documents)]


def _passages(document: Any, language: str, least: float) -> Iterator[dict[str, Any]]:
    """The document in parts of at `least` so many characters, which no relation leaves."""
    sentences = split_document(document | {"relations": []}, language=language)
    homes = homes_of(sentences)
    joined: set[int] = set()
    for relation in document.get("relations", []):
        first, last = sorted((homes[relation["subject"]], homes[relation["object"]]))
        joined.update(range(first + 1, last + 1))
    firsts = [0] if sentences else []
    for at, sentence in enumerate(sentences[1:], 1):
        before, after = sentence.start - sentences[firsts[-1]].start, len(document["text"]) - sentence.start
        if at not in joined and min(before, after) >= least:
            firsts.append(at)
    relations: list[list[Any]] = [[] for _ in firsts]
    for relation in document.get("relations", []):
        relations[bisect(firsts, homes[relation["subject"]]) - 1].append(relation)
    for first, after, own in zip(firsts, [*firsts[1:], len(sentences)], relations, strict=False):
        start, end = sentences[first].start, sentences[after - 1].start + len(sentences[after - 1].text)
        numbers = {old: new for new, old in enumerate(old for one in sentences[first:after] for old in one.numbers)}
        yield {
            "id": f"{document['id']}:{first}",
            "text": document["text"][start:end],
            "entities": [_moved(document["entities"][number], -start) for number in numbers],
            "relations": [_renumbered(one, numbers, start, end) for one in own],
        }


def _moved(entity: Any, by: int) -> dict[str, Any]:
    spans = [[start + by, end + by] for start, end in entity["spans"]]
    return {name: entity[name] for name in ("text", "type", "attributes", "concept") if name in entity} | {
        "spans": spans
    }


def _renumbered(relation: Any, numbers: Mapping[int, int], start: int, end: int) -> dict[str, Any]:
    moved = relation | {role: numbers[relation[role]] for role in ("subject", "object")}
    if "evidence" in relation:
        spans = [[max(first, start) - start, min(last, end) - start] for first, last in relation["evidence"]]
        moved["evidence"] = [span for span in spans if span[0] < span[1]]
    return moved


def _compare(train: Sequence[Any], validation: Sequence[Any], source: str) -> None:
    def names(documents: Sequence[Any]) -> set[str]:
        types = {entity["type"] for document in documents for entity in document["entities"]}
        return types | {relation["label"] for document in documents for relation in document.get("relations", [])}

    for name in sorted(names(validation) - (known := names(train))):
        logger.warning(f"warning: {name!r} occurs in {source} but not in training{suggest(name, known)}")
