"""What HOG cannot see of a box: its colours, its size and its place."""

import cv2
import numpy as np

from holistic.features.colour import colour_bins

LENGTH = 2 * 64 + 5
_STEP = 6
_COLOUR_WEIGHT = 6
_LAYOUT_WEIGHT = 4


class BoxCues:
    def __init__(self, image: np.ndarray) -> None:
        self._size = np.array(image.shape[1::-1])
        self._grid = self._size // _STEP
        self._sums = cv2.integral(
            colour_bins(image, (self._grid[1], self._grid[0])), sdepth=cv2.CV_32F
        )

    def _total(self, centre: np.ndarray, sides: np.ndarray) -> np.ndarray:
        left, top = ((centre - sides / 2) * self._grid).clip(0, self._grid - 1).astype(int).T
        right, bottom = np.ceil((centre + sides / 2) * self._grid).clip(1, self._grid).astype(int).T
        sums = self._sums
        return sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]

    def __call__(self, corners: np.ndarray) -> np.ndarray:
        """Root histograms of the middle of each box and of its surround, then its layout."""
        centre = (corners[:, :2] + corners[:, 2:]) / (2 * self._size)
        sides = np.maximum((corners[:, 2:] - corners[:, :2]) / self._size, 1e-2)
        middle = self._total(centre, 0.6 * sides)
        surround = self._total(centre, 1.5 * sides) - self._total(centre, 0.9 * sides)
        colours = np.stack([middle, surround], axis=1).clip(0)
        colours = np.sqrt(colours / (colours.sum(axis=2, keepdims=True) + 0.1))
        size, offset = np.sqrt(sides.prod(axis=1)), 2 * centre - 1
        layout = np.column_stack([np.log(size), 2 * size, offset[:, 1], offset**2])
        cues = [_COLOUR_WEIGHT * colours.reshape(-1, 128), _LAYOUT_WEIGHT * layout]
        return np.hstack(cues, dtype=np.float32)
