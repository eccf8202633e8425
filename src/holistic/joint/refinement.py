"""From the labels of segments to labels of pixels, along the image's edges."""

import numpy as np

from holistic.features.grid import resize
from holistic.features.guided import guided_maps
from holistic.features.scores import PixelScores
from holistic.learners.linear import softmax


def refine(
    image: np.ndarray, labels: np.ndarray, scores: PixelScores, loyalty: float | None
) -> np.ndarray:
    """Let each pixel choose among the classes that `labels` (height, width) uses.

    The joint model's label for it gets a lead of `loyalty` in log-probability; None keeps it. The
    probabilities on the grid of cells are then brought to the `image`'s size by a guided filter.
    """
    classes = np.flatnonzero(np.bincount(labels.ravel())).astype(np.uint8)
    if len(classes) == 1 or loyalty is None:
        return labels
    cells = scores.negative_log.shape
    share = np.dstack([resize(labels == label, cells) for label in classes])
    logits = (
        np.moveaxis(scores.log_probabilities(classes, cells), 0, 2) + np.float32(loyalty) * share
    )
    best = np.full(labels.shape, -np.inf, np.float32)
    refined = labels.copy()
    for label, belief in zip(classes, guided_maps(image, softmax(logits)), strict=True):
        refined[belief > best] = label
        np.maximum(best, belief, out=best)
    return refined
