"""An image cut into nested regions."""

from dataclasses import dataclass

import numpy as np

from holistic.segments.pooling import count_pairs, pool


@dataclass(frozen=True)
class Regions:
    """Each pixel's `segment`, and each segment's region at four `levels`.

    The levels are the segments, the super-segments, a few large regions and the whole image.
    """

    segment: np.ndarray
    levels: np.ndarray

    @property
    def count(self) -> int:
        """The number of segments."""
        return self.levels.shape[1]

    @property
    def areas(self) -> np.ndarray:
        """Each segment's pixels."""
        return self.sums(np.ones((1, 1, 1), np.float32))[:, 0]

    def sums(self, maps: np.ndarray) -> np.ndarray:
        """Of `maps` (rows, columns, channels) over each segment: (segments, channels)."""
        return pool(self.segment, self.count, maps)

    def class_areas(self, mask: np.ndarray, classes: int) -> np.ndarray:
        """Labelled pixels of each class in each segment."""
        return count_pairs(self.segment, mask, self.count, classes)
