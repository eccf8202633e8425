"""The event module's 51 features: 30 components of GIST, 12 of colour, 8 of objects, and a bias."""

from dataclasses import dataclass

import numpy as np

from holistic.detection.part_model import PartModels
from holistic.features.codebook import principal_axes

_COMPONENTS = 30


@dataclass(frozen=True)
class ObjectCounts:
    """For each of the detector's classes: whether it is absent, and how many were found."""

    counts: np.ndarray


def count_objects(image: np.ndarray, detector: PartModels) -> ObjectCounts:
    sure = {component.label: component.sure_margin for component in detector.components}
    found = detector(image)
    counts = np.array(
        [((found.label == k) & (found.margin > margin)).sum() for k, margin in sure.items()]
    )
    return ObjectCounts(np.concatenate([counts == 0, counts]).astype(np.float32))


def gist_axes(gists: np.ndarray) -> np.ndarray:
    return principal_axes(gists, _COMPONENTS)
