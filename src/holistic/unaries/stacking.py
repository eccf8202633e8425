"""The classic unary: a segment's class, given pixel and region scores for it and its surroundings.

All classes share one weight for each source. Weights by class fit the held-out scores better, but
do worse on new images when there are only a few hundred to learn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.features.scores import PixelScores
from holistic.folds import cross_fit
from holistic.learners.linear import log_softmax
from holistic.seeds import generator
from holistic.segments.pooling import borders, merge
from holistic.segments.regions import Regions
from holistic.unaries.regions import RegionScores
from holistic.unaries.sampling import class_weights
from holistic.unaries.unary import Unary

_MOST_NUMBERS = 30_000_000
"""Segments are sampled so that the training features take at most about 120 MB."""
_PULL = 10
"""The strength of the L2 penalty on the weights' distance from the first source alone."""
_LEAST_PROBABILITY = 1e-3
_PROBABILITY_SCALE = 4
_REGION_SCALE = 10
_ROOT_SCALE = 3
"""These make each source vary about as much as the log-probabilities, as one penalty serves all."""
_ROOT_OFFSET = 0.3
"""Keeps the root's slope finite at 0."""


@dataclass(frozen=True)
class StackingFeatures:
    """Pooled `pixel` probabilities and `region` scores, each (segments, 5, classes): for the
    regions around a segment at the four levels, and for its neighbours.
    """

    pixel: np.ndarray
    region: np.ndarray

    @property
    def sources(self) -> np.ndarray:
        """Each on two scales, since neither is linear in the log-odds: (segments, 20, classes)."""
        region = _REGION_SCALE * self.region
        scales = [
            np.log(self.pixel + _LEAST_PROBABILITY),
            _PROBABILITY_SCALE * self.pixel,
            region,
            _ROOT_SCALE * np.sqrt(np.maximum(region, 0) + _ROOT_OFFSET),
        ]
        return np.concatenate(scales, axis=1)


@dataclass(frozen=True)
class Stacker:
    """`trust` is the weight of each of the stacking features' `sources`."""

    trust: np.ndarray

    def __call__(self, features: StackingFeatures) -> Unary:
        """Each segment's log-probabilities: a softmax of the weighted sum of its sources."""
        return Unary(log_softmax(self.trust @ features.sources))


def stacking_features(
    regions: Regions, pixels: PixelScores, scores: RegionScores
) -> StackingFeatures:
    """Scores of the regions around each segment, and of its neighbours by length of border."""
    areas = regions.areas[:, None]
    sums = regions.sums(pixels.probabilities)
    pooled = [(merge(sums, own) / merge(areas, own))[own] for own in regions.levels]
    first, second, length = borders(regions.segment, regions.count)
    contact = np.eye(regions.count, dtype=np.float32)
    contact[first, second] = contact[second, first] = length
    contact /= contact.sum(axis=1, keepdims=True)
    return StackingFeatures(
        *(np.stack([*levels, contact @ levels[0]], axis=1) for levels in (pooled, scores.scores))
    )


def stacking_loss(
    weights: np.ndarray, columns: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised cross-entropy of conditional logistic regression, and its gradient.

    `columns` is (sources, segments * classes), and `targets` has masses (segments, classes).
    """
    logs = log_softmax((weights.astype(np.float32) @ columns).reshape(targets.shape))
    errors = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
    distance = weights - np.eye(len(weights))[0]
    loss = _PULL * distance @ distance / 2 - (targets * logs).sum(dtype=float)
    return loss, columns @ errors.ravel() + _PULL * distance


def _fit_stacker(sources: np.ndarray, targets: np.ndarray) -> Stacker:
    from scipy.optimize import minimize

    columns = np.ascontiguousarray(sources.transpose(1, 0, 2)).reshape(sources.shape[1], -1)
    start = np.eye(len(columns))[0]
    found = minimize(
        stacking_loss, start, (columns, targets), "L-BFGS-B", jac=True, options={"ftol": 1e-5}
    )
    return Stacker(found.x.astype(np.float32))


def fit_stackers(
    features: Sequence[StackingFeatures],
    class_areas: Sequence[np.ndarray],
    fold: np.ndarray,
    *,
    balance: float,
    seed: int,
) -> list[Stacker]:
    """A stacker without each fold, and one on all.

    For each image: its held-out `features`, `class_areas` (segments, classes) in pixels, and
    inner `fold`. `balance` is the exponent of `class_weights`.
    """
    most = _MOST_NUMBERS // (len(features) * features[0].sources[0].size) + 1
    rng = generator(seed, "stacker")
    rows = [rng.permutation(np.flatnonzero(areas.any(axis=1)))[:most] for areas in class_areas]
    sources = np.vstack([image.sources[own] for image, own in zip(features, rows, strict=True)])
    areas = np.vstack([image[own] for image, own in zip(class_areas, rows, strict=True)])
    masses = areas * class_weights(areas.sum(axis=0), balance)
    masses = (masses / masses.sum(axis=1).mean()).astype(np.float32)
    return cross_fit(
        lambda kept: _fit_stacker(sources[kept], masses[kept]),
        np.repeat(fold, list(map(len, rows))),
    )
