"""Documents, shared among the processes of `accelerate launch`.

`processes` is accelerate's state, or None for a lone process. All of them make the same calls, and get every result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import batched, chain, count, islice, tee
from typing import Any

import torch

from data_scripts import InputError
from modeling_klue_re.batching import WINDOW, token_batches, token_budget
from modeling_klue_re.extraction import Advance, Extraction
from modeling_klue_re.schema import Sentence

_DOCUMENTS_SPLIT_AT_A_TIME = 64
_CHARACTERS_PER_TOKEN, _BATCHES_PER_LOT = 4, 4

type Lot = dict[int, Sentence]  # by their numbers in the whole input


class _FailedElsewhere(Exception):
    """Carries another process's error past this one's handlers."""


def extract_together(
    extraction: Extraction, documents: Sequence[Any], advance: Advance, threshold: float | None, processes: Any
) -> Iterator[dict[str, Any]]:
    """Rounding depends on what shares a batch, so the lots are the same for any number of processes."""

    def annotate(lot: Lot) -> Lot:
        return dict(zip(lot, extraction.annotate(lot.values(), threshold=threshold), strict=True))

    split, ahead = tee(_map(extraction.split, documents, processes, _DOCUMENTS_SPLIT_AT_A_TIME))
    characters = token_budget(extraction.model.device) * _CHARACTERS_PER_TOKEN * _BATCHES_PER_LOT
    done = _in_order(_map(annotate, _lots(chain.from_iterable(ahead), characters), processes), advance)
    for document, sentences in zip(documents, split, strict=True):
        yield extraction.join(document, islice(done, len(sentences)))


def gather[Value](own: Value, processes: Any) -> list[Value]:
    """Each process's value, by rank."""
    if not processes or processes.num_processes == 1:
        return [own]
    values = [own] * processes.num_processes
    torch.distributed.all_gather_object(values, own)
    for value in values:
        if isinstance(value, _FailedElsewhere):
            raise value
    return values


@contextmanager
def failing_together(processes: Any) -> Iterator[None]:
    """An error in one process is raised in the others, at their next `gather` or at the block's end."""
    try:
        yield
        gather(None, processes)
    except _FailedElsewhere as failure:
        raise failure.args[0] from None
    except Exception as error:
        told = error if isinstance(error, InputError | OSError) else InputError(f"another process failed: {error!r}")
        with suppress(_FailedElsewhere, RuntimeError):  # the latter if the others are gone
            gather(_FailedElsewhere(told), processes)
        raise


def _map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], processes: Any, at_a_time: int = 1
) -> Iterator[Result]:
    rank, size = (processes.process_index, processes.num_processes) if processes else (0, 1)
    for turn in batched(items, size * at_a_time):
        results = gather([function(item) for item in turn[rank::size]], processes)
        yield from (results[index % size][index // size] for index in range(len(turn)))


def _lots(sentences: Iterable[Sentence], characters: int) -> Iterator[Lot]:
    """Each is about as much work as the next, and holds sentences of like length."""
    for window in batched(enumerate(sentences), WINDOW):
        for rows in token_batches([len(sentence.text) for _, sentence in window], characters):
            yield dict(window[row] for row in sorted(rows))


def _in_order(lots: Iterator[Lot], advance: Advance) -> Iterator[Sentence]:
    ready: Lot = {}
    for number in count():
        while number not in ready:
            ready |= (lot := next(lots))
            advance(sum(sentence.new_characters for sentence in lot.values()))
        yield ready.pop(number)
