"""A photo as a grid of features that are alike in all photos, to guess its mask from."""

from dataclasses import dataclass

import numpy as np

from holistic.features.patches import Patches

_UNIT = 1 / 8


@dataclass(frozen=True)
class Appearance:
    """Signed bytes as a `grid` (rows, columns, depth), and a `summary` of the whole photo.

    The first `texture_depth` channels say how a patch itself looks. The others say what it is
    part of, and so spill over an object's edge.
    """

    grid: np.ndarray
    texture_depth: int
    summary: np.ndarray

    @classmethod
    def of(cls, patches: Patches) -> Appearance:
        last = np.rint(patches.grid / np.float32(_UNIT)).clip(-127, 127).astype(np.int8)
        summary = patches.summary.astype(np.float32)
        return cls(np.dstack([patches.earlier, last]), patches.earlier.shape[2], summary)

    @property
    def rows(self) -> np.ndarray:
        return self.grid.reshape(-1, self.grid.shape[2])

    @property
    def texture(self) -> np.ndarray:
        return self.rows[:, : self.texture_depth].astype(np.float32)

    @property
    def meaning(self) -> np.ndarray:
        return self.rows[:, self.texture_depth :].astype(np.float32)
