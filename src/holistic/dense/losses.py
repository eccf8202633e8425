"""What the head learns: classes, the interior of objects, or a positive quantity such as depth."""

from typing import Protocol

import numpy as np

from holistic.learners.linear import sigmoid
from holistic.sample import VOID

INTERIOR_LEVELS = 200
"""The byte that stands for an interior of 1."""
_MEMORY = 0.95
"""How much of the running sums of the Dice loss one step keeps."""
_LEAST_AREA = 2e-3
"""Added to each class's share of the pixels, so that a class that is seldom seen stays calm."""
_LEAST_SHARE = 1e-3


class Loss(Protocol):
    """`unknown` is the truth of a pixel without a label, and `dropout` the share of patch features
    that a crop loses.
    """

    outputs: int
    unknown: float
    dropout: float

    def gradient(self, outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the mean loss, in `outputs` (pictures, outputs, height, width), and any sums.

        Threads may call it at once. They hand its sums to `remember` when all are done.
        """

    def remember(self, sums: np.ndarray) -> None: ...


def probabilities_of(logits: np.ndarray) -> np.ndarray:
    """A softmax over the classes of `logits` (..., classes, height, width)."""
    powers = logits - logits.max(axis=-3, keepdims=True)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=-3, keepdims=True)
    return powers


class ClassLoss:
    """Cross-entropy, plus `DICE_WEIGHT` times one less the classes' mean Dice coefficient.

    A few crops say little of a class's Dice coefficient, `2 * overlap / area`, so its gradient is
    taken at running means of the two sums.

    Strokes cover more of a small class than of a large one, which would make small things fat. So
    if it learns `from_strokes`, a class weighs its share of all predictions over that of strokes.
    """

    unknown: float = VOID
    dropout = 0.3
    DICE_WEIGHT = 2.0

    def __init__(self, classes: int, from_strokes: bool = False) -> None:
        self.outputs = classes
        self._from_strokes = from_strokes
        # Rows: the overlap and the area; then the shares of all predictions, and of the labels.
        self._sums = np.array([[0], [2], [1], [1]], np.float32).repeat(classes, axis=1) / classes

    def _pixel_weights(self, truth: np.ndarray) -> np.ndarray:
        predicted, labelled = self._sums[2:] / self._sums[2:].sum(axis=1, keepdims=True)
        ratio = (predicted + _LEAST_SHARE) / (labelled + _LEAST_SHARE)
        return np.pad(ratio / (ratio @ labelled), (0, VOID + 1 - self.outputs))[truth][:, None]

    def gradient(self, outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted = probabilities_of(np.ascontiguousarray(outputs))
        classes = np.arange(self.outputs, dtype=np.uint8)[:, None, None]
        true = (truth[:, None] == classes).astype(np.float32)
        shares = np.zeros((2, self.outputs), np.float32)
        if self._from_strokes:
            shares = np.array([own.sum(axis=(0, 2, 3)) for own in (predicted, true)])
            counted = self._pixel_weights(truth)
            true *= counted
        else:
            counted = (truth != VOID).astype(np.float32)[:, None]
        right = predicted * true
        overlap = self._sums[0, :, None, None]
        area = self._sums[1, :, None, None] + _LEAST_AREA
        weight = 2 * self.DICE_WEIGHT / self.outputs / area
        claimed = predicted * counted
        # The Dice loss's gradient in each probability, times that probability.
        dice = claimed * (weight * overlap / area) - right * weight
        gradient = predicted * (counted - dice.sum(axis=1, keepdims=True))
        gradient += dice
        gradient -= true
        gradient /= truth.size
        sums = [right.sum(axis=(0, 2, 3)), claimed.sum(axis=(0, 2, 3)) + true.sum(axis=(0, 2, 3))]
        return gradient, np.array([*sums, *shares]) / truth.size

    def remember(self, sums: np.ndarray) -> None:
        self._sums = _MEMORY * self._sums + (1 - _MEMORY) * sums


class ObjectLoss:
    """A `ClassLoss`, and the cross-entropy of one more output with the objects' interior."""

    unknown: float = VOID
    dropout = ClassLoss.dropout
    INTERIOR_WEIGHT = 2.0
    _HIGHEST = 0.98
    """The target stays under 1, so that the output keeps a slope to climb."""

    def __init__(self, classes: int, from_strokes: bool = False) -> None:
        self.outputs = classes + 1
        self._classes = ClassLoss(classes, from_strokes)

    def gradient(self, outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, interior = truth[..., 0], truth[..., 1]
        gradient, sums = self._classes.gradient(outputs[:, :-1], labels)
        errors = sigmoid(outputs[:, -1]) - interior * np.float32(self._HIGHEST / INTERIOR_LEVELS)
        errors *= (interior != VOID) * np.float32(self.INTERIOR_WEIGHT / interior.size)
        return np.concatenate([gradient, errors[:, None]], axis=1), sums

    def remember(self, sums: np.ndarray) -> None:
        self._classes.remember(sums)


class LogLoss:
    """The absolute error of one output that is a logarithm. Errors under 0.4 count as squares."""

    outputs = 1
    unknown: float = 0
    dropout = 0.1
    _SMALL = 0.4

    def gradient(self, outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = truth[:, None] > 0
        errors = outputs - np.log(np.where(known, truth[:, None], 1))
        return (errors / self._SMALL).clip(-1, 1) * known / truth.size, np.zeros(0)

    def remember(self, sums: np.ndarray) -> None:
        pass
