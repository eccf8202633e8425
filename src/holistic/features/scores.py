"""Class scores on the grid of cells, whichever classifier gave them."""

from dataclasses import dataclass

import numpy as np

from holistic.features.grid import resize
from holistic.learners.linear import log_softmax

STEP = 0.05
_PROBABILITY = np.exp(-STEP * np.arange(256, dtype=np.float32))


@dataclass(frozen=True)
class PixelScores:
    """Each class's `negative_log` x at each 4x4 cell (rows, columns, classes): p = exp(-0.05 x)."""

    negative_log: np.ndarray

    @classmethod
    def from_logits(cls, logits: np.ndarray) -> PixelScores:
        """From scores (rows, columns, classes), through a softmax."""
        return cls(np.minimum(0.5 - log_softmax(logits) / STEP, 255).astype(np.uint8))

    @property
    def probabilities(self) -> np.ndarray:
        """Of each class at each cell, (rows, columns, classes)."""
        return np.take(_PROBABILITY, self.negative_log)

    def log_probabilities(self, classes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Those of some classes at each pixel of an image, (classes, height, width)."""
        return np.stack(
            [resize(self.negative_log[..., k] * np.float32(-STEP), shape) for k in classes]
        )
