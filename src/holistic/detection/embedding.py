"""An embedding of patches in which those of one object lie close together."""

from collections.abc import Sequence

import numpy as np

from holistic.learners.linear import sigmoid
from holistic.learners.network import Network, Schedule, fit_network

DIMENSIONS = 12
_PATCHES_A_PHOTO = 64
_SURE_LOGIT = 4
_LOGIT_A_UNIT = 2
"""The logit that two patches show one object is the first, less this times their distance."""
_OTHER_CLASS_WEIGHT = 0.3
_NOISE = 0.01
"""The network starts from zeros, where distances have no gradient."""
_LEAST_SQUARED_DISTANCE = 0.1


def fit_embedding(
    inputs: Sequence[np.ndarray],
    numbers: Sequence[np.ndarray],
    labels: Sequence[np.ndarray],
    steps: int,
    rng: np.random.Generator,
) -> Network:
    """From each photo's patches of objects: their `inputs`, object `numbers` and class `labels`."""
    starts = np.cumsum([0, *map(len, numbers)])
    number, label = np.concatenate(numbers), np.concatenate(labels)
    chances = [np.cumsum(np.bincount(own)[own] ** -0.5) for own in numbers]

    def draw(count: int) -> np.ndarray:
        """Some patches from each of a few photos. Small objects give more than their share."""
        photos = rng.integers(len(numbers), size=count // _PATCHES_A_PHOTO)
        rows = [
            chances[k].searchsorted(rng.random(_PATCHES_A_PHOTO) * chances[k][-1]) for k in photos
        ]
        return (starts[photos, None] + rows).ravel()

    def gradient(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        points = outputs + _NOISE * rng.standard_normal(outputs.shape, np.float32)
        points = points.reshape(-1, _PATCHES_A_PHOTO, DIMENSIONS)
        lengths = (points * points).sum(axis=2)
        squared = lengths[:, :, None] + lengths[:, None] - 2 * points @ points.swapaxes(1, 2)
        distance = np.sqrt(squared.clip(0) + _LEAST_SQUARED_DISTANCE)
        same, alike = (
            own[:, :, None] == own[:, None]
            for own in (each[rows].reshape(-1, _PATCHES_A_PHOTO) for each in (number, label))
        )
        pull = (same - sigmoid(_SURE_LOGIT - _LOGIT_A_UNIT * distance)) / distance
        pull *= np.where(alike, 1, _OTHER_CLASS_WEIGHT)
        return (pull.sum(axis=2)[..., None] * points - pull @ points).reshape(-1, DIMENSIONS)

    schedule = Schedule(hidden=256, steps=steps, rate=2e-3, decay=1.0, dropout=0.2)
    return fit_network(np.vstack(inputs), DIMENSIONS, gradient, schedule, rng, draw)
