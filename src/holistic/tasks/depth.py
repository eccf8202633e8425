"""Depth features after Saxena et al.: texture energy, kurtosis, colour and shape of superpixels."""

import cv2
import numpy as np

from holistic.features.grid import blur, resize
from holistic.tasks.superpixels import LAB_UNIT, SIDE, Superpixels, positions

GRID = (24, 20)
OF_SUPERPIXELS = 69
"""So many of the features, the first, are of superpixels, as the paper's are."""
_CONTEXT_FILTERS = [0, 1, 2, 3, 4, 6, 8, 11, 14]
"""The filters whose energies also describe a point's surround, column, row and image."""
_SURROUND_SIGMA = 2.5
_LEAST_ENERGY = 0.05
_LEAST_SQUARED_ENERGY = 1e-3
_LEAST_KNOWN = 0.25
"""A point has a label if over this share of its cell has a known depth."""
_LAWS = np.array([[1, 2, 1], [-1, 0, 1], [-1, 2, -1]], np.float32) / 4


def _responses(colours: np.ndarray) -> np.ndarray:
    """Laws' nine masks on lightness, the two colour channels, and edges at six angles."""
    light = np.ascontiguousarray(colours[..., 0])
    laws = [cv2.sepFilter2D(light, -1, across, down) for across in _LAWS for down in _LAWS]
    across, down = (cv2.Sobel(light, -1, dx, 1 - dx, ksize=5, scale=1 / 64) for dx in (1, 0))
    angles = np.pi * np.arange(6) / 6
    edges = [across * float(np.cos(angle)) + down * float(np.sin(angle)) for angle in angles]
    return cv2.merge([*laws, *cv2.split(colours)[1:], *edges])


def depth_features(superpixels: Superpixels) -> np.ndarray:
    """Features (24, 20, dimensions) at each point of the grid, for a linear model of depth.

    Of its superpixel and the regions around it: log filter energies, kurtosis, colour, extent and
    place. Then some of them over its surround, column, row and image, and powers of its position.
    """
    squares = _responses(superpixels.colours) ** 2
    energy = superpixels.means(squares)
    fourth_moment = superpixels.means(squares * squares)[0]
    place = superpixels.means(positions((SIDE, SIDE)))
    colour = superpixels.means(superpixels.colours)
    spreads = [np.sqrt(np.maximum(level[:, 2:] - level[:, :2] ** 2, 0)) for level in place]
    by_superpixel = [
        np.log(energy[0] + _LEAST_ENERGY),
        np.log(fourth_moment / (energy[0] ** 2 + _LEAST_SQUARED_ENERGY) + 1),
        np.log(energy[2] + _LEAST_ENERGY),
        colour[0] / LAB_UNIT,
        colour[2] / LAB_UNIT,
        *spreads,
        *(level[:, [0, 2, 3]] for level in place[1:]),
    ]
    point = positions(GRID)
    maps = superpixels.on_grid(np.hstack(by_superpixel), GRID)
    # One patch says little of its distance; its surround, column, row and image say more.
    own = np.dstack(
        [maps[..., _CONTEXT_FILTERS], superpixels.on_grid(colour[0][:, 1:] / LAB_UNIT, GRID)]
    )
    context = [np.broadcast_to(own.mean(axis, keepdims=True), own.shape) for axis in (0, 1, (0, 1))]
    cubics = [point[..., :1] ** 3, point[..., :1] * point[..., 3:]]
    return np.dstack(
        [maps, blur(np.ascontiguousarray(own), _SURROUND_SIGMA), *context, point, *cubics]
    )


def depth_labels(depth: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """The mean of the known depths around each point of a grid, or NaN."""
    known = resize(depth > 0, grid)
    return resize(depth, grid) / np.where(known > _LEAST_KNOWN, known, np.nan)
