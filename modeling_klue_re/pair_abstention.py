"""Tells a model's early exits the score under which its caller will drop a relation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Not an argument, since it would have to pass through the `forward` of every kind of model.
least_score: ContextVar[float] = ContextVar("least_score", default=0.0)


@contextmanager
def abstaining_under(threshold: float | None) -> Iterator[None]:
    """Meanwhile no relation leaves early with a lower score, which a later layer might have raised."""
    token = least_score.set(threshold or 0.0)
    try:
        yield
    finally:
        least_score.reset(token)
