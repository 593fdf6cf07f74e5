"""A trained model of any kind, and rows streamed through it."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data_scripts import Data, InputError, Record, prediction_row, stream
from data_scripts.errors import as_input_error
from data_scripts.ontology import is_schema, read_ontology
from data_scripts.schema import Document, own_columns, without_entities
from modeling_klue_re import EncoderModel, EntailmentModel, Extractor
from modeling_klue_re.base_model import F1_TOLERANCE
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.encoder_packed import can_pack
from modeling_klue_re.encoder_precision import PRECISIONS
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.extraction_tagger import EntityTagger
from modeling_klue_re.pair_input import as_record, check_types, parse_pair

from .entailment import calibrate, default_judge, from_schema, sample_of, warn_of_misfit
from .entity_types import tagger_for, with_types
from .loading import best_device, load_model
from .model_folder import is_exported, read_summary
from .pages.notebook import Row, Rows
from .progress import progress, progress_bar
from .sharding import extract_together

logger = logging.getLogger(__name__)

# Such a string is meant as a path, even if there is none.
_PATH = re.compile(r"\S+(\.\w{2,7}|[/\\])|.{1,80}\.(txt|ann|[ct]sv|jsonl?|parquet|xlsx|gz)")


class Model:
    """A trained model, as `klue_re.load` and `klue_re.train` return it.

    Attributes:
        model: the `transformers` model.
        tokenizer: its tokenizer.
        labels: the relations that it knows.
        scores: its validation scores, if it was loaded from the folder that training wrote.
    """

    def __init__(
        self,
        name: str | Path | Mapping[str, Any],
        *,
        revision: str | None = None,
        precision: str = "auto",
        f1_tolerance: float = F1_TOLERANCE,
        use_cpu: bool = False,
        ner_model: str | None = None,
        ner_types: Mapping[str, str] | None = None,
        word_list: Any = None,
        entailment_model: str | Path | None = None,
        language: str | None = None,
        sample: Data | None = None,
        processes: Any = None,
    ) -> None:
        """For a schema, a `sample` of the input tells which language the entailment model must know."""
        schema, name = name if is_schema(name) else None, "the schema" if isinstance(name, Mapping) else name
        self.name, self._processes = os.fspath(name), processes
        if precision not in PRECISIONS:
            raise InputError(f"the precision is {precision!r}; choose from {', '.join(PRECISIONS)}")
        if is_exported(name) and precision != "auto":
            raise InputError("an export has its precision built in, so --precision does not apply")
        if not (isinstance(f1_tolerance, int | float) and f1_tolerance >= 0):
            raise InputError(f"--f1_tolerance is {f1_tolerance!r}, and it must be a number of points, from 0 up")
        if ner_types and not ner_model:
            raise InputError("--ner_types needs --ner_model")
        device = best_device(use_cpu=use_cpu or precision == "int8" or is_exported(name))
        model: Any
        if schema is not None:
            ontology = read_ontology(schema)
            judge = entailment_model or default_judge(ontology, sample_of(sample) if sample else (), language)
            model, self.tokenizer = from_schema(ontology, judge, revision=revision)
        elif entailment_model:
            raise InputError(f"--entailment_model goes with a schema file, and {self.name} is a model")
        else:
            model, self.tokenizer = load_model(self.name, revision=revision, allow_export=True)
        self.model: Any = model.to(device).eval()
        self.model.precision, self.model.f1_tolerance = precision, f1_tolerance
        backbones = [one.encoder.config for one in model.modules() if isinstance(one, EncoderModel)]
        if precision == "int8" and not all(map(can_pack, backbones)):
            raise InputError(
                "--precision int8 needs a packed backbone, such as BERT, RoBERTa, DeBERTa-v3 or ModernBERT"
            )
        self.labels: list[str] = model.config.labels
        self.scores: dict[str, float] = read_summary(Path(name)).get("scores", {})
        if isinstance(model, Extractor) and (ner_model or word_list):
            raise InputError("this model finds entities itself, so it takes no --ner_model or --word_list")
        types = getattr(self.tokenizer, "entity_types", [])
        with as_input_error(self.name):
            own = EntityTagger.inside(model, self.tokenizer)
        tagger = tagger_for(types, device, ner_model, ner_types, word_list, own)
        self.type_finder = None if tagger is own else tagger  # unasked, a guess must not rule a relation out
        if tagger and isinstance(model, EntailmentModel) and (unfound := set(types).difference(tagger.types)):
            advice = "Map the NER model's types with --ner_types, or list the names with --word_list"
            logger.warning(f"warning: nothing finds entities of the type {', '.join(sorted(unfound))}. {advice}.")
        with as_input_error():
            if schema is not None:
                calibrate(model, self.tokenizer)
            self.extraction = Extraction(self.model, self.tokenizer, tagger, language)

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    def predict(
        self, rows: Any, *, threshold: float | None = None, keep_entities: bool | None = None, **options: Any
    ) -> Any:
        """Label records, or find the entities and relations in texts and documents.

        Args:
            rows: one text or dict, which gives one result. Or whatever `read` takes, which gives a list. A string
                that names a file is a path, so put text that you do not control in a list. For a model that labels
                pairs, a text marks its pair, as in `<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>.`
            threshold: the least score of a relation. Below it the model abstains.
            keep_entities: `True` finds only the relations between a document's own entities, and `False` starts from
                its text alone. By default, entities that are there are kept, and the result says `given_entities`.
            options: those of `read`.
        """
        if _is_one(rows):
            rows = rows if isinstance(rows, str) else dict(rows)
            return Row(self.predict([rows], threshold=threshold, keep_entities=keep_entities, **options)[0])
        data = self.open(rows, keep_entities, **options)
        if data.is_empty and not data.path:
            return Rows()
        if self.reads_records(data, keep_entities):
            return Rows(self.label(data, threshold, with_input=True))
        return Rows(self.extract(self.documents(data, keep_entities), threshold))

    @property
    def finds_entities(self) -> bool:
        return bool(self.extraction.finds_entities or self.extraction.tagger)

    def open(self, rows: Any, keep_entities: bool | None, **options: Any) -> Data:
        """A model that finds entities takes a `.txt` file or a folder for plain text, whatever lies beside it."""
        if keep_entities is False and not self.finds_entities:
            raise InputError(
                "this model labels pairs of given entities: to ignore them, it needs --ner_model or --word_list"
            )
        data = stream(rows, annotated=bool(keep_entities) or not self.finds_entities, **options)
        is_marked = "</subj>" in str(data.first_row) or (data.first_row.keys() == {"text"} and not self.finds_entities)
        if data.kind == "texts" and is_marked and not (data.path or self.extraction.finds_entities):
            data = stream(list(map(_marked_pair, data)))
        if isinstance(self.model, EntailmentModel) and not data.is_empty:
            warn_of_misfit(data, self.model, self.tokenizer)
        return data

    def reads_records(self, data: Data, keep_entities: bool | None) -> bool:
        if self.extraction.finds_entities or keep_entities is False:
            return False
        return data.kind != "documents" and not (data.kind == "texts" and self.finds_entities)

    def documents(self, data: Data, keep_entities: bool | None) -> list[Any]:
        if keep_entities and data.kind == "texts" and not data.path:
            raise InputError("keep_entities needs documents with their entities, and these are plain texts")
        documents = list(data.documents(annotated=bool(keep_entities) or not self.finds_entities))
        if keep_entities is False:
            return list(map(without_entities, documents))
        if all(document.get("entities") == [] for document in documents):
            logger.warning(f"warning: {data} gives no entities to relate. To find them, add --ignore_entities.")
        elif keep_entities is None and self.finds_entities and any("entities" in one for one in documents):
            logger.info(f"{data} has entities, which are kept. To start from its text alone, add --ignore_entities.")
        if getattr(self.tokenizer, "required_types", None) and not self.model.config.type_pairs:
            logger.warning(f"warning: {self.name} does not record the type pairs of its training, so all are tried.")
        return documents

    def extract(self, documents: Sequence[Any], threshold: float | None) -> Iterator[dict[str, Any]]:
        _check_threshold(threshold)
        characters = sum(len(document["text"]) for document in documents)
        with as_input_error(), progress_bar("extracting", characters, "characters") as bar:
            yield from extract_together(self.extraction, documents, bar.update, threshold, self._processes)
            bar.update(characters - bar.n)  # the space between sentences

    def label(self, data: Data, threshold: float | None, *, with_input: bool) -> Iterator[dict[str, Any]]:
        _check_threshold(threshold)
        if self.type_finder:
            data = with_types(data, "ignored", self.type_finder)
        # A first pass finds faulty rows in seconds, rather than after the model has run for an hour.
        total = sum(1 for _ in progress(data.records(labels="ignored", check=self.check), "checking"))
        options = {"threshold": threshold, "negative_label": self.model.config.negative_label, "with_input": with_input}
        records = data.records(labels="ignored", check=self.check)
        for scored in progress(self._scored(records, threshold), "predicting", total):
            yield prediction_row(*scored, self.labels, **options)

    def check(self, record: Record) -> None:
        check_types(record, self.tokenizer.required_types)

    def could_relate(self, subject_type: str, object_type: str) -> bool:
        if isinstance(self.model, EntailmentModel):
            return any(self.tokenizer.allowed(subject_type, object_type))
        type_pairs = self.model.config.type_pairs
        return not type_pairs or [subject_type, object_type] in type_pairs

    def probabilities(self, records: Sequence[Record], labels: Sequence[str], description: str) -> np.ndarray:
        """All rows at once, with a column for each of `labels`."""
        rows = [np.array(row) for _, row in progress(self._scored(records), description, len(records))]
        return np.stack(rows)[:, [self.labels.index(label) for label in labels]]

    def _scored(
        self, records: Iterable[Record], threshold: float | None = None
    ) -> Iterator[tuple[Record, list[float]]]:
        """Several processes share each window's rows, and each gets every result."""
        rank, count = (self._processes.process_index, self._processes.num_processes) if self._processes else (0, 1)
        records, size = iter(records), WINDOW * count * (1 if self.model.device.type == "cpu" else 8)
        while window := list(islice(records, size)):
            with as_input_error():
                probabilities = self.model.probabilities(window, self.tokenizer, slice(rank, None, count), threshold)
            if count > 1:
                torch.distributed.all_reduce(probabilities := probabilities.clone())
            yield from zip(window, probabilities.tolist(), strict=True)


def _is_one(rows: Any) -> bool:
    """A text, a dict that is no table of columns, or a DataFrame's row."""
    if isinstance(rows, str):
        return not (_PATH.fullmatch(rows) or (rows.strip(".") and os.path.exists(rows)))  # noqa: PTH110
    if isinstance(rows, Mapping):
        return any(isinstance(value, str) for value in rows.values())
    return hasattr(rows, "to_frame") and not {"text", "sentence"}.isdisjoint(rows.index)


def _marked_pair(text: Any) -> dict[str, Any]:
    with as_input_error(f"id {text['id']}"):
        return own_columns(text, Document) | {"guid": text["id"], **as_record(parse_pair(text["text"]))}


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"the threshold is {threshold!r}, and it must be a number from 0 to 1")
