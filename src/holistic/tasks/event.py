"""The event module's 51 features: 30 components of GIST, 12 of colour, 8 of objects, and a bias."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.detection.part_model import PartModels
from holistic.features.codebook import principal_axes
from holistic.sample import Sample, some_of

_COMPONENTS = 30
_IMAGES = 100
_FALSE_ALARMS = 0.2
"""The share of images without a class in which one may still be counted."""
_NO_BOX_SCORE = -9


@dataclass(frozen=True)
class ObjectCounts:
    """`counts` says whether each of the detector's classes is absent, then how many were found."""

    counts: np.ndarray


@dataclass(frozen=True)
class ObjectCounter:
    """A `detector` for a few `labels`, and the score above which a box of each is `counted`."""

    detector: PartModels
    labels: np.ndarray
    counted: np.ndarray

    def __call__(self, image: np.ndarray) -> ObjectCounts:
        """The counts in an RGB image."""
        found = self.detector(image)
        sure = (found.label[:, None] == self.labels) & (found.score[:, None] > self.counted)
        counts = sure.sum(axis=0)
        return ObjectCounts(np.concatenate([counts == 0, counts]).astype(np.float32))


def fit_counter(detector: PartModels, samples: Sequence[Sample], seed: int) -> ObjectCounter:
    """Give each class a threshold that few `samples` without it reach.

    They must be new to the detector.
    """
    labels = np.unique([component.label for component in detector.components]).astype(np.int64)
    found = [(sample, detector(sample.image)) for sample in some_of(samples, _IMAGES, seed)]
    thresholds = []
    for label in labels:
        without = [boxes for sample, boxes in found if label not in sample.boxes.label]
        best = [boxes.score[boxes.label == label].max(initial=_NO_BOX_SCORE) for boxes in without]
        thresholds.append(np.quantile(best or [0], 1 - _FALSE_ALARMS))
    return ObjectCounter(detector, labels, np.array(thresholds, float))


def principal_gist_axes(gists: np.ndarray) -> np.ndarray:
    """The 30 principal axes (512, 30) of `gists` (images, 512)."""
    return principal_axes(gists, _COMPONENTS)
