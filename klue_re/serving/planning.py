"""A request's rows as work for the batcher. The answers are those of `Model.predict`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from data_scripts import InputError, prediction_row, stream
from data_scripts.errors import as_input_error
from data_scripts.formats import format_of
from data_scripts.formats.source import InMemory
from data_scripts.rows.pairs import ROLES
from modeling_klue_re.pair_context import subjects_of
from modeling_klue_re.schema import Passage, Sentence

from ..entity_types import with_types
from ..model_folder import is_exported
from ..prediction import Model
from .batcher import Work
from .limits import check_size


def plan(
    model: Model, rows: list[Any], max_pairs: int, threshold: float | None, keep_entities: bool | None, **options: Any
) -> Work:
    """The rows stay in a list, where no text is taken for a path."""
    # In other tools' formats a row may hold a corpus, which would escape the limits.
    if not (format := format_of(InMemory(rows, {}))).is_general:
        raise InputError(f"the rows are in the format {format.name}: send what klue-re convert makes of them")
    data = model.open(rows, keep_entities, **options)
    if model.reads_records(data, keep_entities):
        records = list(data.records(labels="ignored", check=None if model.extraction.tagger else model.check))
        return Work(records, _Step(model, threshold=threshold), partial(_predictions, model, threshold))
    return plan_documents(model, model.documents(data, keep_entities), max_pairs, threshold)


def plan_documents(model: Model, documents: Sequence[Any], max_pairs: int, threshold: float | None = None) -> Work:
    sentences = []
    for document in documents:
        with as_input_error(f"the document {document['id']:.60}"):
            sentences.append(model.extraction.split(document))
    items = [sentence for own in sentences for sentence in own]
    check_size(sum(len(subjects_of(one)) * (len(one.entities) - 1) for one in items), max_pairs, "pairs")

    def finish(results: list[Sentence]) -> list[Any]:
        done = iter(results)
        return [
            model.extraction.join(one, islice(done, len(own))) for one, own in zip(documents, sentences, strict=True)
        ]

    weight = max((len(one.bounds) for one in items if isinstance(one, Passage)), default=1)
    return Work(items, _Step(model, reads_sentences=True, threshold=threshold), finish, weight)


@dataclass(frozen=True)
class _Step:
    model: Model
    reads_sentences: bool = False
    threshold: float | None = None

    def __call__(self, items: Sequence[Any]) -> list[Any]:
        # An export pays for padding. In int8 it also takes its scales from the whole batch, other clients' rows too.
        batches = [[item] for item in items] if is_exported(self.model.name) else [items]
        with as_input_error():
            return [result for batch in batches for result in self._run(batch)]

    def _run(self, items: Sequence[Any]) -> Iterable[Any]:
        if self.reads_sentences:
            return self.model.extraction.annotate(items, threshold=self.threshold)
        if tagger := self.model.type_finder:
            # Without their own columns, since the first row's would decide how every client's rows are read.
            pairs = stream([{name: record[name] for name in ("sentence", *ROLES)} for record in items])
            typed = zip(items, with_types(pairs, "ignored", tagger).records(), strict=True)
            items = [record | {role: pair[role] for role in ROLES} for record, pair in typed]
        probabilities = self.model.model.probabilities(items, self.model.tokenizer, threshold=self.threshold)
        return zip(items, probabilities.tolist(), strict=True)


def _predictions(model: Model, threshold: float | None, scored: list[Any]) -> list[Any]:
    options = {"threshold": threshold, "negative_label": model.model.config.negative_label, "with_input": True}
    return [prediction_row(record, probabilities, model.labels, **options) for record, probabilities in scored]
