"""The default unary: a segment's class, given pixel and region scores for it and its surroundings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.folds import cross_fit
from holistic.learners.linear import log_softmax, softmax
from holistic.learners.network import Network, Schedule, fit_network
from holistic.seeds import generator
from holistic.segments.pooling import borders, merge
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores
from holistic.unaries.regions import RegionScores
from holistic.unaries.sampling import class_weights
from holistic.unaries.unary import Unary

_MOST_NUMBERS = 60_000_000
_SCHEDULE = Schedule(hidden=128, steps=1000, rate=1e-3, decay=1.0, dropout=0.3)


@dataclass(frozen=True)
class Opinions:
    """`scores` about each segment (segments, sources, classes), and its place and size (`layout`)."""

    scores: np.ndarray
    layout: np.ndarray

    @property
    def flat(self) -> np.ndarray:
        return np.hstack([self.scores.reshape(len(self.layout), -1), self.layout])


@dataclass(frozen=True)
class Stacker:
    """One weight a source, shared by all classes, and a network that corrects their sum."""

    trust: np.ndarray
    correction: Network

    def __call__(self, opinions: Opinions) -> Unary:
        return Unary(log_softmax(self.trust @ opinions.scores + self.correction(opinions.flat)))


def gather_opinions(regions: Regions, pixels: PixelScores, scores: RegionScores) -> Opinions:
    areas, sums = regions.areas[:, None], regions.sums(pixels.probabilities)
    pooled = [(merge(sums, own) / merge(areas, own))[own] for own in regions.levels]
    first, second, length = borders(regions.segment, regions.count)
    contact = np.eye(regions.count, dtype=np.float32)
    contact[first, second] = contact[second, first] = length
    contact /= contact.sum(axis=1, keepdims=True)
    sources = [
        *(np.log(level + 1e-3) for level in (*pooled, contact @ pooled[0])),
        *(10 * level for level in (*scores.scores, contact @ scores.scores[0])),
    ]
    y, x = np.meshgrid(*[np.linspace(-1, 1, 32, dtype=np.float32)] * 2, indexing="ij")
    place = regions.sums(np.dstack([y, y * y, x * x, np.maximum(abs(x), abs(y)) == 1])) / areas
    layout = np.hstack([place, np.log(areas / areas.sum())])
    return Opinions(np.stack(sources, axis=1), layout.astype(np.float32))


def _fit_trust(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Conditional logistic regression, pulled towards trusting the first source alone."""
    from scipy.optimize import minimize

    columns = np.ascontiguousarray(scores.transpose(1, 0, 2)).reshape(scores.shape[1], -1)
    mass, start = targets.sum(axis=1, keepdims=True), np.eye(scores.shape[1])[0]

    def loss(trust: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((trust.astype(np.float32) @ columns).reshape(targets.shape))
        slope, pull = columns @ (np.exp(logs) * mass - targets).ravel(), trust - start
        return 5 * pull @ pull - (targets * logs).sum(dtype=float), slope + 10 * pull

    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return found.x.astype(np.float32)


def fit_stackers(
    opinions: Sequence[Opinions],
    class_areas: Sequence[np.ndarray],
    fold: np.ndarray,
    *,
    balance: float,
    seed: int,
) -> list[Stacker]:
    """A stacker without each fold, and one on all. The opinions must be held-out ones."""
    areas = np.vstack(class_areas)
    rows = np.flatnonzero(areas.any(axis=1))
    most = _MOST_NUMBERS // opinions[0].flat.shape[1]
    rows = np.sort(generator(seed, "stacker").permutation(rows)[:most])
    data = Opinions(
        np.vstack([o.scores for o in opinions])[rows], np.vstack([o.layout for o in opinions])[rows]
    )
    masses = areas[rows] * class_weights(areas.sum(axis=0), balance)
    masses = (masses / masses.sum(axis=1).mean()).astype(np.float32)

    def fit(kept: np.ndarray) -> Stacker:
        targets, mass = masses[kept], masses[kept].sum(axis=1, keepdims=True)
        trust = _fit_trust(data.scores[kept], targets)
        offset = trust @ data.scores[kept]

        def slope(outputs: np.ndarray, batch: np.ndarray) -> np.ndarray:
            return softmax(outputs + offset[batch]) * mass[batch] - targets[batch]

        rng = generator(seed, "stacker", "network")
        return Stacker(trust, fit_network(data.flat[kept], areas.shape[1], slope, _SCHEDULE, rng))

    return cross_fit(fit, np.repeat(fold, [len(image) for image in class_areas])[rows])
