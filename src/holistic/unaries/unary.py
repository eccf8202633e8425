"""The segment unary that the CRF is given."""

from dataclasses import dataclass

import numpy as np

from holistic.features.scores import PixelScores
from holistic.segments.regions import Regions


@dataclass(frozen=True)
class Unary:
    """`log_probabilities` (segments, classes)."""

    log_probabilities: np.ndarray


def pooled_unary(regions: Regions, pixels: PixelScores) -> Unary:
    """Section 3.1: the mean of the pixel probabilities."""
    sums = regions.sums(pixels.probabilities)
    return Unary(np.log(sums / sums.sum(axis=1, keepdims=True)))
