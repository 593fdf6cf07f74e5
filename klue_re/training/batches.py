"""Tokenized rows, and the order in which training meets them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from torch.utils.data import Dataset, Sampler

from data_scripts import Record
from modeling_klue_re import RelationTokenizer

from ..progress import progress
from .losses import IGNORED

FILLER = -1
_CHUNK = 1024
_STEPS_PER_POOL = 50


class Examples(Dataset[dict[str, Any]]):
    """The index `FILLER` gives a row that adds nothing to the loss."""

    def __init__(self, records: Sequence[Record], tokenizer: RelationTokenizer, labels: Sequence[str]) -> None:
        self.ids: list[np.ndarray] = []
        self.fixed: dict[str, np.ndarray] = {
            "entity_positions": np.empty((len(records), 2, 3), dtype=np.int32),
            "entity_type_ids": np.empty((len(records), 2), dtype=np.int32),
        }
        unread = iter(progress(records, "tokenizing"))
        while chunk := list(islice(unread, _CHUNK)):
            start, encoded = len(self.ids), tokenizer(chunk)
            self.ids += [np.array(ids, dtype=np.int32) for ids in encoded["input_ids"]]
            for name, column in self.fixed.items():
                column[start : start + _CHUNK] = encoded[name]
        self.lengths = np.array([len(ids) for ids in self.ids])
        index = {label: number for number, label in enumerate(labels)}
        self.labels = np.array([index[record["label"] or ""] for record in records])

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {
            "input_ids": self.ids[index].tolist(),
            "attention_mask": [1] * len(self.ids[index]),
            **{name: column[index].tolist() for name, column in self.fixed.items()},
            "labels": IGNORED if index == FILLER else int(self.labels[index]),
        }


class StepSampler(Sampler[int]):
    """Shuffles rows into optimizer steps.

    The order depends only on the seed, the epoch and the rows per step. So a resumed run meets the same rows, and so
    does one that spreads a step over more processes or more accumulation.

    Args:
        lengths: each row's tokens. Rows of similar length share a step, so equal lengths give a plain shuffle.
        step_rows: the rows of one step, over all processes.
        multiple: filler rows round the epoch up to this, where `accelerate` would repeat real ones.
    """

    def __init__(self, lengths: np.ndarray, step_rows: int, multiple: int, seed: int, epoch: Callable[[], int]) -> None:
        self.lengths = lengths
        self.step_rows = step_rows
        self.filler = [FILLER] * (-len(lengths) % multiple)
        self.seed = seed
        self.current_epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths) + len(self.filler)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.current_epoch()])
        rest, rows = np.split(random.permutation(len(self.lengths)), [len(self.lengths) % self.step_rows])
        pools = np.arange(len(rows)) // (_STEPS_PER_POOL * self.step_rows)
        steps = rows[np.lexsort((self.lengths[rows], pools))].reshape(-1, self.step_rows)
        return iter([*random.permutation(steps).ravel().tolist(), *rest.tolist(), *self.filler])
