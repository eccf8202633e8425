"""How the CRF's beliefs move the pixels' probabilities, as chosen on held-out pixels.

A pixel's logits gain `belief * log b - pooled * log p`, where b is its segment's belief and p the
segment's mean pixel probability. With both weights at 0 the pixels stay as they are.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.learners.linear import log_softmax
from holistic.sample import VOID
from holistic.seeds import generator

_LEAST_PROBABILITY = 1e-3
"""Keeps a sure segment from overruling a sure pixel."""
_BELIEF_WEIGHTS = (0.25, 0.5, 1.0, 2.0, 4.0)
_POOLED_SHARES = (1.0, 0.5, 0.0)
"""The weights that are tried, the second as a share of the first."""
_DRAWS = 200
_DOUBT = 0.05
"""A shift must raise the mean IoU in all but this share of bootstrap draws of the photos."""
_MOST_CLASS_LOSS = 0.01
"""And no class may lose more IoU than this in all but that share."""
_SHARPNESS = np.geomspace(0.1, 4, 33)
_CALIBRATION_PIXELS = 30_000
_THICK = 0.5
"""Segments speak for a class if at least this share of its pixels lie in segments of its own."""


@dataclass(frozen=True)
class PixelSample:
    """Some pixels of a held-out photo: each one's `logits`, `true` class and `segment`, and the
    `weight` of the pixels that it stands for. `pooled` has each segment's log-probabilities.
    """

    logits: np.ndarray
    true: np.ndarray
    segment: np.ndarray
    weight: np.ndarray
    pooled: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[PixelSample]) -> PixelSample:
        """Of one photo's tiles."""
        names = ("logits", "true", "segment", "weight")
        logits, true, segment, weight = (
            np.concatenate([getattr(part, name) for part in parts]) for name in names
        )
        return cls(logits, true, segment, weight, parts[0].pooled)


def sample_pixels(
    logits: np.ndarray,
    truth: np.ndarray,
    segment: np.ndarray,
    pooled: np.ndarray,
    density: float,
    rng: np.random.Generator,
) -> PixelSample:
    """From `logits` (classes, height, width). Rare kinds of mistake are sampled more densely.

    Of n pixels with one true and one predicted class, about `density * sqrt(n)` are drawn.
    """
    logits = logits.reshape(len(logits), -1)
    kind = truth.ravel().astype(np.int64) * len(logits) + logits.argmax(axis=0)
    counts = np.bincount(kind)
    chance = np.minimum(density / np.sqrt(np.maximum(counts, 1)), 1).astype(np.float32)
    chance[VOID * len(logits) :] = 0
    drawn = np.flatnonzero(rng.random(len(kind), np.float32) < chance[kind])
    return PixelSample(
        log_softmax(logits[:, drawn].T).astype(np.float16),
        truth.ravel()[drawn],
        segment.ravel()[drawn],
        1 / chance[kind[drawn]],
        pooled.astype(np.float16),
    )


@dataclass(frozen=True)
class Shift:
    """The weights of the `belief` and the `pooled` probability, and the classes that are `moved`.

    The shifted logits are calibrated by a factor, `sharpness`. `own_sharpness` calibrates the
    pixels' own.
    """

    belief: float
    pooled: float
    moved: np.ndarray
    sharpness: float = 1.0
    own_sharpness: float = 1.0

    def offsets(self, beliefs: np.ndarray, pooled: np.ndarray) -> np.ndarray:
        """What is added to the logits in each segment, (segments, classes).

        A class too thin for segments moves with the one that is believed, so it keeps its pixels.
        """
        offsets = self.belief * np.log(beliefs + _LEAST_PROBABILITY)
        offsets -= self.pooled * np.log(np.exp(pooled, dtype=np.float32) + _LEAST_PROBABILITY)
        believed = np.take_along_axis(offsets, beliefs.argmax(axis=1)[:, None], axis=1)
        return np.where(self.moved, offsets, believed).astype(np.float32)


