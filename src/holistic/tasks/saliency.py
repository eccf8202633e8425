"""Saliency features: Achanta's three, then contrast and background cues of superpixels."""

import numpy as np
from scipy.sparse.csgraph import floyd_warshall

from holistic.features.grid import blur, resize
from holistic.segments.pooling import borders
from holistic.tasks.superpixels import LAB_UNIT, SIDE, Superpixels, positions

GRID = (32, 32)
ACHANTA = 3
"""The first features are those of Achanta et al.: each Lab channel's distance from its mean."""
_COLOUR_WEIGHTS = (0.7, 1.3, 1.3)
_TEXTURE_WEIGHT = 4
"""These define the distance in appearance between two superpixels."""
_NOISE_DISTANCE = 3
"""Taken off each step of a geodesic, so that noise does not add up along it."""
_LEAST_STEP = 0.01
"""SciPy reads a step of 0 as no edge."""
_GEODESIC_WIDTH = 200
_APPEARANCE_WIDTH = 300
_POSITION_WIDTH = 0.8
"""Each is w in a similarity of `exp(-distance^2 / w)`."""
_LEAST_BORDER = 0.1
_POOLED_CUES = [1, 5, 7, 9]
"""Background contrast, geodesic to the border, background probability and distance from centre."""
_SURROUND_SIGMA = 3


def _distances(points: np.ndarray) -> np.ndarray:
    return np.sqrt(((points[:, None] - points) ** 2).sum(axis=2))


def _rescaled(values: np.ndarray) -> np.ndarray:
    low = values.min(axis=0)
    return (values - low) / (values.max(axis=0) - low + 1e-6)


def _cues(superpixels: Superpixels, appearance: np.ndarray, place: np.ndarray) -> np.ndarray:
    """How much each superpixel stands out, and how little it belongs with the image's border."""
    regions = superpixels.regions
    contrast = _distances(appearance)
    area = regions.areas / SIDE**2
    segment = regions.segment
    edges = segment[0], segment[-1], segment[:, 0], segment[:, -1]
    sides = np.array([np.bincount(edge, minlength=regions.count) for edge in edges]) / SIDE
    border = sides.sum(axis=0)
    first, second, _ = borders(segment, regions.count)
    steps = np.zeros_like(contrast, float)
    steps[first, second] = np.maximum(contrast[first, second] - _NOISE_DISTANCE, _LEAST_STEP)
    geodesic = floyd_warshall(steps, directed=False)
    # Boundary connectivity (Zhu et al.): how much border a region has, for its size.
    same_region = np.exp(-(geodesic**2) / _GEODESIC_WIDTH)
    connectivity = same_region @ border / np.sqrt(same_region @ area)
    background = 1 - np.exp(-(connectivity**2) / 2)
    similar = np.exp(-(contrast**2) / _APPEARANCE_WIDTH) * area
    similar_area = similar.sum(axis=1)
    # The mean row and column, and their squares, of the superpixels that look like each one.
    y, x, y_squared, x_squared = (similar @ place / similar_area[:, None]).T
    near = np.exp(-(_distances(place[:, :2]) ** 2) / _POSITION_WIDTH) * area
    cues = [
        contrast @ area,
        (contrast * near) @ background / near.sum(axis=1),
        *np.sort(sides @ contrast, axis=0)[[0, 1, 3]],
        np.log1p(geodesic[border > 0].min(axis=0)),
        np.log1p(np.sort([geodesic[side > 0].min(axis=0) for side in sides], axis=0)[1]),
        background,
        np.log(similar @ (border / area) / similar_area + _LEAST_BORDER),
        y_squared + x_squared,
        np.hypot(y, x),
        x_squared - x**2,
        np.log(similar_area),
    ]
    return np.column_stack(cues)


def saliency_features(superpixels: Superpixels) -> np.ndarray:
    """Features (32, 32, dimensions) at each point of the grid, for a linear model of saliency.

    Achanta's three; its superpixel's cues, as they are and rescaled within the image; some of them
    over its large region and its surround; its colour, texture and place.
    """
    colours = superpixels.colours
    achanta = resize(np.abs(blur(colours, 1) - colours.mean(axis=(0, 1))), GRID)
    colour = superpixels.means(colours)[0]
    texture = superpixels.means(superpixels.texture)[0]
    place = superpixels.means(positions((SIDE, SIDE)))
    appearance = np.hstack([colour * _COLOUR_WEIGHTS, _TEXTURE_WEIGHT * texture])
    cues = _cues(superpixels, appearance, place[0])
    relative = _rescaled(cues)
    large = superpixels.regions.levels[2]
    same = (large[:, None] == large) * superpixels.regions.areas
    look = [
        colour / LAB_UNIT,
        np.hypot(*colour[:, 1:].T) / LAB_UNIT,
        texture.mean(axis=1),
        texture.std(axis=1),
    ]
    by_superpixel = [
        cues,
        relative,
        same @ relative[:, _POOLED_CUES] / same.sum(axis=1, keepdims=True),
    ]
    by_superpixel += [*look, *(level[:, 2:] for level in place[1:])]
    maps = superpixels.on_grid(np.column_stack(by_superpixel).astype(np.float32), GRID)
    point = positions(GRID)
    pooled = maps[..., cues.shape[1] + np.array(_POOLED_CUES)]
    around = blur(np.ascontiguousarray(pooled), _SURROUND_SIGMA)
    return np.dstack([achanta, maps, around, point[..., [0, 2, 3]]])
