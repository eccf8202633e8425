"""Root filters over a whole pyramid at once, and the placements worth scoring with parts.

A placement is a row of (level, top, left, mirrored), in cells of the padded level.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from holistic.features.hog import CHANNELS, OCTAVE, PAD, Pyramid, mirror
from holistic.jit import vector_kernel

_LEVEL_BONUS = 0.12
"""In spreads of the background. Fine levels have more windows, so higher chance peaks."""


@vector_kernel
def _add_rows(rows: np.ndarray, start: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
    """A filter's response at each cell from those of its rows, or -inf where it does not fit."""
    response = np.full(rows.shape[1], -np.inf, np.float32)
    for level in range(len(sizes)):
        stride = sizes[level, 1]
        for top in range(sizes[level, 0] - len(rows) + 1):
            first = start[level] + top * stride
            target = response[first : first + max(stride - width + 1, 0)]
            target[:] = 0
            for row in range(len(rows)):
                source = rows[row, first + row * stride :]
                for left in range(len(target)):
                    target[left] += source[left]
    return response


def root_responses(pyramid: Pyramid, filters: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each filter (2, cells): its response, and its mirror's, from the first root level on.

    One matrix product serves every row of every filter of the same width.
    """
    start = pyramid.start[OCTAVE:] - pyramid.start[OCTAVE]
    sizes = pyramid.sizes[OCTAVE:]
    responses: dict[int, np.ndarray] = {}
    widths = {root.shape[1] for root in filters}
    widest = max(widths, default=1)
    flat = np.pad(pyramid.cells[pyramid.start[OCTAVE] :], ((0, widest - 1), (0, 0))).ravel()
    windows = sliding_window_view(flat, widest * CHANNELS)[::CHANNELS].copy()
    for width in widths:
        group = [index for index, root in enumerate(filters) if root.shape[1] == width]
        pairs = [half for index in group for half in (filters[index], mirror(filters[index]))]
        rows = np.vstack(pairs).reshape(-1, width * CHANNELS) @ windows[:, : width * CHANNELS].T
        blocks = np.split(rows, np.cumsum([len(half) for half in pairs])[:-1])
        summed = np.array([_add_rows(block, start, sizes, width) for block in blocks])
        responses.update(zip(group, summed.reshape(len(group), 2, -1), strict=True))
    return [responses[index] for index in range(len(filters))]


@vector_kernel
def _peaks(response: np.ndarray, start: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The cells whose response is at least that of their four neighbours."""
    found = np.empty(len(response) + 1, np.int64)
    count = 0
    for level in range(len(sizes)):
        stride = sizes[level, 1]
        first = start[level]
        last = start[level + 1] - 1
        for cell in range(first, last + 1):
            beside = max(response[max(cell - 1, first)], response[min(cell + 1, last)])
            above = response[cell - stride if cell - stride >= first else cell]
            below = response[min(cell + stride, last)]
            found[count] = cell
            count += response[cell] >= max(beside, above, below, np.float32(-1e30))
    return found[:count]


def placements_at(pyramid: Pyramid, response: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Positions in a response as placements, each facing the way that scores higher."""
    position = cells + pyramid.start[OCTAVE]
    level = np.searchsorted(pyramid.start, position, side="right") - 1
    top, left = np.divmod(position - pyramid.start[level], pyramid.sizes[level, 1])
    return np.column_stack([level, top, left, response[1, cells] > response[0, cells]])


def shortlist(pyramid: Pyramid, response: np.ndarray, count: int) -> np.ndarray:
    """The placements at the `count` highest peaks."""
    best = np.maximum(response[0], response[1])
    cells = _peaks(best, pyramid.start[OCTAVE:] - pyramid.start[OCTAVE], pyramid.sizes[OCTAVE:])
    level = np.searchsorted(pyramid.start, cells + pyramid.start[OCTAVE], side="right")
    order = np.argsort(-best[cells] - _LEVEL_BONUS * level, kind="stable")
    return placements_at(pyramid, response, cells[order[:count]])


def corners_of(pyramid: Pyramid, placements: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The boxes of roots of `size` cells, clipped to the image."""
    scale = pyramid.image_shape / (pyramid.sizes[placements[:, 0]] - 2 * PAD)
    low = np.maximum((placements[:, 1:3] - PAD) * scale, 0)
    high = np.minimum((placements[:, 1:3] - PAD + size[:2]) * scale, pyramid.image_shape)
    return np.hstack([low[:, ::-1], high[:, ::-1]])
