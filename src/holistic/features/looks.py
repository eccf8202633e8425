"""Colour and texture on a coarse grid, which stand in for a backbone's patches."""

import numpy as np

from holistic.features.appearance import Appearance
from holistic.features.filters import binary_patterns, filter_bank
from holistic.features.grid import blur, grid_shape, lab, resize

_CELLS_A_PATCH = 3
_CONTEXT = 2.0
"""In patches: the blur that gives each one its surroundings."""
_LEVELS = (10, 120)
"""Bytes a unit, of the filters' responses and of the patterns' shares."""


def appearance_of(image: np.ndarray) -> Appearance:
    """Each patch's look, its surroundings, and its height."""
    colours, cells = lab(image), grid_shape(image.shape)
    parts = filter_bank(colours), binary_patterns(np.ascontiguousarray(colours[..., 0]))
    looks = np.hstack([own * unit for own, unit in zip(parts, _LEVELS, strict=True)])
    rows, columns = (max(2, length // _CELLS_A_PATCH) for length in cells)
    own = resize(looks.reshape(*cells, -1), (rows, columns))
    height = np.broadcast_to(np.linspace(-30, 30, rows)[:, None], (rows, columns))
    grid = np.dstack([own, blur(own, _CONTEXT), height]).clip(-127, 127).astype(np.int8)
    return Appearance(grid, own.shape[2], own.mean(axis=(0, 1)))
