"""The sentences of a run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from data_scripts import Data, InputError, read_documents
from data_scripts.errors import as_input_error, suggest
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import too_long

from ..settings import Settings
from ..splits import held_out_sentences

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sentences:
    train: list[Sentence]
    validation: list[Sentence]
    held_out: bool

    def digest(self) -> str:
        parts = ([(one.text, one.entities, one.relations) for one in part] for part in (self.train, self.validation))
        return sha256(repr(list(parts)).encode()).hexdigest()


def load_sentences(settings: Settings, tokenizer: Any, language: str) -> Sentences:
    options = settings.read_options

    def read(path: Path) -> list[Sentence]:
        if Data(path, options).kind == "records":
            raise InputError(f"{settings.architecture} trains on documents, as brat or JSON, and {path} holds none")
        documents = read_documents(path, options)
        limit = partial(too_long, tokenizer, tokenizer.model_max_length)
        with as_input_error(path):
            sentences = [one for document in documents for one in split_document(document, limit, language)]
        if not any(sentence.entities for sentence in sentences):
            raise InputError(f"{path} has no entities")
        relations = sum(len(document.get("relations", [])) for document in documents)
        if lost := relations - sum(len(sentence.relations) for sentence in sentences):
            logger.info(f"{path}: {lost:,} of {relations:,} relations join no two entities of a sentence.")
        return sentences

    if not settings.train_file:
        raise InputError(f"{settings.architecture} needs --train_file: a brat file or folder, or documents as JSON")
    train = read(settings.train_file)
    if not settings.validation_file:
        held = held_out_sentences({sentence.text for sentence in train}, settings.validation_share)
        rest = [sentence for sentence in train if sentence.text not in held]
        if not any(sentence.entities for sentence in rest):
            raise InputError(f"{settings.train_file} has too few entities to hold any out: give --validation_file")
        return Sentences(rest, [sentence for sentence in train if sentence.text in held], held_out=True)
    validation = read(settings.validation_file)
    _compare(train, validation, settings.validation_file)
    return Sentences(train, validation, held_out=False)


def _compare(train: Sequence[Sentence], validation: Sequence[Sentence], path: Path) -> None:
    def names(sentences: Sequence[Sentence]) -> set[str]:
        types = {entity.type for sentence in sentences for entity in sentence.entities}
        return types | {relation.label for sentence in sentences for relation in sentence.relations}

    for name in sorted(names(validation) - (known := names(train))):
        logger.warning(f"warning: {name!r} occurs in {path} but not in training{suggest(name, known)}")
    texts = {sentence.text for sentence in train}
    if shared := sum(sentence.text in texts for sentence in validation):
        logger.warning(f"warning: {shared:,} sentences of {path} also occur in training. That raises the scores.")
