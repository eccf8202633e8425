"""From the labels of segments to labels of pixels, along the image's edges."""

import cv2
import numpy as np

from holistic.features.grid import resize
from holistic.learners.linear import softmax
from holistic.unaries.pixels import PixelScores

_WINDOW = (3, 3)
_SMOOTHING = 1e-3


def _guided_argmax(image: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The fast guided filter (He and Sun): near each cell, a map is fitted as linear in colour."""
    guide = image * np.float32(1 / 255)
    small = resize(guide, maps.shape)
    mean = cv2.blur(small, _WINDOW)
    products = (small[..., None] * small[..., None, :]).reshape(*mean.shape[:2], 9)
    rows = cv2.blur(products, _WINDOW).reshape(*mean.shape, 3) - mean[..., None] * mean[..., None, :]
    rows += np.float32(_SMOOTHING) * np.eye(3, dtype=np.float32)
    inverse = np.cross(rows[:, :, [1, 2, 0]], rows[:, :, [2, 0, 1]])
    inverse /= np.einsum("yxc,yxc->yx", inverse[:, :, 0], rows[:, :, 0])[..., None, None]
    guide = cv2.cvtColor(guide, cv2.COLOR_RGB2RGBA)  # A fourth channel of ones, for the offset.
    best, labels = np.full(image.shape[:2], -np.inf, np.float32), np.zeros(image.shape[:2], np.uint8)
    for index in range(maps.shape[2]):
        level = cv2.blur(maps[..., index], _WINDOW)
        cross = cv2.blur(small * maps[..., index, None], _WINDOW) - mean * level[..., None]
        slope = np.einsum("yxab,yxb->yxa", inverse, cross)
        fit = np.dstack([slope, level - np.einsum("yxc,yxc->yx", slope, mean)])
        value = cv2.transform(resize(cv2.blur(fit, _WINDOW), image.shape) * guide, np.ones((1, 4)))
        labels[value > best] = index
        np.maximum(best, value, out=best)
    return labels


def refine(image: np.ndarray, labels: np.ndarray, scores: PixelScores, loyalty: float) -> np.ndarray:
    """Let each pixel choose among the classes that `labels` uses.

    The joint model's label for it gets a lead of `loyalty` in log-probability.
    """
    classes = np.flatnonzero(np.bincount(labels.ravel())).astype(np.uint8)
    if len(classes) == 1:
        return labels
    cells = scores.surprise.shape
    share = np.dstack([resize(labels == label, cells) for label in classes])
    logits = np.moveaxis(scores.log_probabilities(classes, cells), 0, 2) + np.float32(loyalty) * share
    return classes[_guided_argmax(image, softmax(logits))]
