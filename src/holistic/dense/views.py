"""What the head sees of one tile, and windows of that as the network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from holistic.dense.network import GUESS_LEVEL, PATCH_LEVEL, GridInput, Inputs, padded

_MOMENT_POINTS = 10_000
"""About so many give the mean and deviation of each band and feature."""


@dataclass(frozen=True)
class Grid:
    """Values (rows, columns, depth), as `levels` times `unit`.

    Down and across, its first cell begins at `start`, and each has the size `step`. Both are in
    the tile's pixels.
    """

    levels: np.ndarray
    unit: float | np.ndarray
    start: tuple[float, float]
    step: tuple[float, float]


@dataclass(frozen=True)
class View:
    """A tile's RGB `image`, any measured `bands`, any `patches`, and any `guess` of the outputs.

    For training it has the `truth` at each pixel, and the `interior` of any objects.
    """

    image: np.ndarray
    bands: np.ndarray | None = None
    patches: Grid | None = None
    guess: Grid | None = None
    truth: np.ndarray | None = None
    interior: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]


@dataclass(frozen=True)
class Crop:
    """A window of some `shape` around a `centre` of the view, down and across.

    Each of its pixels spans `step` of the view's, and a negative step mirrors it.
    """

    centre: tuple[float, float]
    shape: tuple[int, int]
    step: tuple[float, float] = (1.0, 1.0)

    def places(self, axis: int, stride: int = 1) -> np.ndarray:
        """Where the centres of its cells of a `stride` lie in the view."""
        length = self.shape[axis]
        offsets = (np.arange(length // stride) + 0.5) * stride - length / 2
        return self.centre[axis] + self.step[axis] * offsets

    def of(self, pixels: np.ndarray, outside: float | None = None) -> np.ndarray:
        """Interpolated and mirrored at the edges, or the nearest pixels with a value `outside`."""
        top, left = (self.places(axis)[0] - 0.5 for axis in (0, 1))
        return cv2.warpAffine(
            pixels,
            np.array([[self.step[1], 0, left], [0, self.step[0], top]]),
            self.shape[::-1],
            flags=cv2.WARP_INVERSE_MAP
            | (cv2.INTER_LINEAR if outside is None else cv2.INTER_NEAREST),
            borderMode=cv2.BORDER_REFLECT if outside is None else cv2.BORDER_CONSTANT,
            borderValue=outside or 0,
        )


@dataclass(frozen=True)
class Moments:
    """The `mean` and `spread` of each channel among the training photos."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, maps: Sequence[np.ndarray], units: Sequence[Any] | None = None) -> Moments:
        """Of `maps` (rows, columns, channels), each times its unit. NaN is no value."""
        rows = []
        for own, unit in zip(maps, units or [1.0] * len(maps), strict=True):
            step = int((own.shape[0] * own.shape[1] * len(maps) / _MOMENT_POINTS) ** 0.5) + 1
            rows.append(
                own[min(step, len(own)) // 2 :: step, ::step].reshape(-1, own.shape[2])
                * np.float32(unit)
            )
        values = np.ma.masked_invalid(np.vstack(rows))
        spread = values.std(axis=0, dtype=float).filled(0)
        mean = values.mean(axis=0, dtype=float).filled(0)
        return cls(mean.astype(np.float32), np.where(spread > 0, spread, 1).astype(np.float32))

    def standardised(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.spread


def _grid_input(grids: Sequence[Grid], crops: Sequence[Crop], level: int) -> GridInput:
    """The cells under each crop and one more around them. Beyond its edge, a grid repeats."""
    cells, to_level, to_pixels = [], [], []
    for axis in (0, 1):
        fine, coarse = (
            np.array(
                [
                    (crop.places(axis, stride) - grid.start[axis]) / grid.step[axis] - 0.5
                    for grid, crop in zip(grids, crops, strict=True)
                ],
                np.float32,
            )
            for stride in (1, 2 ** (level + 1))
        )
        first = np.floor(fine.min(axis=1, keepdims=True)) - 1
        own = first + np.arange(int((fine - first).max()) + 3, dtype=np.float32)
        cells.append(own.astype(int))
        to_pixels.append(np.maximum(1 - np.abs(fine[..., None] - own[:, None]), 0))
        to_level.append(np.maximum(1 - np.abs(coarse[..., None] - own[:, None]), 0))
    values = [
        grid.levels.take(rows, 0, mode="clip").take(columns, 1, mode="clip") * np.float32(grid.unit)
        for grid, rows, columns in zip(grids, *cells, strict=True)
    ]
    return GridInput(np.array(values), (to_level[0], to_level[1]), (to_pixels[0], to_pixels[1]))


def _widened(values: np.ndarray, depth: int) -> np.ndarray:
    more = depth - values.shape[3]
    return np.pad(values, ((0, 0), (0, 0), (0, 0), (0, more))) if more else values


@dataclass(frozen=True)
class Reader:
    """The moments of the `colours`, of any measured `bands` and of any `patches`."""

    colours: Moments
    bands: Moments | None
    patches: Moments | None

    @classmethod
    def of(cls, views: Sequence[View]) -> Reader:
        """It reads bands if any view has them, and as many as most of those have."""
        measured = [view.bands for view in views if view.bands is not None]
        count = np.bincount([bands.shape[2] for bands in measured] or [0]).argmax()
        grids = [view.patches for view in views if view.patches]
        return cls(
            Moments.of([view.image for view in views]),
            Moments.of([bands for bands in measured if bands.shape[2] == count]) if count else None,
            Moments.of([g.levels for g in grids], [g.unit for g in grids]) if grids else None,
        )

    @property
    def band_count(self) -> int:
        return len(self.bands.mean) if self.bands else 0

    @property
    def channels(self) -> int:
        """Of the network's pixels: the colours, a channel of zeros, and the bands."""
        return 4 + padded(self.band_count, 4)

    @property
    def patch_depth(self) -> int:
        return padded(len(self.patches.mean)) if self.patches else 0

    def has_bands(self, view: View) -> bool:
        return view.bands is not None and view.bands.shape[2] == self.band_count

    def _pixels(self, view: View, crop: Crop, tint: np.ndarray | None) -> np.ndarray:
        standardising = np.zeros((4, 4), np.float32)
        standardising[:3, :3] = np.diag(1 / self.colours.spread)
        standardising[:3, 3] = -self.colours.mean / self.colours.spread
        if tint is not None:
            standardising[:3] *= tint[0][:, None]
            standardising[:3, 3] += tint[1]
        colours = cv2.transform(crop.of(view.image).astype(np.float32), standardising)
        if not self.bands:
            return colours
        pixels = _widened(colours[None], self.channels)[0]
        if view.bands is not None and self.has_bands(view):
            # Whole pixels, since OpenCV's interpolation rounds and would spread NaN.
            rows, columns = (crop.places(axis).astype(int) for axis in (0, 1))
            bands = view.bands.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
            pixels[..., 4 : 4 + self.band_count] = np.nan_to_num(self.bands.standardised(bands))
        return pixels

    def inputs(
        self, views: Sequence[View], crops: Sequence[Crop], tints: np.ndarray | None = None
    ) -> Inputs:
        """One crop of each view. `tints` (views, 2, 3) are a gain and an offset for each colour."""
        pixels = [
            self._pixels(view, crop, None if tints is None else tints[k])
            for k, (view, crop) in enumerate(zip(views, crops, strict=True))
        ]
        patches = guess = features = None
        if self.patches:
            grid = _grid_input([v.patches for v in views if v.patches], crops, PATCH_LEVEL)
            values = _widened(self.patches.standardised(grid.values), self.patch_depth)
            patches = GridInput(values, grid.to_level, grid.to_pixels)
        if views[0].guess:
            grid = _grid_input([v.guess for v in views if v.guess], crops, GUESS_LEVEL)
            outputs = padded(grid.values.shape[3], 4)
            guess = GridInput(_widened(grid.values, outputs), grid.to_level, grid.to_pixels)
            # Guesses are logarithms. The root of a probability keeps the small ones apart.
            features = _widened(np.exp(grid.values / 2), outputs)
        return Inputs(np.array(pixels), patches, guess, features)
