"""How one task's outputs and features reach a target.

A view is (images, points, values), with one point if it describes the whole image. Maps reach a
per-image target on a coarse grid, and a per-point target at its points.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from holistic.cascade.task import at_points
from holistic.learners.linear import as_floats, moments, softmax

COARSE = 4
"""The side of the grid on which a map reaches a per-image target."""
_MOST_POOLED = 2000
"""Wide feature maps get a coarser grid, to keep within this many values."""
_POOLING_SHARPNESS = 1.5
"""A point's weight grows by this many nats for each standard deviation of the map."""
_SURROUND = 1 / 8
"""The deviation of a point's surround, as a share of the map's side."""
_COSINE_WEIGHTS = (0.84, 0.7, 0.3)
"""By frequency. Together the cosines make a kernel that falls off over about half of a map."""


def coarse(maps: np.ndarray, side: int) -> np.ndarray:
    """Means over a grid of at most `side` by `side` cells, as a view."""
    rows, columns = (np.arange(min(side, n) + 1) * n // min(side, n) for n in maps.shape[1:3])
    kind = np.result_type(maps.dtype, np.float32)
    cells = [
        maps[:, top:bottom, left:right].mean(axis=(1, 2), dtype=kind)
        for top, bottom in itertools.pairwise(rows)
        for left, right in itertools.pairwise(columns)
    ]
    return np.hstack(cells)[:, None]


def surround(maps: np.ndarray) -> np.ndarray:
    """Gaussian means around each point of maps (images, rows, columns, values)."""
    images, rows, columns, _ = maps.shape
    down, across = (
        softmax(-0.5 * ((np.arange(n)[:, None] - np.arange(n)) / (_SURROUND * n)) ** 2)
        for n in (rows, columns)
    )
    maps = as_floats(maps)
    blurred = down.astype(maps.dtype) @ maps.reshape(images, rows, -1)
    return across.astype(maps.dtype) @ blurred.reshape(maps.shape)


def pooled_by(outputs: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The mean and deviation of feature maps where a map of `outputs` is high, and where it is low,
    as a view. With saliency, these describe the foreground and the background.
    """
    sites = Sites.everywhere(features)
    values = sites.outputs(outputs)[..., 0].T
    mean, spread = moments(values)
    logits = (_POOLING_SHARPNESS * (values - mean) / spread).T
    weights = softmax(np.stack([logits, -logits], axis=1)).astype(np.float32)
    pooled = []
    for own, image in zip(weights, features, strict=True):
        rows = as_floats(image.reshape(-1, image.shape[-1]))
        centred = rows - rows[0]
        means = own @ centred
        variances = np.maximum(own @ centred**2 - means**2, 0)
        pooled.append(np.concatenate([means + rows[0], np.sqrt(variances)], axis=None))
    return np.array(pooled)[:, None]


@dataclass(frozen=True)
class Sites:
    """Where a target is answered: at `points` (images, count) of its `grid`, or once an image."""

    grid: tuple[int, ...]
    points: np.ndarray

    @classmethod
    def everywhere(cls, features: np.ndarray) -> Sites:
        """At every point of the target's features."""
        grid = features.shape[1:-1]
        return cls(grid, np.tile(np.arange(np.prod(grid, dtype=int)), (len(features), 1)))

    def _position(self) -> np.ndarray:
        """Rows and columns from 0 to 1."""
        return np.stack(
            [
                (i + 0.5) / n
                for i, n in zip(np.divmod(self.points, self.grid[1]), self.grid, strict=True)
            ]
        )

    @property
    def bases(self) -> np.ndarray:
        """Functions of position (images, points, bases). Without them, an output that describes the
        whole image could only shift the whole map.
        """
        if not self.grid:
            return np.ones((len(self.points), 1, 1), np.float32)
        y, x = 2 * self._position() - 1
        # Legendre polynomials, scaled to unit variance.
        polynomials = [
            np.ones_like(y),
            3**0.5 * y,
            5**0.5 * (1.5 * y * y - 0.5),
            5**0.5 * (1.5 * x * x - 0.5),
        ]
        return np.stack(polynomials, axis=2, dtype=np.float32)

    @property
    def cosines(self) -> np.ndarray:
        """As `bases`, but finer: products of a few low frequencies down and across."""
        if not self.grid:
            return self.bases
        angles = np.pi * self._position()[..., None] * np.arange(len(_COSINE_WEIGHTS))
        down, across = (np.cos(angles) * _COSINE_WEIGHTS).astype(np.float32)
        return (down[..., None] * across[..., None, :]).reshape(*self.points.shape, -1)

    def outputs(self, values: np.ndarray, side: int = COARSE) -> np.ndarray:
        """A task's values for each image, or its maps, as a view from these sites."""
        if values.ndim == 2:
            return as_floats(values[:, None])
        if not self.grid:
            return coarse(values, side)
        row, column = (
            (p * n).astype(int) for p, n in zip(self._position(), values.shape[1:3], strict=True)
        )
        return as_floats(at_points(values, row * values.shape[2] + column))

    def features(self, values: np.ndarray) -> np.ndarray:
        """As `outputs`, for features, which may be too wide for the whole coarse grid."""
        return self.outputs(
            values, int(np.clip((_MOST_POOLED / values.shape[-1]) ** 0.5, 1, COARSE))
        )


def crossed(view: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """A view as inputs at every site. Image-level values are multiplied by each basis."""
    if view.shape[1] == bases.shape[1]:
        return view
    return (view[..., None] * bases[:, :, None, :]).reshape(*bases.shape[:2], -1)
