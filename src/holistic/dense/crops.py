"""The random crops that the head learns from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holistic.dense.losses import Loss
from holistic.dense.network import GridInput, Inputs
from holistic.dense.views import Crop, Reader, View
from holistic.sample import VOID

SIDE = 96
_NEAR_A_CLASS = 0.5
"""The share of crops that lie around a class drawn at random, so that rare ones are seen."""
_LEAST_INSIDE = 0.4
"""A crop's centre stays this share of its side from the view's edges."""
_ZOOM = 0.2
_TINT = 0.25
_HUE = 0.05
"""Deviations of the log scale, of the brightness and contrast, and of each colour's own."""
_TURN = 0.5
_WITHOUT_GUESS = 0.2
"""A picture too large for an overview has no guess, so some crops learn to do without one."""


def _anchors(views: Sequence[View], rng: np.random.Generator) -> list[np.ndarray]:
    """For each class, rows of a view and a place in it. A view gives the root of its area."""
    found: dict[int, list[np.ndarray]] = {}
    for index, view in enumerate(views):
        assert view.truth is not None
        for label in np.flatnonzero(np.bincount(view.truth.ravel())[:VOID]).tolist():
            pixels = np.flatnonzero(view.truth == label)
            places = np.divmod(rng.choice(pixels, int(len(pixels) ** 0.5)), view.shape[1])
            found.setdefault(label, []).append(np.insert(np.transpose(places), 0, index, axis=1))
    return [np.vstack(found[label]) for label in sorted(found)]


def _transposed(grid: GridInput | None) -> GridInput | None:
    return grid and GridInput(grid.values.swapaxes(1, 2), grid.to_level[::-1], grid.to_pixels[::-1])


class Crops:
    """Crops of `views`, zoomed, tinted and mirrored. Unless they stay `upright`, also turned."""

    def __init__(
        self,
        views: Sequence[View],
        reader: Reader,
        loss: Loss,
        upright: bool,
        rng: np.random.Generator,
    ) -> None:
        self._views = views
        self._reader = reader
        self._unknown = loss.unknown
        self._dropout = loss.dropout
        self._upright = upright
        self._anchors = _anchors(views, rng) if loss.outputs > 1 else []
        self._ends = np.cumsum([view.shape[0] * view.shape[1] for view in views])

    def _one(self, rng: np.random.Generator) -> tuple[View, Crop]:
        if self._anchors and rng.random() < _NEAR_A_CLASS:
            anchors = self._anchors[rng.integers(len(self._anchors))]
            index, *place = anchors[rng.integers(len(anchors))]
            view = self._views[index]
            centre = place + rng.uniform(-SIDE / 3, SIDE / 3, 2)
        else:
            view = self._views[np.searchsorted(self._ends, rng.integers(self._ends[-1]), "right")]
            centre = rng.random(2) * view.shape
        margin = np.minimum(_LEAST_INSIDE * SIDE, np.divide(view.shape, 2))
        down, across = centre.clip(margin, view.shape - margin).round()
        zoom = np.exp(rng.uniform(-_ZOOM, _ZOOM))
        vertical, horizontal = zoom * (2 * rng.integers(2, size=2) - 1)
        step = (zoom if self._upright else vertical, horizontal)
        return view, Crop((down, across), (SIDE, SIDE), step)

    def _truth(self, view: View, crop: Crop) -> np.ndarray:
        assert view.truth is not None
        truth = crop.of(view.truth, self._unknown)
        return truth if view.interior is None else np.dstack([truth, crop.of(view.interior, VOID)])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Inputs, np.ndarray]:
        """So many crops, and their truth (crops, height, width), with any interior behind it."""
        views, crops = zip(*(self._one(rng) for _ in range(count)), strict=True)
        tints = rng.normal(0, _TINT, (count, 2, 1)) + rng.normal(0, _HUE, (count, 2, 3))
        tints[:, 0] = np.exp(tints[:, 0])
        inputs = self._reader.inputs(views, crops, tints)
        truth = np.array(list(map(self._truth, views, crops, strict=True)))
        if grid := inputs.patches:
            kept = rng.random((count, 1, 1, grid.values.shape[3]), np.float32) >= self._dropout
            values = grid.values * (kept / np.float32(1 - self._dropout))
            inputs = replace(inputs, patches=replace(grid, values=values))
        if inputs.guess and rng.random() < _WITHOUT_GUESS:
            inputs = Inputs(inputs.pixels, inputs.patches)
        if self._upright or rng.random() >= _TURN:
            return inputs, truth
        features = None if inputs.guess is None else inputs.guess_features.swapaxes(1, 2)
        grids = _transposed(inputs.patches), _transposed(inputs.guess)
        return Inputs(inputs.pixels.swapaxes(1, 2), *grids, features), truth.swapaxes(1, 2)
