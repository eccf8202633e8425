"""A frozen backbone's view of an image, stored compactly. Nothing here needs torch."""

from dataclasses import dataclass

import numpy as np

_EARLIER_UNIT = 1 / 16
AFFINITY = 0.15
"""The temperature, in cosine similarity, at which a patch is averaged with those like it."""


@dataclass(frozen=True)
class Patches:
    """Features as `levels` times `scale`, on a grid that covers the image, and their `summary`.

    `earlier` has those of the backbone's middle layers, in sixteenths, which know more of texture.
    """

    levels: np.ndarray
    scale: float
    summary: np.ndarray
    earlier: np.ndarray

    @classmethod
    def quantised(cls, grid: np.ndarray, summary: np.ndarray, earlier: np.ndarray) -> Patches:
        """From features (rows, columns, depth), as signed bytes of one scale."""
        scale = max(float(np.abs(grid).max()) / 127, 1e-12)
        middle = np.rint(earlier / _EARLIER_UNIT).clip(-127, 127).astype(np.int8)
        return cls(np.rint(grid / scale).astype(np.int8), scale, summary.astype(np.float16), middle)

    def in_context(self) -> tuple[np.ndarray, np.ndarray]:
        """Bytes (rows, columns, 3 * depth) for the dense head, and the unit of each.

        They are a patch's own features, its earlier ones, and the mean of the patches like it,
        through which a part learns what the whole object is.
        """
        own = self.levels.reshape(-1, self.levels.shape[2]).astype(np.float32)
        centred = own - own.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + np.float32(1e-6)
        affinity = np.exp((centred / np.float32(AFFINITY)) @ centred.T)
        context = np.rint(affinity @ own / affinity.sum(axis=1, keepdims=True)).astype(np.int8)
        levels = np.dstack([self.levels, self.earlier, context.reshape(self.levels.shape)])
        units = np.array([self.scale, _EARLIER_UNIT, self.scale], np.float32)
        return levels, units.repeat(self.levels.shape[2])

    @property
    def grid(self) -> np.ndarray:
        """The features, (rows, columns, depth)."""
        return self.levels * np.float32(self.scale)

    @property
    def vector(self) -> np.ndarray:
        """The summary and the mean patch, as one unit vector."""
        halves = self.summary.astype(np.float32), self.grid.mean(axis=(0, 1))
        return np.concatenate([half / np.linalg.norm(half) for half in halves]) / np.float32(2**0.5)


@dataclass(frozen=True)
class Description:
    """What a feature set keeps of a photo: a backbone's `patches`, or nothing."""

    patches: Patches | None = None
