"""Fisher vectors of the regions at every level."""

import numpy as np

from holistic.features.codebook import fisher_sums, power_normalise
from holistic.features.grid import at_cells
from holistic.features.vocabulary import Descriptors, Vocabulary
from holistic.segments.pooling import merge
from holistic.segments.regions import Regions

_SHARES = (0.33, 0.25, 0.25, 0.1, 0.07)
"""How much each kind of descriptor weighs."""


def fisher_vectors(
    descriptors: Descriptors, vocabulary: Vocabulary, regions: Regions
) -> np.ndarray:
    """A Fisher vector of unit length for each region, level after level: (regions, dimensions)."""
    segment = at_cells(regions.segment).ravel()
    blocks = []
    for scales, codebook, share in zip(descriptors.kinds, vocabulary.fisher, _SHARES, strict=True):
        points = scales.reshape(-1, scales.shape[2])
        sums = fisher_sums(points, np.tile(segment, len(scales)), regions.count, codebook)
        levels = np.vstack([sums, *(merge(sums, parent) for parent in regions.levels[1:])])
        blocks.append(power_normalise(levels) * np.float32(share**0.5))
    return np.hstack(blocks)
