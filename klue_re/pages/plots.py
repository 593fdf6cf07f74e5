"""Plots, as SVG. Their text stays text, so the browser's fonts draw it in any script."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from data_scripts import InputError

try:
    import matplotlib
    from matplotlib.figure import Figure
except ImportError:
    raise InputError("a page needs matplotlib: pip install 'klue-re[report]'") from None

_BLUE, _GREY = "#2563eb", "#9ca3af"
_LONGEST_NAME = 36
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "klue-re",  # the same input gives the same page
    "text.parse_math": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8,
}


class _Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure((width, height))

    def svg(self) -> Markup:
        text = io.StringIO()
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        self.figure.savefig(text, format="svg", bbox_inches="tight", metadata=metadata)
        return Markup("<svg" + text.getvalue().partition("<svg")[2])


@contextmanager
def _canvas(width: float, height: float) -> Iterator[_Canvas]:
    # Matplotlib's own font, which only measures the text, lacks most scripts.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield _Canvas(width, height)


def _short(name: str) -> str:
    name = "".join(filter(str.isprintable, name))
    widths = np.cumsum([1 + (east_asian_width(letter) == "W") for letter in name])
    return name if not name or widths[-1] <= _LONGEST_NAME else f"{name[: np.searchsorted(widths, _LONGEST_NAME)]}…"


def bars(counts: Mapping[str, int], unit: str) -> Markup:
    with _canvas(6, 0.3 + 0.18 * len(counts)) as canvas:
        axes = canvas.figure.subplots()
        drawn = axes.barh(range(len(counts)), list(counts.values()), color=_BLUE, tick_label=list(map(_short, counts)))
        axes.bar_label(drawn, fmt="{:,.0f}", padding=2)
        axes.set(xlabel=unit, ylim=(len(counts) - 0.4, -0.6))
        return canvas.svg()


def boxes(groups: Mapping[str, ArrayLike], unit: str, limit: int | None) -> Markup:
    """Whiskers reach the shortest and the longest."""
    with _canvas(6, 0.3 + 0.18 * len(groups)) as canvas:
        axes = canvas.figure.subplots()
        names, median = list(map(_short, groups)), {"color": _BLUE}
        axes.boxplot(
            list(groups.values()), orientation="horizontal", whis=(0, 100), tick_labels=names, medianprops=median
        )
        if limit and limit < axes.get_xlim()[1]:
            axes.axvline(limit, color="#dc2626", linestyle="--")
        axes.set(xlabel=unit, ylim=(len(groups) + 0.6, 0.4))
        return canvas.svg()


def confusion(counts: np.ndarray, names: Sequence[str]) -> Markup:
    """Rows are gold, and are shaded by their own total."""
    side = 1.5 + 0.3 * len(names)
    with _canvas(side, side) as canvas:
        axes, shares = canvas.figure.subplots(), counts / counts.sum(1, keepdims=True).clip(min=1)
        for row, column in zip(*counts.nonzero(), strict=True):
            shade = matplotlib.colormaps["Blues"](0.08 + 0.85 * shares[row, column])
            axes.fill(
                column + np.array([-1, 1, 1, -1]) / 2, row + np.array([-1, -1, 1, 1]) / 2, color=shade, linewidth=0
            )
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", size=6.5, color=ink)
        ticks, end = range(len(names)), len(names) - 0.5
        axes.set_xticks(ticks, list(map(_short, names)), rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(ticks, list(map(_short, names)))
        axes.set(xlabel="Predicted", ylabel="Gold", xlim=(-0.5, end), ylim=(end, -0.5), aspect=1)
        return canvas.svg()


def precision_recall(curves: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Markup:
    """A small plot of each class's recall and precision."""
    columns = min(len(curves), 5)
    rows = -(-len(curves) // columns)
    with _canvas(2.6 * columns, 1.9 * rows) as canvas:
        grid = canvas.figure.subplots(rows, columns, squeeze=False, gridspec_kw={"hspace": 0.45})
        for axes, (name, curve) in zip(grid.flat, curves.items(), strict=False):
            axes.plot(*curve, color=_BLUE, linewidth=1.2)
            axes.set(title=_short(name), xlim=(0, 1), ylim=(0, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        for axes in grid.flat[len(curves) :]:
            axes.remove()
        grid[-1, 0].set(xlabel="Recall", ylabel="Precision")
        return canvas.svg()


def reliability(confidence: ArrayLike, accuracy: ArrayLike, counts: Sequence[int]) -> Markup:
    with _canvas(4, 3.4) as canvas:
        axes = canvas.figure.subplots()
        axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
        axes.plot(confidence, accuracy, "o-", color=_BLUE, markersize=4, clip_on=False)
        for point, count in zip(np.stack([confidence, accuracy], 1), counts, strict=True):
            axes.annotate(f"{count:,}", point, (0, 6), textcoords="offset points", ha="center", size=6.5)
        axes.set(xlabel="Score", ylabel="Share that is right", xlim=(0, 1), ylim=(0, 1))
        return canvas.svg()
