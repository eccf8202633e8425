"""A frozen backbone's view of an image, stored compactly. Nothing here needs torch."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Patches:
    """Features as `levels` times `scale`, on a grid that covers the image, and their `summary`."""

    levels: np.ndarray
    scale: float
    summary: np.ndarray

    @classmethod
    def quantised(cls, grid: np.ndarray, summary: np.ndarray) -> "Patches":
        """From features (rows, columns, depth), as signed bytes of one scale."""
        scale = max(float(np.abs(grid).max()) / 127, 1e-12)
        return cls(np.rint(grid / scale).astype(np.int8), scale, summary.astype(np.float16))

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
