"""Metrics of depth and saliency maps.

Each image gives a vector of *totals*. A metric is a function of their weighted sums (weightings,
totals), so one pass over the pixels serves every fold and bootstrap draw.
"""

import numpy as np

from holistic.evaluation.tables import ratio

_DELTA = 1.25
_LEVELS = 255
_BETA_SQUARED = 0.3
"""Achanta et al.'s weight of precision in the F-measure."""


def depth_totals(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Over points of known depth: their count, squared and relative errors, and near misses."""
    known = true > 0
    predicted = predicted[known].astype(float)
    true = true[known].astype(float)
    errors = predicted - true
    near = (predicted < _DELTA * true) & (true < _DELTA * predicted)
    return np.array([len(true), errors @ errors, (np.abs(errors) / true).sum(), near.sum()])


def depth_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    """RMS error, mean relative error, and the percentage within a factor of 1.25 of the truth."""
    points, squared, relative, near = sums.T
    return {
        "rmse": np.sqrt(ratio(squared, points)),
        "abs_rel": ratio(relative, points),
        "delta1": 100 * ratio(near, points),
    }


def saliency_totals(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Of a map from 0 to 1 and a boolean mask: 1 for the image; its shares of pixels that are
    salient, found and rightly left out; its mean absolute error; then precisions and recalls at
    each of 255 thresholds.
    """
    true = true.astype(bool)
    salient = predicted > 0.5
    shares = [np.count_nonzero(x) / true.size for x in (true, salient & true, ~(salient | true))]
    levels = np.rint(predicted * _LEVELS).astype(np.uint8)
    chosen, found = (
        np.bincount(own, minlength=_LEVELS + 1)[:0:-1].cumsum()
        for own in (levels.ravel(), levels[true])
    )
    precision = found / np.maximum(chosen, 1)
    recall = found / max(int(np.count_nonzero(true)), 1)
    return np.concatenate([[1, *shares, np.abs(predicted - true).mean()], precision, recall])


def saliency_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    """Every image weighs the same. `balanced_accuracy` is the mean recall of salient and other
    pixels, and `max_f` the best F-measure of the mean precision and recall at any threshold.
    """
    means = ratio(sums[:, 1:], sums[:, :1])
    salient, found, left_out, error = means[:, :4].T
    precision, recall = np.hsplit(means[:, 4:], 2)
    measure = ratio((1 + _BETA_SQUARED) * precision * recall, _BETA_SQUARED * precision + recall)
    return {
        "accuracy": 100 * (found + left_out),
        "balanced_accuracy": 50 * (ratio(found, salient) + ratio(left_out, 1 - salient)),
        "mae": error,
        "max_f": 100 * np.nan_to_num(measure).max(axis=1),
    }
