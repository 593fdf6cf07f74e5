"""Streams records through a model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import reduce

from data_scripts import InputError, Record
from modeling_klue_re import PairClassifier, PairTokenizer, RelationModel
from modeling_klue_re.packed_encoder import is_bert_shaped
from modeling_klue_re.pairs import check_types

from .loading import has_accelerator, load_model
from .progress import progress

# Rows are sorted by length within a window, so that memory stays flat however long the input is.
_WINDOW = 1024
# A CPU is fastest while a batch's activations fit its cache, and an accelerator once it is kept busy.
_CPU_BATCH_TOKENS, _ACCELERATOR_BATCH_TOKENS = 1024, 32768


class Predictor:
    """Under `accelerate launch`, the processes share each window's batches, and each gets every result."""

    def __init__(self, model: PairClassifier, tokenizer: PairTokenizer, state: PartialState) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.state = state
        self.labels: list[str] = model.config.labels

    @classmethod
    def load(cls, name: str, *, precision: str = "auto", use_cpu: bool = False) -> Self:
        state = PartialState(cpu=use_cpu or not has_accelerator())
        if precision == "int8" and state.device.type != "cpu":
            raise InputError("--precision int8 is for CPUs: add --use_cpu")
        model, tokenizer = load_model(name)
        model.precision = precision
        backbones = [one.encoder.config for one in model.modules() if isinstance(one, RelationModel)]
        if precision == "int8" and not all(map(is_bert_shaped, backbones)):
            raise InputError("--precision int8 needs a BERT, RoBERTa, XLM-R or ELECTRA backbone")
        return cls(model.to(state.device), tokenizer, state)

    def check(self, record: Record) -> None:
        check_types(record, self.tokenizer.entity_types)

    def predict(self, records: Iterable[Record]) -> Iterator[tuple[Record, list[float]]]:
        """Each record with the probability of each of `labels`, in input order."""
        records = iter(records)
        size = _WINDOW * self.state.num_processes * (1 if self.model.device.type == "cpu" else 8)
        while window := list(islice(records, size)):
            yield from zip(window, self._probabilities(window).tolist(), strict=True)

    def probabilities(self, records: Sequence[Record], labels: Sequence[str], description: str) -> np.ndarray:
        """All rows at once, with a column for each of `labels`."""
        rows = [np.array(row) for _, row in progress(self.predict(records), description, len(records))]
        return np.stack(rows)[:, [self.labels.index(label) for label in labels]]

    @torch.inference_mode()
    def _probabilities(self, records: Sequence[Record]) -> torch.Tensor:
        device = self.model.device
        encoded = self.tokenizer(records)
        ids = encoded["input_ids"]
        others = {name: torch.tensor(encoded[name], device=device) for name in self.tokenizer.model_input_names[2:]}
        lengths = torch.tensor([len(row) for row in ids])
        budget = _CPU_BATCH_TOKENS if device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS
        batches = token_batches(lengths.tolist(), budget * len(getattr(self.model, "members", [self.model])))
        probabilities = torch.zeros(len(records), len(self.labels), device=device)
        for rows in batches[self.state.process_index :: self.state.num_processes]:
            mask = torch.arange(len(ids[rows[0]])) < lengths[rows, None]
            padded = torch.full(mask.shape, self.tokenizer.pad_token_id)
            padded[mask] = torch.from_numpy(np.concatenate([ids[row] for row in rows], dtype=np.int64))
            inputs = {name: column[rows] for name, column in others.items()}
            logits = self.model(padded.to(device), mask.to(device), **inputs).logits
            probabilities[rows] = logits.float().softmax(-1)
        return reduce(probabilities, "sum")


def token_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Row numbers, longest first, in batches of at most `budget` tokens."""
    batches: list[list[int]] = []
    room = 0
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if lengths[row] > room:
            batches.append([])
            room = budget
        batches[-1].append(row)
        room -= lengths[row]
    return batches
