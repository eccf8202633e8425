"""The kinds of chart that the figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from holistic.store.atomic import atomic

_MOST_NUMBERED = 40


@contextmanager
def chart(
    path: str | Path, size: tuple[float, float], rows: int = 1, columns: int = 1
) -> Iterator[Any]:
    """Yields a flat array of axes, and saves them. A dollar sign in a name is not mathematics."""
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(size, dpi=100, layout="constrained")
        yield figure.subplots(rows, columns, squeeze=False).ravel()
        with atomic(path) as partial:
            figure.savefig(partial)


def matrix(
    axes: Any, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], signed: bool = False
) -> None:
    reach = max(np.abs(values).max(initial=0), 1e-9)
    image = axes.imshow(
        values, cmap="RdBu_r" if signed else "Blues", vmin=-reach * signed, vmax=reach
    )
    size = min(9, 400 / max(len(rows), len(columns), 1))
    axes.set_yticks(range(len(rows)), rows, fontsize=size)
    axes.set_xticks(range(len(columns)), columns, rotation=90, fontsize=size)
    axes.figure.colorbar(image, shrink=0.7)


def confusion_matrix(axes: Any, counts: np.ndarray, names: Sequence[str], title: str) -> None:
    """Cells that round to 1% or more show their number, if there is room for it."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix(axes, shares, names, names)
    style = {"ha": "center", "va": "center", "fontsize": min(9, 150 / len(names))}
    for row, column in np.argwhere(shares.round() * (len(names) <= _MOST_NUMBERED)):
        colour = "white" if shares[row, column] > shares.max() / 2 else "black"
        axes.text(column, row, f"{shares[row, column]:.0f}", color=colour, **style)
    axes.set(xlabel="predicted", ylabel="true", title=f"{title}, % of each true class")


def log_axis(axes: Any, ticks: Sequence[float]) -> None:
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def node(axes: Any, x: float, y: float, name: str) -> None:
    axes.text(x, y, name, ha="center", va="center", bbox={"boxstyle": "round", "fc": "#e8f0f8"})
