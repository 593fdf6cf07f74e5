"""One thread runs the model, on batches that the waiting requests share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from itertools import islice
from threading import Condition, Thread
from typing import Any, NamedTuple, Self

from modeling_klue_re.encoder_projections import unchanging_weights

type Step = Callable[[Sequence[Any]], Iterable[Any]]


class Work(NamedTuple):
    """What a request needs.

    Attributes:
        items: its records or sentences.
        step: gives a result for each item. Requests whose steps are equal share batches.
        finish: makes the answer from all the results.
        weight: how many of a turn's items each of these counts as, if they are passages.
    """

    items: Sequence[Any]
    step: Step
    finish: Callable[[list[Any]], Any]
    weight: int = 1


class _Job(Future[Any]):
    work: Work

    def __init__(self, plan: Callable[[], Work]) -> None:
        super().__init__()
        self.plan = plan
        self.results: list[Any] = []

    def next_items(self, count: int) -> Sequence[Any]:
        return self.work.items[len(self.results) : len(self.results) + max(count // self.work.weight, 1)]

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """An error goes to this job's client, unless that has left."""
        try:
            yield
        except Exception as error:
            with suppress(InvalidStateError):
                self.set_exception(error)


class Batcher:
    """A batch is whatever is waiting when the model becomes free, so a lone request never waits for company.

    Each request gets an equal share of a turn's `size` items, so a long one does not hold up the short ones.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._jobs: list[_Job] = []
        self._changed, self._closed = Condition(), False
        self._thread = Thread(target=self._run, name="model")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def submit(self, plan: Callable[[], Work]) -> Future[Any]:
        """`plan` too runs in the model's thread, since tokenizers cannot be shared. Cancelling drops what is left."""
        job = _Job(plan)
        job.add_done_callback(self._forget)
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        return job

    def _forget(self, job: Any) -> None:
        with self._changed:
            self._jobs.remove(job)

    def _waiting(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            return [] if self._closed else list(self._jobs)

    @unchanging_weights()
    def _run(self) -> None:
        while jobs := self._waiting():
            groups: dict[Step, list[_Job]] = defaultdict(list)
            for job in jobs:
                with job.failing_alone():
                    if not hasattr(job, "work"):
                        job.work = job.plan()
                    groups[job.work.step].append(job)
            share = max(self._size // len(jobs), 1)
            for group in groups.values():
                try:
                    _advance(group, share)
                except Exception:  # whose fault it was shows when each goes alone
                    for job in group:
                        with job.failing_alone():
                            _advance([job], share)


def _advance(jobs: Sequence[_Job], share: int) -> None:
    shares = [job.next_items(share) for job in jobs]
    items = [item for own in shares for item in own]
    results = iter(list(jobs[0].work.step(items)) if items else [])
    for job, own in zip(jobs, shares, strict=True):
        job.results += islice(results, len(own))
        if len(job.results) == len(job.work.items):
            with job.failing_alone():
                job.set_result(job.work.finish(job.results))
