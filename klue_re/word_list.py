"""Finds entities by their names, from the user's lists."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import regex

from data_scripts import Data, InputError
from data_scripts.formats.source import read_lines
from data_scripts.rows.cells import as_name
from data_scripts.rows.columns import Columns
from data_scripts.schema import UNTYPED
from modeling_klue_re.extraction_tagger import Tagger
from modeling_klue_re.pair_input import spelled_as_in
from modeling_klue_re.schema import Entity, Sentence, Span
from modeling_klue_re.text_reading import UNSPACED, read
from modeling_klue_re.text_sentences import MAX_ENTITIES

_COLUMNS = Columns(
    {"name": ["name", "word", "term", "entity", "text"], "type": ["type", "label"]}, [["name"], ["type"]]
)
# In these scripts a name may end within a word, as before a Korean particle, so each letter is a unit.
_BY_LETTER = rf"[\p{{Hangul}}{UNSPACED}]"
_UNIT = regex.compile(rf"(?V1)(?={_BY_LETTER})\X|[\w--{_BY_LETTER}]+|\S")
_WITHIN_KOREAN = regex.compile(r"(?<=\p{Hangul})\p{Hangul}")
_LONGEST_SENTENCE = 2000  # characters

type Key = tuple[str, ...]


class WordList:
    """The longest name wins. Case is ignored but for acronyms, so that `WHO` does not find "who".

    Args:
        names: each with its type. Of a name that has two, the first counts.
        tagger: a model that finds what the list does not have.
    """

    def __init__(self, names: Iterable[tuple[str, str]], tagger: Tagger | None = None) -> None:
        self.tagger, self.fallback = tagger, tagger and tagger.fallback
        self._types: dict[Key, str] = {}
        for name, entity_type in names:
            units = _key(_UNIT.findall(name))
            self._types.setdefault(units if _is_acronym(name) else _folded(units), entity_type)
        self._openings = {_folded(key[:length]) for key in self._types for length in range(1, len(key) + 1)}
        self.types: list[str | None] = [*dict.fromkeys(self._types.values()), *(tagger.types if tagger else ())]

    def too_long(self, text: str) -> bool:
        return self.tagger.too_long(text) if self.tagger else len(text) > _LONGEST_SENTENCE

    def find(self, sentences: Sequence[Sentence]) -> list[list[Entity]]:
        found = [list(self.matches(sentence.text)) for sentence in sentences]
        for listed, tagged in zip(found, self.tagger.find(sentences) if self.tagger else (), strict=False):
            listed.extend(
                [new for new in tagged if all(new.end <= one.start or one.end <= new.start for one in listed)]
            )
        return [sorted(entities)[:MAX_ENTITIES] for entities in found]

    def classify(self, sentences: Sequence[Sentence], spans: Sequence[Span]) -> Iterator[tuple[str, bool]]:
        guesses = self.tagger.classify(sentences, spans) if self.tagger else [("", True)] * len(spans)
        for sentence, span, guess in zip(sentences, spans, guesses, strict=True):
            listed = self._type_of(_key(_UNIT.findall(read(sentence.text[slice(*span)]).text)))
            yield (listed, True) if listed else guess

    def matches(self, text: str) -> Iterator[Entity]:
        reading = read(text)
        units = list(_UNIT.finditer(reading.text))
        keys, done = _key(unit[0] for unit in units), 0
        for first, unit in enumerate(units):
            if first < done or _WITHIN_KOREAN.match(reading.text, unit.start()):
                continue
            end, longest = first + 1, None
            while end <= len(units) and _folded(keys[first:end]) in self._openings:
                if entity_type := self._type_of(keys[first:end]):
                    done, longest = end, entity_type
                end += 1
            if longest:
                yield Entity.at(*reading.as_given((unit.start(), units[done - 1].end())), longest)

    def _type_of(self, key: Key) -> str | None:
        return self._types.get(key) or self._types.get(_folded(key))


class _NameTable(Data):
    def names(self) -> Iterator[Any]:
        def name(cells: Mapping[str, Any], *_: object) -> Any:
            if not all(found := (as_name(cells["name"]), as_name(cells["type"]))):
                raise InputError("it needs both a name and a type")
            return found

        return self._checked(self._items(), _COLUMNS, name)


def read_word_lists(sources: Any, known: Sequence[str]) -> list[tuple[str, str]]:
    """Each name with its type, spelled as in `known`. `sources` are files, or a dict from each type to its names."""
    if isinstance(sources, Mapping):
        lists = {kind: [names] if isinstance(names, str) else names for kind, names in sources.items()}
        listed = [(str(name), kind) for kind, names in lists.items() for name in names]
    else:
        listed = []
        for path in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
            is_plain = path.suffix.lower() == ".txt"
            listed += [(name, path.stem) for name in read_lines(path)] if is_plain else _NameTable(path).names()
    if not listed:
        raise InputError("the word list has no names")
    types = {kind: spelled_as_in(kind or UNTYPED, known) for _, kind in listed}
    if not (kept := [(name, types[kind]) for name, kind in listed if not known or types[kind] in known]):
        raise InputError(
            f"the word list has the types {', '.join(types):.200}, and the model's are {', '.join(known)}. "
            "A .txt file's name is the type of its lines, and a table has the columns name and type"
        )
    return kept


def _key(units: Iterable[str]) -> Key:
    return tuple(normalize("NFKC", unit).replace("’", "'") for unit in units)


def _folded(key: Key) -> Key:
    return tuple(map(str.casefold, key))


def _is_acronym(name: str) -> bool:
    return name.isupper() and len(name) <= 5
