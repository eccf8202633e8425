"""Removing the stray pixels along borders, each of which would be a shape or a hole to delete."""

import cv2
import numpy as np

from holistic.boxes import window

_SPECK_SHARE = 0.0005
"""A speck is under this share of the photo."""
_LARGEST_SHARE = 0.05
"""It is also under this share of its class's largest piece, so small objects are not specks."""
_CHANGED_SHARE = 0.003
"""Of a photo's pixels, the most that change. The smallest specks go first."""


def _specks(labels: np.ndarray, label: int) -> list[tuple[int, int, np.ndarray, np.ndarray]]:
    """Each one's area, label, the corners of a window with a margin, and its pixels there."""
    region = (labels == label).view(np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(region, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    limit = min(_SPECK_SHARE * labels.size, _LARGEST_SHARE * areas.max())
    specks = []
    for number in np.flatnonzero(areas < limit) + 1:
        left, top, width, height, area = stats[number].tolist()
        corners = np.array([left - 1, top - 1, left + width + 1, top + height + 1]).clip(0)
        specks.append((area, label, corners, numbers[window(corners)] == number))
    return specks


def without_specks(labels: np.ndarray, instances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both pictures, with each speck given the commonest label and instance around it."""
    present = np.flatnonzero(cv2.calcHist([labels], [0], None, [256], [0, 256]))
    specks = [speck for label in present.tolist() for speck in _specks(labels, label)]
    tidy, numbers, allowed = labels.copy(), instances.copy(), _CHANGED_SHARE * labels.size
    for area, label, corners, pixels in sorted(specks, key=lambda speck: speck[0]):
        if (allowed := allowed - area) < 0:
            break
        around, theirs = tidy[window(corners)], numbers[window(corners)]
        ring = cv2.dilate(pixels.view(np.uint8), None).view(bool) & (around != label)
        if ring.any():
            around[pixels] = commonest = np.bincount(around[ring]).argmax()
            theirs[pixels] = np.bincount(theirs[ring & (around == commonest)]).argmax()
    return tidy, numbers
