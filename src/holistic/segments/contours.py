"""Regions from contours alone, as Yao et al. take them: an ultrametric contour map, thresholded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import Linear, sigmoid
from holistic.segments.boundaries import boundary_map, measure_cues
from holistic.segments.hierarchy import Hierarchy, watershed
from holistic.segments.regions import Regions

_MOST_REGIONS = 255
_SMALL_REGION = 0.05
_WEAKENING_POWER = 0.25
"""A contour around a smaller share of the image is weakened by this power of its relative size.

That stands in for gPb's spectral step. Without it, half the regions are specks of under 50 pixels.
"""


@dataclass(frozen=True)
class ContourMap:
    """A `hierarchy`, and the rising `strengths` of the contours that its merges remove."""

    hierarchy: Hierarchy
    strengths: np.ndarray

    def count(self, threshold: float) -> int:
        """The number of regions between contours that are stronger than the `threshold`."""
        return min(_MOST_REGIONS, 1 + int((self.strengths > threshold).sum()))

    def regions(self, thresholds: Sequence[float]) -> Regions:
        """A level for each of the rising `thresholds`."""
        return self.hierarchy.regions([self.count(threshold) for threshold in thresholds])


def contour_map(image: np.ndarray, boundaries: Linear) -> ContourMap:
    """Merge basins by the mean boundary probability along their border (Arbelaez et al., 2011)."""
    import higra  # It is slow to import.

    logits = boundary_map(measure_cues(image), boundaries)
    basin, count = watershed(logits)
    if count == 1:
        return ContourMap(Hierarchy(basin, np.zeros(1, np.int64)), np.zeros(0))
    strength = sigmoid(logits)
    keys, along = [], []
    for one, next_one in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        differ = basin[one] != basin[next_one]
        first, second = basin[one][differ].astype(np.int64), basin[next_one][differ]
        keys.append(np.minimum(first, second) * count + np.maximum(first, second))
        along.append(np.maximum(strength[one], strength[next_one])[differ])
    pairs, border, length = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    graph = higra.UndirectedGraph(count)
    graph.add_edges(*np.divmod(pairs, count))
    mean = np.bincount(border, np.concatenate(along)) / length
    tree, heights = higra.binary_partition_tree_average_linkage(graph, mean, length.astype(float))
    pixels = np.bincount(basin.ravel()) / basin.size
    area = higra.accumulate_sequential(tree, pixels, higra.Accumulators.sum)
    smaller_side = higra.accumulate_parallel(tree, area, higra.Accumulators.min)
    heights *= (np.minimum(smaller_side, _SMALL_REGION) / _SMALL_REGION) ** _WEAKENING_POWER
    tree, heights = higra.bpt_canonical(graph, higra.saliency(tree, heights))
    return ContourMap(Hierarchy(basin, tree.parents()), heights[count:])


def thresholds_for(maps: Sequence[ContourMap], counts: Sequence[int]) -> list[float]:
    """The thresholds that leave an image with so many regions on average."""
    falling = np.sort(np.concatenate([[0], *(each.strengths for each in maps)]))[::-1]
    return [float(falling[min((count - 1) * len(maps), len(falling) - 1)]) for count in counts]
