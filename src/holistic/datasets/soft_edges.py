"""Masks whose edges were blurred by anti-aliasing, resizing or JPEG.

Their true colours, the levels, fill whole areas. The other shades are blends along the edges.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from holistic.datasets.masks import GREY, Shades, unpack

TOLERANCE = 24
"""How far JPEG moves a channel inside an area of one colour, at usual qualities."""
COLOUR_TOLERANCE = 64
"""JPEG keeps hues at half the resolution, so they stray this far in narrow areas."""
LEAST_GAP = 32
"""Levels nearer than this are class indices, whose blends cannot be told from other classes."""
LEAST_BLENDS = 3
"""One or two thin shades are more likely a thin class or a border than a soft edge."""
_LEAST_BLENDS_OF_A_LINE = 8
_LEAST_AREA = 9
_MOST_LEVELS = 48
_MOSTLY = 0.6
_NEAR = np.ones((9, 9), np.uint8)
_AREA = np.ones((3, 3), np.uint8)


def distances(colours: Sequence[int] | np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """The largest difference in any channel, (colours, levels)."""
    rgb = unpack(np.asarray(colours)).astype(np.int16)
    return np.column_stack([np.abs(rgb - level).max(axis=1) for level in unpack(np.array(levels))])


def are_apart(levels: Sequence[int]) -> bool:
    if not 2 <= len(levels) <= _MOST_LEVELS or max(levels) > 0xFFFFFF:
        return False
    return bool((distances(levels, levels) < LEAST_GAP).sum() == len(levels))


def are_blends(colours: Sequence[int] | np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """Whether each colour lies on the line between two levels."""
    rgb, ends = unpack(np.asarray(colours)).astype(float), unpack(np.array(levels))
    found = np.zeros(len(rgb), bool)
    for first, second in zip(*np.triu_indices(len(ends), 1), strict=True):
        step = ends[second] - ends[first]
        along = ((rgb - ends[first]) @ step / max(step @ step, 1)).clip(0, 1)
        found |= np.abs(ends[first] + along[:, None] * step - rgb).max(axis=1) <= TOLERANCE
    return found


def inner_areas(shades: Shades) -> np.ndarray:
    """For each shade, the pixels whose eight neighbours have it too."""
    keys = shades.keys
    across = (keys[:, :-2] == keys[:, 1:-1]) & (keys[:, 2:] == keys[:, 1:-1])
    middle = keys[1:-1, 1:-1]
    inner = across[:-2] & across[1:-1] & across[2:]
    inner &= (keys[:-2, 1:-1] == middle) & (keys[2:, 1:-1] == middle)
    edge_keys, edge_counts = np.unique(middle[~inner], return_counts=True)
    border = np.concatenate([keys[0], keys[-1], keys[1:-1, 0], keys[1:-1, -1]])
    outer = np.bincount(np.searchsorted(shades.distinct, border), minlength=len(shades.distinct))
    outer[np.searchsorted(shades.distinct, edge_keys)] += edge_counts
    return (shades.counts() - outer).clip(0).astype(np.int64)


def leading(colours: Sequence[int], areas: Sequence[int]) -> list[int]:
    """The positions of the commonest colours, less those within `TOLERANCE` of a commoner one."""
    order = np.argsort(-np.asarray(areas), kind="stable")
    chosen: list[int] = []
    while len(order) and len(chosen) <= _MOST_LEVELS:
        chosen.append(first := int(order[0]))
        order = order[distances(np.asarray(colours)[order], [colours[first]])[:, 0] > TOLERANCE]
    return chosen


def soft_levels(shades: Shades, jpeg: bool) -> dict[int, int] | None:
    """The inner area of each level by its position among the shades, or None for an exact mask."""
    colours = shades.colours
    few = len(colours) < 2 + LEAST_BLENDS and not jpeg
    if few or colours.max() > 0xFFFFFF or unpack(colours).max() < 2 * LEAST_GAP:
        return None
    areas, counts = inner_areas(shades), shades.counts()
    solid, thin = np.flatnonzero(areas >= _LEAST_AREA), np.flatnonzero(areas == 0)
    chosen = solid[leading(colours[solid].tolist(), areas[solid].tolist())].tolist()
    if not chosen:
        return None
    least = LEAST_BLENDS
    if len(chosen) == 1:  # A thin line is all edge, and its farthest shade is nearest the truth.
        away = distances(colours, [colours[chosen[0]]])[:, 0]
        chosen += [int(away.argmax())] if away.max() >= 2 * LEAST_GAP else []
        least = _LEAST_BLENDS_OF_A_LINE
    levels = colours[chosen].tolist()
    if len(levels) > 1 and not are_apart(levels):
        return None
    if counts[distances(colours, levels).min(axis=1) <= TOLERANCE].sum() < _MOSTLY * counts.sum():
        return None
    if not jpeg:
        common = thin[np.argsort(-counts[thin])[:1000]]
        if (
            len(thin) < max(least, len(solid))
            or are_blends(colours[common], levels).mean() < _MOSTLY
        ):
            return None
    return {position: int(areas[position]) for position in chosen}


def strangers(shades: Shades, levels: Sequence[int], jpeg: bool) -> np.ndarray:
    """Whether each shade is far from all levels and yet is no edge."""
    has_hues = jpeg and any(level % GREY for level in levels)
    far = distances(shades.colours, levels).min(axis=1) > (
        COLOUR_TOLERANCE if has_hues else TOLERANCE
    )
    counts = shades.counts()
    if counts[far].sum() > (1 - _MOSTLY) * counts.sum():
        return far
    return far & (inner_areas(shades) >= _LEAST_AREA)


def nearest_levels(shades: Shades, levels: Sequence[int]) -> np.ndarray:
    """Each pixel's position in `levels`. An edge takes one of the levels that meet there, so that
    the blend of black and white does not become a ring of a grey class.
    """
    away = distances(shades.colours, levels)
    nearest = shades.painted(away.argmin(axis=1).astype(np.uint8))
    present = np.unique(away.argmin(axis=1))
    if len(present) <= 2:
        return nearest
    close = shades.painted(away.min(axis=1) <= TOLERANCE)

    def core(level: int) -> np.ndarray:
        return cv2.erode((close & (nearest == level)).view(np.uint8), _AREA)

    edge = np.ones(nearest.shape, bool)
    for level in present:
        edge &= core(level) == 0
    meets = np.zeros((int(edge.sum()), len(levels)), bool)
    for level in present:
        meets[:, level] = cv2.dilate(core(level), _NEAR)[edge]
    meets[meets.sum(axis=1) < 2] = True
    edge_away = away[np.searchsorted(shades.distinct, shades.keys[edge])]
    nearest[edge] = np.where(meets, edge_away, 256).argmin(axis=1)
    return nearest
