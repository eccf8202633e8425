"""Saliency features: Achanta's three, then contrast and background cues of superpixels."""

import numpy as np
from scipy.sparse.csgraph import floyd_warshall

from holistic.features.grid import blur, resize
from holistic.segments.pooling import borders
from holistic.tasks.superpixels import SIDE, Superpixels, positions

GRID = (32, 32)
ACHANTA = 3


def _distances(points: np.ndarray) -> np.ndarray:
    return np.sqrt(((points[:, None] - points) ** 2).sum(axis=2))


def _rescaled(values: np.ndarray) -> np.ndarray:
    low = values.min(axis=0)
    return (values - low) / (values.max(axis=0) - low + 1e-6)


def _cues(superpixels: Superpixels, colour: np.ndarray, place: np.ndarray) -> np.ndarray:
    """How much each superpixel stands out, and how little it belongs with the image's border."""
    regions, unlike, apart = superpixels.regions, _distances(colour), _distances(place[:, :2])
    area, segment = regions.areas / SIDE**2, regions.segment
    edges = segment[0], segment[-1], segment[:, 0], segment[:, -1]
    sides = np.array([np.bincount(edge, minlength=regions.count) for edge in edges]) / SIDE
    rim = sides.sum(axis=0)
    first, second, _ = borders(segment, regions.count)
    steps = np.zeros_like(unlike, float)
    steps[first, second] = np.maximum(unlike[first, second] - 3, 0.01)
    geodesic = floyd_warshall(steps, directed=False)
    # Boundary connectivity (Zhu et al.): how much border a region has, for its size.
    reach = np.exp(-(geodesic**2) / 200)
    connected = reach @ rim / np.sqrt(reach @ area)
    background = 1 - np.exp(-(connected**2) / 2)
    alike = np.exp(-(unlike**2) / 300) * area
    share = alike.sum(axis=1)
    kin = alike @ place / share[:, None]
    near = np.exp(-(apart**2) / 0.8) * area
    cues = [
        unlike @ area,
        (unlike * near) @ background / near.sum(axis=1),
        *np.sort(sides @ unlike, axis=0)[[0, 1, 3]],
        np.log1p(geodesic[rim > 0].min(axis=0)),
        np.log1p(np.sort([geodesic[side > 0].min(axis=0) for side in sides], axis=0)[1]),
        background,
        np.log(alike @ (rim / area) / share + 0.1),
        kin[:, 2] + kin[:, 3],
        np.hypot(kin[:, 0], kin[:, 1]),
        kin[:, 3] - kin[:, 1] ** 2,
        np.log(share),
    ]
    return np.column_stack(cues)


def saliency_features(superpixels: Superpixels) -> np.ndarray:
    colours = superpixels.colours
    achanta = resize(np.abs(blur(colours, 1) - colours.mean(axis=(0, 1))), GRID)
    colour, texture = superpixels.means(colours)[0], superpixels.means(superpixels.texture)[0]
    place = superpixels.means(positions((SIDE, SIDE)))
    cues = _cues(superpixels, np.hstack([colour * (0.7, 1.3, 1.3), 4 * texture]), place[0])
    relative, large = _rescaled(cues), superpixels.regions.levels[2]
    same = (large[:, None] == large) * superpixels.regions.areas
    look = [colour / 10, np.hypot(*colour[:, 1:].T) / 10, texture.mean(axis=1), texture.std(axis=1)]
    by_superpixel = [
        cues,
        relative,
        same @ relative[:, [1, 5, 7, 9]] / same.sum(axis=1, keepdims=True),
    ]
    by_superpixel += [*look, *(level[:, 2:] for level in place[1:])]
    maps = superpixels.on_grid(np.column_stack(by_superpixel).astype(np.float32), GRID)
    point = positions(GRID)
    around = blur(np.ascontiguousarray(maps[..., cues.shape[1] + np.array([1, 5, 7, 9])]), 3)
    return np.dstack([achanta, maps, around, point[..., [0, 2, 3]]])
