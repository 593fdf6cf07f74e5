"""Random insertion, deletion, swap and synonym replacement, on the words outside the entities."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from data_scripts import Entity, Record

OPERATIONS = ("insert", "delete", "swap", "synonym")


def synonym_table(lines: Iterable[str]) -> dict[str, list[str]]:
    """Each line is a group of words of one meaning, between commas, semicolons or tabs."""
    table: dict[str, list[str]] = {}
    for line in lines:
        group = [word for cell in re.split("[,;\t]", line) if (word := cell.strip())]
        for word in group:
            table.setdefault(word, []).extend(other for other in group if other != word)
    return {word: others for word, others in table.items() if others}


@dataclass
class _Word:
    """A free word, or with `start`, a stretch that holds an entity and stays as it is."""

    text: str
    start: int | None = None


@dataclass(frozen=True)
class WordEditor:
    """Each variant gets one of `operations`, on a share `rate` of the free words and at least one."""

    operations: Sequence[str]
    rate: float
    synonyms: Mapping[str, Sequence[str]]
    random: random.Random

    def vary(self, record: Record) -> Record:
        words = _words(record)
        operation = self.random.choice(self.operations)
        for _ in range(max(round(self.rate * sum(word.start is None for word in words)), 1)):
            self._edit(words, operation)
        subject, object_ = (_moved(entity, words) for entity in (record["subject_entity"], record["object_entity"]))
        sentence = " ".join(word.text for word in words)
        return {**record, "sentence": sentence, "subject_entity": subject, "object_entity": object_}

    def _edit(self, words: list[_Word], operation: str) -> None:
        free = [index for index, word in enumerate(words) if word.start is None]
        known = [index for index in free if words[index].text in self.synonyms]
        if operation == "delete" and free:
            del words[self.random.choice(free)]
        elif operation == "swap" and len(free) > 1:
            one, other = self.random.sample(free, 2)
            words[one], words[other] = words[other], words[one]
        elif operation == "synonym" and known:
            index = self.random.choice(known)
            words[index] = self._synonym(words[index])
        elif operation == "insert" and free:
            words.insert(self.random.randint(0, len(words)), self._synonym(words[self.random.choice(known or free)]))

    def _synonym(self, word: _Word) -> _Word:
        return _Word(self.random.choice(self.synonyms.get(word.text, [word.text])))


def _words(record: Record) -> list[_Word]:
    """Split at spaces outside the entities, so that a particle or a comma stays with its entity."""
    sentence = record["sentence"]
    held = {
        at
        for one in (record["subject_entity"], record["object_entity"])
        for at in range(one["start_idx"], one["end_idx"] + 1)
    }
    solid = "".join("_" if at in held else letter for at, letter in enumerate(sentence))
    spans = (match.span() for match in re.finditer(r"\S+", solid))
    return [_Word(sentence[start:end], None if held.isdisjoint(range(start, end)) else start) for start, end in spans]


def _moved(entity: Entity, words: Sequence[_Word]) -> Entity:
    at = 0
    for word in words:
        if word.start is not None and word.start <= entity["start_idx"] < word.start + len(word.text):
            shift = at - word.start
        at += len(word.text) + 1
    return {**entity, "start_idx": entity["start_idx"] + shift, "end_idx": entity["end_idx"] + shift}
