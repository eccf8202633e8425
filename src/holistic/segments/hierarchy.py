"""Nested regions: the basins of a boundary map, merged into an ultrametric hierarchy and cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.features.grid import blur
from holistic.features.scores import PixelScores
from holistic.jit import kernel
from holistic.learners.linear import Linear
from holistic.segments.boundaries import Cues, boundary_map, measure_cues
from holistic.segments.pooling import borders, pool
from holistic.segments.regions import Regions

CONTEXT_REGIONS = 6
_COLOUR_WEIGHTS = np.array([0.5, 1, 1], np.float32)
"""Of L, a and b. Lightness counts less, since shading changes it within an object."""
_TEXTURE_WEIGHT = 5


@dataclass(frozen=True)
class Hierarchy:
    """Each pixel's basin, and a binary tree over the basins whose nodes are in merge order."""

    basin: np.ndarray
    parents: np.ndarray

    def cut(self, count: int) -> np.ndarray:
        """Each basin's region when at most `count` regions remain."""
        basins = (len(self.parents) + 1) // 2
        nodes = np.arange(len(self.parents))
        root = np.where(self.parents < 2 * basins - count, self.parents, nodes)
        for _ in range(basins.bit_length()):
            root = root[root]
        return np.unique(root[:basins], return_inverse=True)[1]

    def regions(self, counts: Sequence[int]) -> Regions:
        """Cuts at falling counts, the first of at most 255."""
        cuts = np.array([self.cut(count) for count in counts], np.uint8)
        representative = np.unique(cuts[0], return_index=True)[1]
        return Regions(np.take(cuts[0], self.basin), cuts[:, representative])


@kernel
def _basins(height_map: np.ndarray) -> tuple[np.ndarray, int]:
    """The watershed by steepest descent. The map comes with a one-pixel wall around it."""
    height, width = height_map.shape
    flat = height_map.ravel()
    downhill = np.arange(flat.size)
    basin = np.full(flat.size, -1, np.int32)
    count = 0
    for y in range(1, height - 1):
        for pixel in range(y * width + 1, (y + 1) * width - 1):
            lowest = pixel
            level = flat[pixel]
            for other in (pixel - 1, pixel - width):  # Flat ground drains up and left.
                if flat[other] <= level:
                    lowest = other
                    level = flat[other]
            for other in (pixel + 1, pixel + width):
                if flat[other] < level:
                    lowest = other
                    level = flat[other]
            downhill[pixel] = lowest
            if lowest == pixel:
                basin[pixel] = count
                count = count + 1
    for y in range(1, height - 1):
        for pixel in range(y * width + 1, (y + 1) * width - 1):
            end = pixel
            while basin[end] < 0:
                end = downhill[end]
            while basin[pixel] < 0:
                basin[pixel] = basin[end]
                pixel = downhill[pixel]
    return basin.reshape(height, width)[1:-1, 1:-1].copy(), count


def watershed(boundaries: np.ndarray) -> tuple[np.ndarray, int]:
    """Each pixel's basin in a map of boundary strength, and the number of basins."""
    return _basins(np.pad(blur(boundaries, 1.0), 1, constant_values=np.inf))


def build_hierarchy(cues: Cues, boundaries: np.ndarray, evidence: np.ndarray | None) -> Hierarchy:
    """Merge neighbouring basins by Ward's criterion on colour, texture and maps of `evidence`."""
    basin, count = watershed(boundaries)
    if count == 1:
        return Hierarchy(basin, np.zeros(1, np.int64))
    sums = [
        pool(basin, count, cues.colours) * _COLOUR_WEIGHTS,
        pool(basin, count, cues.texture) * _TEXTURE_WEIGHT,
        *([] if evidence is None else [pool(basin, count, evidence)]),
    ]
    area = np.bincount(basin.ravel()).astype(float)
    import higra  # It imports matplotlib and SciPy, which jobs that only read a model can spare.

    graph = higra.UndirectedGraph(count)
    graph.add_edges(*borders(basin, count)[:2])
    tree, _ = higra.binary_partition_tree_ward_linkage(graph, np.hstack(sums) / area[:, None], area)
    return Hierarchy(basin, tree.parents())


@dataclass(frozen=True)
class Segmenter:
    """The model of `boundaries`, and the `evidence_weight` of class probabilities in merging.

    The hierarchy is cut at so many `segments` and `supersegments`.
    """

    boundaries: Linear
    evidence_weight: float
    segments: int
    supersegments: int

    def hierarchy(self, image: np.ndarray, scores: PixelScores) -> Hierarchy:
        """The whole hierarchy of an RGB image, given its pixels' class scores."""
        probabilities = scores.probabilities
        cues = measure_cues(image, probabilities)
        evidence = np.sqrt(probabilities) * np.float32(self.evidence_weight)
        return build_hierarchy(cues, boundary_map(cues, self.boundaries), evidence)

    def __call__(self, image: np.ndarray, scores: PixelScores) -> Regions:
        """The hierarchy cut at four levels."""
        counts = [self.segments, self.supersegments, CONTEXT_REGIONS, 1]
        return self.hierarchy(image, scores).regions(np.minimum.accumulate(counts).tolist())
