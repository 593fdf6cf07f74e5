"""Streams records through a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np
from accelerate import PartialState
from accelerate.utils import reduce

from data_scripts import InputError, Record
from modeling_klue_re import EncoderModel, PairClassifier, PairTokenizer
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.encoder_packed import is_bert_shaped
from modeling_klue_re.pair_input import check_types

from .loading import has_accelerator, load_classifier, load_model
from .model_folder import is_exported
from .progress import progress


def load_on_device(
    name: str, *, precision: str = "auto", use_cpu: bool = False, load: Callable[..., tuple[Any, Any]] = load_model
) -> tuple[Any, Any, PartialState]:
    if is_exported(name) and precision != "auto":
        raise InputError("an export has its precision built in, so --precision does not apply")
    state = PartialState(cpu=use_cpu or precision == "int8" or is_exported(name) or not has_accelerator())
    model, tokenizer = load(name, allow_export=True)
    model.precision = precision
    backbones = [one.encoder.config for one in model.modules() if isinstance(one, EncoderModel)]
    if precision == "int8" and not all(map(is_bert_shaped, backbones)):
        raise InputError("--precision int8 needs a backbone with BERT's layers, such as RoBERTa, XLM-R or DistilBERT")
    return model.to(state.device), tokenizer, state


class Predictor:
    """Under `accelerate launch`, the processes share each window's batches, and each gets every result."""

    def __init__(self, model: PairClassifier, tokenizer: PairTokenizer, state: PartialState) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.state = state
        self.labels: list[str] = model.config.labels

    @classmethod
    def load(cls, name: str, *, precision: str = "auto", use_cpu: bool = False) -> Self:
        return cls(*load_on_device(name, precision=precision, use_cpu=use_cpu, load=load_classifier))

    def check(self, record: Record) -> None:
        check_types(record, self.tokenizer.entity_types)

    def predict(self, records: Iterable[Record]) -> Iterator[tuple[Record, list[float]]]:
        """Each record with the probability of each of `labels`, in input order."""
        records = iter(records)
        size = WINDOW * self.state.num_processes * (1 if self.model.device.type == "cpu" else 8)
        share = slice(self.state.process_index, None, self.state.num_processes)
        while window := list(islice(records, size)):
            probabilities = reduce(self.model.probabilities(window, self.tokenizer, share), "sum")
            yield from zip(window, probabilities.tolist(), strict=True)

    def probabilities(self, records: Sequence[Record], labels: Sequence[str], description: str) -> np.ndarray:
        """All rows at once, with a column for each of `labels`."""
        rows = [np.array(row) for _, row in progress(self.predict(records), description, len(records))]
        return np.stack(rows)[:, [self.labels.index(label) for label in labels]]
