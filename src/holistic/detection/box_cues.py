"""What HOG cannot see of a box: its colours, its size and its place."""

import cv2
import numpy as np

from holistic.features.colour import colour_bins
from holistic.jit import kernel

_BINS = 64
LENGTH = 2 * _BINS + 5
_STEP = 6
"""Colours are sampled every so many pixels."""
_COLOUR_WEIGHT = 6
_LAYOUT_WEIGHT = 4
"""These give the cues a say beside the thousands of HOG features, under one SVM penalty."""
_MIDDLE = 0.6
_SURROUND = (0.9, 1.5)
"""The middle window, and the inner and outer edges of the surround, in units of the box."""
_LEAST_SIDE = 1e-2
_LEAST_COUNT = 0.1


@kernel
def _add_window(
    sums: np.ndarray, box: tuple[float, ...], scale: float, sign: int, out: np.ndarray
) -> None:
    """The histogram of a box (centre and sides, in shares of the image) at some times its size."""
    x, y, width, height = box
    rows = sums.shape[0] - 1
    columns = sums.shape[1] - 1
    left = int(min(max((x - scale * width / 2) * columns, 0), columns - 1))
    top = int(min(max((y - scale * height / 2) * rows, 0), rows - 1))
    right = int(min(max(np.ceil((x + scale * width / 2) * columns), 1), columns))
    bottom = int(min(max(np.ceil((y + scale * height / 2) * rows), 1), rows))
    for k in range(_BINS):
        out[k] += sign * (
            sums[bottom, right, k]
            - sums[bottom, left, k]
            - sums[top, right, k]
            + sums[top, left, k]
        )


@kernel
def _cues(sums: np.ndarray, corners: np.ndarray, height: int, width: int) -> np.ndarray:
    cues = np.zeros((len(corners), LENGTH), np.float32)
    for index, (left, top, right, bottom) in enumerate(corners):
        sides = max((right - left) / width, _LEAST_SIDE), max((bottom - top) / height, _LEAST_SIDE)
        box = (left + right) / (2 * width), (top + bottom) / (2 * height), sides[0], sides[1]
        middle = cues[index, :_BINS]
        surround = cues[index, _BINS : 2 * _BINS]
        _add_window(sums, box, _MIDDLE, 1, middle)
        _add_window(sums, box, _SURROUND[1], 1, surround)
        _add_window(sums, box, _SURROUND[0], -1, surround)
        for bins in (middle, surround):
            whole = np.float32(_LEAST_COUNT)
            for count in bins:
                whole += max(count, np.float32(0))
            for k in range(_BINS):
                bins[k] = _COLOUR_WEIGHT * np.sqrt(max(bins[k], np.float32(0)) / whole)
        size = np.sqrt(box[2] * box[3])
        across = 2 * box[0] - 1
        down = 2 * box[1] - 1
        for k, value in enumerate((np.log(size), 2 * size, down, across**2, down**2)):
            cues[index, 2 * _BINS + k] = _LAYOUT_WEIGHT * value
    return cues


class BoxCues:
    """The integral colour histogram of an RGB image, from which any box's cues are read."""

    def __init__(self, image: np.ndarray) -> None:
        self._shape = height, width = image.shape[:2]
        bins = colour_bins(image, (height // _STEP, width // _STEP))
        self._sums = cv2.integral(bins, sdepth=cv2.CV_32F)

    def __call__(self, corners: np.ndarray) -> np.ndarray:
        """Root histograms of each box's middle and surround, then its layout: (boxes, LENGTH)."""
        return _cues(self._sums, corners, *self._shape)
