"""The superpixels that the depth and saliency features share."""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.sample import resize_labels
from holistic.segments.boundaries import measure_cues
from holistic.segments.hierarchy import build_hierarchy
from holistic.segments.pooling import merge
from holistic.segments.regions import Regions

SIDE = 128
LAB_UNIT = 10
"""Colours are divided by this, to be of a size with the other features."""
_COUNTS = (110, 30, 8)


@dataclass(frozen=True)
class Superpixels:
    """Three levels of regions over the image squeezed into a square, with its Lab colours."""

    regions: Regions
    colours: np.ndarray
    texture: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> Superpixels:
        """Of an RGB image of any size."""
        cues = measure_cues(cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
        hierarchy = build_hierarchy(cues, cues.gradients[0].sum(axis=2), None)
        return cls(hierarchy.regions(_COUNTS), cues.colours, cues.texture)

    def means(self, maps: np.ndarray) -> list[np.ndarray]:
        """At each level, the mean of the maps over the region around each superpixel."""
        sums = self.regions.sums(maps)
        areas = self.regions.areas[:, None]
        return [(merge(sums, own) / merge(areas, own))[own] for own in self.regions.levels]

    def on_grid(self, values: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
        """A row for each superpixel, as a map: each point takes the mean of four samples."""
        under = resize_labels(self.regions.segment, (2 * grid[0], 2 * grid[1]))
        return np.mean([values[under[y::2, x::2]] for y in (0, 1) for x in (0, 1)], axis=0)


def positions(grid: tuple[int, ...]) -> np.ndarray:
    """Each point's row and column from -1 to 1, and their squares."""
    y, x = np.meshgrid(
        *((2 * np.arange(n, dtype=np.float32) + 1) / n - 1 for n in grid[:2]), indexing="ij"
    )
    return np.dstack([y, x, y * y, x * x])
