"""Multi-class boosting of decision stumps that all classes share.

Each round takes a Newton step on the softmax loss. A stump has a vote for every class on each
side, which contains JointBoost's choice of a subset of classes without its greedy search.
"""

from dataclasses import dataclass

import numpy as np

from holistic.jit import vector_kernel
from holistic.progress import track

LEVELS = 8
_SEARCH_SAMPLES = 6000
_CANDIDATES = 48
_RIDGE = 4.0
_LONGEST_STEP = 2.0
"""Newton steps are clipped, since a rare class has almost no curvature."""
_PRIOR_COUNT = 0.01
_LANES = 8


@dataclass(frozen=True)
class Stumps:
    """Scores are `bias` plus the `votes` (stumps, classes) of stumps with `feature > level`."""

    feature: np.ndarray
    level: np.ndarray
    votes: np.ndarray
    bias: np.ndarray


@vector_kernel
def _best_split(values: np.ndarray, derivatives: np.ndarray, ridge: float) -> tuple[float, int]:
    """The gain and level of the best stump on one feature.

    `derivatives` is (samples, 2 * classes): gradients, then curvatures.
    """
    width = derivatives.shape[1]
    classes = width // 2
    sums = np.zeros((LEVELS, width), np.float32)
    for sample in range(len(values)):
        level = values[sample]
        for k in range(width):
            sums[level, k] += derivatives[sample, k]
    for level in range(1, LEVELS):
        for k in range(width):
            sums[level, k] += sums[level - 1, k]
    best = -1.0
    best_level = 0
    for level in range(LEVELS - 1):
        gain = 0.0
        for k in range(classes):
            low = sums[level, k]
            low_curvature = sums[level, classes + k]
            high = sums[-1, k] - low
            high_curvature = sums[-1, classes + k] - low_curvature
            gain += low * low / (low_curvature + ridge) + high * high / (high_curvature + ridge)
        if gain > best:
            best, best_level = gain, level
    return best, best_level


@vector_kernel
def _derivatives(posterior: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The log-likelihood's gradients in each class's score, then its curvatures."""
    count, classes = posterior.shape
    derivatives = np.empty((count, 2 * classes), np.float32)
    for sample in range(count):
        for k in range(classes):
            p = posterior[sample, k]
            derivatives[sample, k] = -p
            derivatives[sample, classes + k] = p * (np.float32(1) - p)
        derivatives[sample, label[sample]] += 1
    return derivatives


@vector_kernel
def _step(side: np.ndarray, posterior: np.ndarray, label: np.ndarray, rate: float) -> np.ndarray:
    """Fit a stump's votes on both sides, and update the posteriors in place."""
    count, classes = posterior.shape
    gradient = np.zeros((2, classes), np.float32)
    curvature = np.zeros((2, classes), np.float32)
    hits = np.zeros((2, classes), np.float32)
    for sample in range(count):
        branch = side[sample]
        hits[branch, label[sample]] += 1
        for k in range(classes):
            p = posterior[sample, k]
            gradient[branch, k] += p
            curvature[branch, k] += p * (np.float32(1) - p)
    votes = np.empty((2, classes), np.float32)
    factors = np.empty((2, classes), np.float32)
    for branch in range(2):
        for k in range(classes):
            newton = (hits[branch, k] - gradient[branch, k]) / (curvature[branch, k] + _RIDGE)
            votes[branch, k] = rate * min(max(newton, -_LONGEST_STEP), _LONGEST_STEP)
            factors[branch, k] = np.exp(votes[branch, k])
    for sample in range(count):
        branch = side[sample]
        total = np.float32(0)
        for k in range(classes):
            total += posterior[sample, k] * factors[branch, k]
        scale = np.float32(1) / total
        for k in range(classes):
            # The floor keeps products out of the slow denormal range.
            updated = posterior[sample, k] * factors[branch, k] * scale
            posterior[sample, k] = max(updated, np.float32(1e-15))
    return votes


def boost(
    features: np.ndarray,
    label: np.ndarray,
    classes: int,
    rounds: int,
    rate: float,
    rng: np.random.Generator,
) -> Stumps:
    """Boost on `features` (features, samples) of levels under `LEVELS`, in shuffled sample order.

    A round compares a few random features on one run of samples, then fits the winner on all.
    """
    count = len(label)
    prior = (np.bincount(label, minlength=classes) + _PRIOR_COUNT) / (
        count + _PRIOR_COUNT * classes
    )
    # Padding to whole vector registers halves the time. The extra classes never get any mass.
    padding = -classes % _LANES
    posterior = np.tile(np.pad(prior, (0, padding)).astype(np.float32), (count, 1))
    chosen = np.zeros((rounds, 2), np.int32)
    votes = np.zeros((rounds, 2, classes), np.float32)
    for index in track(range(rounds)):
        start = rng.integers(max(count - _SEARCH_SAMPLES, 0) + 1)
        run = slice(start, start + _SEARCH_SAMPLES)
        derivatives = _derivatives(posterior[run], label[run])
        candidates = rng.integers(len(features), size=_CANDIDATES)
        splits = [
            _best_split(features[feature, run], derivatives, _RIDGE) for feature in candidates
        ]
        best = max(range(_CANDIDATES), key=lambda candidate: splits[candidate][0])
        chosen[index] = feature, level = candidates[best], splits[best][1]
        side = (features[feature] > level).view(np.uint8)
        votes[index] = _step(side, posterior, label, rate)[:, :classes]
    bias = (np.log(prior) + votes[:, 0].sum(axis=0)).astype(np.float32)
    return Stumps(chosen[:, 0].copy(), chosen[:, 1].copy(), votes[:, 1] - votes[:, 0], bias)
