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
_PULL = 10


@dataclass(frozen=True)
class StackingFeatures:
    """Pooled `pixel` probabilities and `region` scores, each (segments, 5, classes): for the
    regions around a segment at the four levels, and for its neighbours.
    """

    pixel: np.ndarray
    region: np.ndarray

    @property
    def sources(self) -> np.ndarray:
        """Each opinion on two scales, since neither is linear in the log-odds."""
        softened = 3 * np.sqrt(np.maximum(10 * self.region, 0) + 0.3)
        return np.concatenate(
            [np.log(self.pixel + 1e-3), 4 * self.pixel, 10 * self.region, softened], axis=1
        )


@dataclass(frozen=True)
class Stacker:
    """The `trust` in each source of opinion."""

    trust: np.ndarray

    def __call__(self, opinions: StackingFeatures) -> Unary:
        return Unary(log_softmax(self.trust @ opinions.sources))


def stacking_features(
    regions: Regions, pixels: PixelScores, scores: RegionScores
) -> StackingFeatures:
    areas, sums = regions.areas[:, None], regions.sums(pixels.probabilities)
    pooled = [(merge(sums, own) / merge(areas, own))[own] for own in regions.levels]
    first, second, length = borders(regions.segment, regions.count)
    contact = np.eye(regions.count, dtype=np.float32)
    contact[first, second] = contact[second, first] = length
    contact /= contact.sum(axis=1, keepdims=True)
    return StackingFeatures(
        *(np.stack([*levels, contact @ levels[0]], axis=1) for levels in (pooled, scores.scores))
    )


def _fit_trust(sources: np.ndarray, targets: np.ndarray) -> Stacker:
    """Conditional logistic regression, pulled towards trusting the first source alone."""
    from scipy.optimize import minimize

    columns = np.ascontiguousarray(sources.transpose(1, 0, 2)).reshape(sources.shape[1], -1)
    mass, start = targets.sum(axis=1, keepdims=True), np.eye(sources.shape[1])[0]

    def loss(trust: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((trust.astype(np.float32) @ columns).reshape(targets.shape))
        slope, pull = columns @ (np.exp(logs) * mass - targets).ravel(), trust - start
        return _PULL * pull @ pull / 2 - (targets * logs).sum(dtype=float), slope + _PULL * pull

    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return Stacker(found.x.astype(np.float32))


def fit_stackers(
    opinions: Sequence[StackingFeatures],
    class_areas: Sequence[np.ndarray],
    fold: np.ndarray,
    *,
    balance: float,
    seed: int,
) -> list[Stacker]:
    """A stacker without each fold, and one on all. The opinions must be held-out ones."""
    most = _MOST_NUMBERS // (len(opinions) * opinions[0].sources[0].size) + 1
    rng = generator(seed, "stacker")
    rows = [rng.permutation(np.flatnonzero(areas.any(axis=1)))[:most] for areas in class_areas]
    sources = np.vstack([image.sources[own] for image, own in zip(opinions, rows, strict=True)])
    areas = np.vstack([image[own] for image, own in zip(class_areas, rows, strict=True)])
    masses = areas * class_weights(areas.sum(axis=0), balance)
    masses = (masses / masses.sum(axis=1).mean()).astype(np.float32)
    return cross_fit(
        lambda kept: _fit_trust(sources[kept], masses[kept]), np.repeat(fold, list(map(len, rows)))
    )
