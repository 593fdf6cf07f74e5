"""Plots, as HTML and SVG. Their text is the page's own, so it keeps its size, its theme and its script's font."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from .page import render


def bar(share: float) -> Markup:
    return Markup('<span class="bar" style="--share: {:.1%}"></span>').format(share)


def box(values: ArrayLike, end: int, limit: int) -> Markup:
    """On an axis from 0 to `end`. Whiskers reach the least and the most."""
    quartiles = np.quantile(100 * np.asarray(values) / end, [0, 0.25, 0.5, 0.75, 1]).round(1)
    marks = zip(("least", "lower", "median", "upper", "most"), quartiles, strict=True)
    return render("box.html", **dict(marks), limit=100 * limit / end)


def curves(named: Mapping[str, tuple[np.ndarray, np.ndarray]], x: str, y: str, *, diagonal: bool = False) -> Markup:
    """A square for each curve, whose axes run from 0 to 1."""
    side, pixels = 240 if diagonal else 140, {}
    for name, (across, up) in named.items():
        points = (side * np.stack([across, 1 - up], 1)).round().astype(int).tolist()
        pixels[name] = [point for point, _ in groupby(points)]
    return render("curves.html", curves=pixels, side=side, x=x, y=y, diagonal=diagonal)
