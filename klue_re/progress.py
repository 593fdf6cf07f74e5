"""Progress bars, on stderr. One shows once its work has taken a second, and only in the first process."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from .process import is_first_process


def progress[Row](rows: Iterable[Row], description: str, total: int | None = None, unit: str = "rows") -> Iterable[Row]:
    return progress_bar(description, total, unit, rows)


def progress_bar(
    description: str, total: int | None, unit: str, rows: Iterable[Any] | None = None, done: int = 0
) -> Any:
    hidden = {} if is_first_process() else {"disable": True}
    return tqdm(rows, description, total, unit=f" {unit}", initial=done, delay=1, smoothing=0, **hidden)