def thick_classes(class_areas: Sequence[np.ndarray]) -> np.ndarray:
    """A mask of the classes that segments can stand for, from each photo's (segments, classes)."""
    areas = np.vstack(class_areas)
    own = np.bincount(areas.argmax(axis=1), areas.max(axis=1), areas.shape[1])
    return own >= _THICK * areas.sum(axis=0)


class _HeldOut:
    """All photos' sampled pixels and segments, end to end."""

    def __init__(self, samples: Sequence[PixelSample], beliefs: Sequence[np.ndarray]) -> None:
        joined = PixelSample.join(samples)
        sizes = [len(sample.true) for sample in samples]
        starts = np.cumsum([0, *(len(sample.pooled) for sample in samples[:-1])])
        self.logits = joined.logits.astype(np.float32)
        self.true = joined.true.astype(np.int64)
        self.weight = joined.weight
        self._segment = joined.segment + np.repeat(starts, sizes)
        self._photo = np.repeat(np.arange(len(samples)), sizes)
        self._beliefs = np.vstack(beliefs)
        self._pooled = np.vstack([sample.pooled for sample in samples])
        count = len(samples)
        self._draws = generator("shift").multinomial(count, np.full(count, 1 / count), _DRAWS)

    def shifted(self, shift: Shift, rows: slice = slice(None)) -> np.ndarray:
        return self.logits[rows] + shift.offsets(self._beliefs, self._pooled)[self._segment[rows]]

    def overlaps(self, shift: Shift) -> np.ndarray:
        """Each class's IoU in each bootstrap draw, or NaN where the draw does not show it."""
        predicted = self.shifted(shift).argmax(axis=1)
        shape = self._draws.shape[1], self.logits.shape[1]

        def summed(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
            by_photo = np.bincount(self._photo * shape[1] + label, weight, math.prod(shape))
            return self._draws @ by_photo.reshape(shape)

        right = summed(self.true, self.weight * (predicted == self.true))
        shown = summed(self.true, self.weight)
        return right / np.where(shown > 0, shown + summed(predicted, self.weight) - right, np.nan)


def _sure_gain(gains: np.ndarray) -> float:
    """The mean of `gains` in IoU (draws, classes), or 0 if it is in doubt or costs a class."""
    known = np.isfinite(gains)
    means = np.nansum(gains, axis=1) / np.maximum(known.sum(axis=1), 1)
    loses_a_class = ((gains < -_MOST_CLASS_LOSS).sum(axis=0) > (1 - _DOUBT) * len(gains)).any()
    return 0.0 if loses_a_class or np.quantile(means, _DOUBT) <= 0 else float(means.mean())


def _sharpness(held: _HeldOut, shift: Shift) -> float:
    """The factor of greatest likelihood."""
    rows = slice(None, None, len(held.true) // _CALIBRATION_PIXELS + 1)
    logits, true = held.shifted(shift, rows), held.true[rows, None]
    likelihoods = [
        held.weight[rows] @ np.take_along_axis(log_softmax(factor * logits), true, axis=1)[:, 0]
        for factor in _SHARPNESS.tolist()
    ]
    return float(_SHARPNESS[np.argmax(likelihoods)])


def choose_shift(
    samples: Sequence[PixelSample], beliefs: Sequence[np.ndarray], moved: np.ndarray
) -> Shift:
    """The shift with the best sure gain on held-out photos, or else none; and its calibration."""
    best, most = Shift(0.0, 0.0, moved), 0.0
    if not any(len(sample.true) for sample in samples):
        return best
    held = _HeldOut(samples, beliefs)
    before = held.overlaps(best)
    for belief, share in itertools.product(_BELIEF_WEIGHTS, _POOLED_SHARES):
        shift = Shift(belief, belief * share, moved)
        if (gain := _sure_gain(held.overlaps(shift) - before)) > most:
            best, most = shift, gain
    own = _sharpness(held, Shift(0.0, 0.0, moved))
    return replace(best, sharpness=_sharpness(held, best) if most else own, own_sharpness=own)
