"""A run with a teacher. The teacher may be a schema, and the data may be nothing but unlabelled text."""

import logging
from dataclasses import replace
from functools import cached_property

from data_scripts import Data, InputError
from data_scripts.ontology import is_schema
from data_scripts.reading import Table

from ...prediction import Model
from ..corpus import Corpus
from ..splits import hold_out
from .data import types_of
from .distillation import teach
from .task import PairTask, load_beside
from .unlabelled import unlabelled_pairs

logger = logging.getLogger(__name__)


class TaughtTask(PairTask):
    @cached_property
    def teacher(self) -> Model:
        settings = self.settings
        options = settings.model_dump(include={"entailment_model", "ner_model", "ner_types", "word_list"})
        sample = (super().unlabelled() or self.sources()[0]) if is_schema(settings.teacher) else None
        return load_beside(settings.teacher or "", self.plan.args, sample=sample, **options)

    def unlabelled(self) -> Data | None:
        """Of the pairs in plain text, those that the teacher could relate."""
        if not (data := super().unlabelled()) or (data.kind != "texts" and self.settings.has_labels):
            return data
        pairs = unlabelled_pairs(data, self.teacher.extraction.tagger)
        if not (pairs := [pair for pair in pairs if self.teacher.could_relate(*types_of(pair))]):
            raise InputError(f"{data} has no pair of entities whose types {self.teacher.name} could relate")
        return Data(Table(str(data), pairs, is_read=True), data.options)

    def read(self, *, typed: bool = False, whole: bool = False, context: int | None = None) -> Corpus:
        if self.settings.has_labels or not (data := self.unlabelled()):
            return super().read(typed=typed, whole=whole, context=context)
        if self.context:
            raise InputError("--context_sentences needs labelled documents: give --train_file")
        records = list(data.records(labels="ignored"))
        unlabelled, validation = hold_out(records, self.settings.validation_share)
        types = {name for record in records for name in types_of(record)}
        logger.info("With no labelled data, the scores say only how well the student agrees with its teacher.")
        return Corpus(
            train=[],
            validation=validation,
            held_out=True,
            unlabelled=unlabelled,
            labels=self.teacher.labels,
            negative_label=self.teacher.model.config.negative_label,
            entity_types=sorted(types) if all(types) and self.reads_types else [],
        )

    def completed(self, corpus: Corpus) -> Corpus:
        teacher = self.teacher
        del self.teacher  # the student needs the memory
        if (known := teacher.extraction.context) < self.context:
            raise InputError(
                f"the teacher was trained with --context_sentences {known}, and a student cannot have more"
            )
        if not self.settings.has_labels:
            held_out = replace(corpus, unlabelled=corpus.validation, validation=[])
            corpus = replace(corpus, validation=teach(held_out, teacher).train)
        return teach(corpus, teacher)
