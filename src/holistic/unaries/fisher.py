"""Fisher vectors of SIFT and colour for the regions at every level."""

import numpy as np

from holistic.features.codebook import fisher_sums, power_normalise
from holistic.features.grid import at_cells
from holistic.features.vocabulary import Descriptors, Vocabulary
from holistic.segments.pooling import merge
from holistic.segments.regions import Regions

_COLOUR_SHARE = 0.35


def fisher_vectors(
    descriptors: Descriptors, vocabulary: Vocabulary, regions: Regions
) -> list[np.ndarray]:
    """Unit vectors (regions, dimensions) for each level."""
    segment, blocks = at_cells(regions.segment).ravel(), []
    for scales, codebook, share in (
        (descriptors.sift, vocabulary.sift, 1 - _COLOUR_SHARE),
        (descriptors.colour, vocabulary.colour, _COLOUR_SHARE),
    ):
        points = scales.reshape(-1, scales.shape[2])
        sums = fisher_sums(points, np.tile(segment, len(scales)), regions.count, codebook)
        levels = [sums, *(merge(sums, parent) for parent in regions.levels[1:])]
        blocks.append([power_normalise(level) * np.float32(share**0.5) for level in levels])
    return [np.hstack(level) for level in zip(*blocks, strict=True)]
