"""Progress bars, on stderr."""

import os
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Row = TypeVar("Row")


def progress(rows: Iterable[Row], description: str, total: int | None = None) -> Iterable[Row]:
    """A bar that shows once the work has taken a second, and only in the first process."""
    if os.environ.get("RANK", "0") != "0":
        return rows
    return tqdm(rows, description, total, unit=" rows", delay=1, smoothing=0)
