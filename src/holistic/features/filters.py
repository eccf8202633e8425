"""Texture descriptors: the filter bank behind textons, and local binary patterns."""

import cv2
import numpy as np

from holistic.features.grid import CELL, at_cells, blur
from holistic.jit import kernel

_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
_PATTERN = np.where((np.roll(_BITS, 1, axis=1) != _BITS).sum(axis=1) <= 2, _BITS.sum(axis=1), 9)
"""How many neighbours are brighter if they form one arc, and else 9."""
_BRIGHTER = 0.3
"""By how much lightness a neighbour must exceed the centre, so that flat areas give no noise."""
_LINEAR_RESPONSE = 2
"""Responses are compressed by a signed root, which turns linear below this."""


def filter_bank(colours: np.ndarray) -> np.ndarray:
    """The 17 responses of Winn, Criminisi and Minka at each cell of a Lab image: (cells, 17).

    Gaussians of all channels at 3 scales; of lightness, Laplacians at 4 and gradients at 2.
    """
    smooth = {sigma: blur(colours, sigma) for sigma in (1, 2, 4)}
    light = {sigma: np.ascontiguousarray(maps[..., 0]) for sigma, maps in smooth.items()}
    light[8] = blur(light[4], (8**2 - 4**2) ** 0.5)
    responses = [
        *smooth.values(),
        *(cv2.Laplacian(maps, -1) * sigma**2 for sigma, maps in light.items()),
        *(
            cv2.Sobel(light[sigma], -1, dx, 1 - dx, ksize=1) * sigma
            for sigma in (2, 4)
            for dx in (0, 1)
        ),
    ]
    stacked = np.dstack([at_cells(response) for response in responses]).reshape(-1, 17)
    return stacked / np.sqrt(np.abs(stacked) + _LINEAR_RESPONSE)


@kernel
def _count_patterns(light: np.ndarray, radius: int, pattern: np.ndarray) -> np.ndarray:
    height, width = light.shape
    counts = np.zeros((-(-height // CELL), -(-width // CELL), 10), np.float32)
    for y in range(height):
        above = light[max(y - radius, 0)]
        row = light[y]
        below = light[min(y + radius, height - 1)]
        for x in range(width):
            left = max(x - radius, 0)
            right = min(x + radius, width - 1)
            level = row[x] + _BRIGHTER
            code = (row[right] > level) + 2 * (below[right] > level) + 4 * (below[x] > level)
            code += (
                8 * (below[left] > level) + 16 * (row[left] > level) + 32 * (above[left] > level)
            )
            code += 64 * (above[x] > level) + 128 * (above[right] > level)
            counts[y // CELL, x // CELL, pattern[code]] += 1 / CELL**2
    return counts


def binary_patterns(light: np.ndarray) -> np.ndarray:
    """Root histograms of rotation-invariant uniform patterns (Ojala et al.): (cells, 20)."""
    counts = [
        _count_patterns(blur(light, s), radius, _PATTERN) for s, radius in ((0.7, 1), (1.4, 3))
    ]
    return np.sqrt(blur(np.dstack(counts), 1)).reshape(-1, 20)
