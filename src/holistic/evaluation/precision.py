"""Average precision and recall of ranked boxes, under many weightings of the images at once."""

import numpy as np

AP_RULE = "VOC2010"
_RECALLS = np.linspace(0, 1, 101)


def average_precision(hit: np.ndarray, weights: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """The area under the monotone precision curve (the VOC2010 rule), NaN without objects.

    `hit` is in order of score, `weights` is (draws, boxes) and `objects` (draws,).
    """
    gained = weights * hit
    precision = gained.cumsum(axis=1) / np.maximum(weights.cumsum(axis=1), 1e-9)
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return (gained * envelope).sum(axis=1) / np.where(objects > 0, objects, np.nan)


def recall_at(
    hit: np.ndarray, weights: np.ndarray, objects: np.ndarray, false_positives: np.ndarray
) -> np.ndarray:
    """The highest recall with no more than so many false positives."""
    allowed = (weights * ~hit).cumsum(axis=1) <= false_positives[:, None]
    return (weights * hit * allowed).sum(axis=1) / np.where(objects > 0, objects, np.nan)


def sampled_precision(
    hit: np.ndarray, image: np.ndarray, weights: np.ndarray, objects: np.ndarray
) -> np.ndarray:
    """COCO's rule: the mean of the monotone precision at 101 recalls, NaN without objects.

    `hit` and its `image` are in order of score, and `weights` is (draws, images).
    """
    means = np.full(len(weights), np.nan)
    for draw in np.flatnonzero(objects > 0):
        own = weights[draw, image]
        found = (own * hit).cumsum()
        precision = np.append(found / np.maximum(own.cumsum(), 1e-9), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        means[draw] = envelope[np.searchsorted(found / objects[draw], _RECALLS)].mean()
    return means
