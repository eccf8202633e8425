"""Filters by linear discriminant analysis against one background (Hariharan, Malik and Ramanan)."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import fft
from scipy.linalg import cho_factor, cho_solve

from holistic.features.hog import CHANNELS, hog

_CROP = 48
"""The most cells a side that each image gives."""
_PADDING = 16
"""Cells of zeros, so that the FFT's correlation does not wrap at the offsets within a filter."""
_RIDGE = 0.02


class Background:
    """The mean of HOG cells, and their covariance at each offset."""

    def __init__(self, images: Sequence[np.ndarray]) -> None:
        maps = [hog(cv2.pyrDown(image))[:_CROP, :_CROP] for image in images]
        cells = sum(len(m) * m.shape[1] for m in maps)
        self.mean = np.sum([m.sum(axis=(0, 1)) for m in maps], axis=0) / np.float32(cells)
        size = (_CROP + _PADDING,) * 2
        spectra = np.stack([fft.rfft2(m - self.mean, size, axes=(0, 1)) for m in maps], axis=3)
        cross = spectra @ spectra.conj().swapaxes(2, 3)
        self._by_offset = fft.irfft2(cross, size, axes=(0, 1)) / np.float32(cells)
        self._factors: dict[tuple[int, int], tuple[np.ndarray, bool]] = {}

    def filters(self, windows: np.ndarray) -> np.ndarray:
        """`covariance^-1 (window - mean)` for each of `windows` (count, rows, columns, 32)."""
        count, rows, columns, _ = windows.shape
        if (rows, columns) not in self._factors:
            y, x = np.divmod(np.arange(rows * columns), columns)
            blocks = self._by_offset[y[:, None] - y, x[:, None] - x]
            covariance = blocks.transpose(0, 2, 1, 3).reshape(len(y) * CHANNELS, -1)
            covariance.flat[:: len(covariance) + 1] += _RIDGE
            self._factors[rows, columns] = cho_factor(covariance, check_finite=False)
        centred = (windows - self.mean).reshape(count, -1).T
        solved = cho_solve(self._factors[rows, columns], centred, check_finite=False)
        return np.ascontiguousarray(solved.T, np.float32).reshape(windows.shape)
