"""Soft colour histograms."""

import cv2
import numpy as np

_SOFT_BINS = np.maximum(
    1 - np.abs(np.arange(256)[:, None] / 85 - np.arange(4)), 0, dtype=np.float32
)


def colour_bins(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Each pixel's shares in 4x4x4 RGB bins, at another size: (rows, columns, 64)."""
    small = cv2.resize(image, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    red, green, blue = (_SOFT_BINS[small[..., channel]] for channel in range(3))
    pairs = (red[..., None] * green[..., None, :]).reshape(*shape, 16, 1)
    return (pairs * blue[..., None, :]).reshape(*shape, 64)
