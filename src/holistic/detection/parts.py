"""Scoring placements with deformable parts (Felzenszwalb, Girshick, McAllester and Ramanan).

A component's weights are one vector: the root, the parts, and for each part the rewards (never
positive for the squares) of dx, dx squared, dy and dy squared.
"""

import numpy as np

from holistic.features.hog import CHANNELS, OCTAVE, PAD
from holistic.jit import kernel, vector_kernel

PART = 5
"""A part's side in cells, at twice the resolution of the root."""
RADIUS = 3
"""How many cells a part may stray beyond where any tried root position anchors it."""
SHIFT_SCALE = 0.25
"""Displacements enter the feature vector times this, to be of a size with HOG features."""


@kernel
def distance_transform(
    scores: np.ndarray, linear: float, square: float, best: np.ndarray, source: np.ndarray
) -> None:
    """`best[p] = max_q scores[q] + linear * (q - p) + square * (q - p)**2`, for `square < 0`.

    It walks the upper envelope of the parabolas, in linear time. `source` gets each `q`.
    """
    hull, begins = np.empty(len(scores), np.int64), np.empty(len(scores))
    top, hull[0], begins[0] = 0, 0, -np.inf
    for q in range(1, len(scores)):
        while True:
            r = hull[top]
            crossing = ((scores[q] - scores[r]) / (q - r) + linear) / (2 * square) + (q + r) / 2
            if crossing > begins[top]:
                break
            top -= 1
        top += 1
        hull[top], begins[top] = q, crossing
    for p in range(len(scores) - 1, -1, -1):
        while begins[top] > p:
            top -= 1
        shift = hull[top] - p
        best[p], source[p] = scores[hull[top]] + (linear + square * shift) * shift, hull[top]


@vector_kernel
def _cut(level: np.ndarray, top: int, left: int, order: np.ndarray, out: np.ndarray) -> None:
    """A window of a level, mirrored if `order` permutes channels. Cell 0 stands for outside."""
    rows, columns, flipped = out.shape[0], out.shape[1], len(order) > 0
    for row in range(rows):
        for column in range(columns):
            y, x = top + row, left + (columns - 1 - column if flipped else column)
            if not (0 <= y < level.shape[0] and 0 <= x < level.shape[1]):
                y = x = 0
            if flipped:
                for k in range(CHANNELS):
                    out[row, column, k] = level[y, x, order[k]]
            else:
                for k in range(CHANNELS):
                    out[row, column, k] = level[y, x, k]


@vector_kernel
def _correlate(patch: np.ndarray, taps: np.ndarray, top: int, left: int, out: np.ndarray) -> None:
    """Responses of `taps` (rows, columns * 32) at each offset from (top, left) of a patch."""
    flat, stride, span = patch.ravel(), np.uint64(patch.shape[1] * CHANNELS), taps.shape[1]
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            a = np.uint64(((top + y) * patch.shape[1] + left + x) * CHANNELS)
            total = np.float32(0)
            if len(taps) == PART:  # One loop over all five rows keeps the vector units full.
                b, c = a + stride, a + stride + stride
                d, e = c + stride, c + stride + stride
                for k in range(np.uint64(span)):
                    total += flat[a + k] * taps[0, k] + flat[b + k] * taps[1, k]
                    total += flat[c + k] * taps[2, k] + flat[d + k] * taps[3, k]
                    total += flat[e + k] * taps[4, k]
            else:
                for row in range(np.uint64(len(taps))):
                    for k in range(np.uint64(span)):
                        total += flat[a + row * stride + k] * taps[row, k]
            out[y, x] = total


@kernel
def score_placements(
    pyramid: tuple[np.ndarray, np.ndarray, np.ndarray],
    size: tuple[int, int],
    anchors: np.ndarray,
    weights: np.ndarray,
    placements: np.ndarray,
    slack: int,
    mirrored_channels: np.ndarray,
    features: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The best score within `slack` root cells of each placement, and where the root then lies.

    If `features` has rows, each gets the vector whose product with `weights` is that score.
    """
    cells, start, sizes = pyramid
    height, width = size
    root_end, part_length, count = height * width * CHANNELS, PART * PART * CHANNELS, len(anchors)
    parts_end, margin = root_end + count * part_length, RADIUS + 2 * slack
    root = weights[:root_end].reshape(height, -1)
    parts = weights[root_end:parts_end].reshape(count, PART, PART * CHANNELS)
    rewards = weights[parts_end:].reshape(count, 4)
    coarse = np.empty((height + 2 * slack, width + 2 * slack, CHANNELS), np.float32)
    fine = np.empty((2 * (height + margin), 2 * (width + margin), CHANNELS), np.float32)
    side, tried = 2 * margin + 1, 2 * slack + 1
    total, response = np.empty((tried, tried), np.float32), np.empty((side, side), np.float32)
    across, column, best = (
        np.empty((side, side), np.float32),
        response[0].copy(),
        response[0].copy(),
    )
    source_x = np.empty((count, side, side), np.int64)
    source_y = np.empty((count, tried, side), np.int64)
    scores, moved = np.empty(len(placements)), placements.copy()
    for index in range(len(placements)):
        level, top, left, flipped = placements[index]
        order, below = mirrored_channels[: CHANNELS * flipped], level - OCTAVE
        maps = cells[start[level] : start[level + 1]].reshape(sizes[level, 0], -1, CHANNELS)
        _cut(maps, top - slack, left - slack, order, coarse)
        zoom = (sizes[below] - 2 * PAD) / (sizes[level] - 2 * PAD)
        fine_top = round((top - PAD + height / 2) * zoom[0]) - height + PAD - margin
        fine_left = round((left - PAD + width / 2) * zoom[1]) - width + PAD - margin
        maps = cells[start[below] : start[below + 1]].reshape(sizes[below, 0], -1, CHANNELS)
        _cut(maps, fine_top, fine_left, order, fine)
        _correlate(coarse, root, np.int64(0), np.int64(0), total)
        for part in range(count):
            _correlate(fine, parts[part], anchors[part, 0], anchors[part, 1], response)
            dx, dx2 = rewards[part, 0] * SHIFT_SCALE, rewards[part, 1] * SHIFT_SCALE**2
            dy, dy2 = rewards[part, 2] * SHIFT_SCALE, rewards[part, 3] * SHIFT_SCALE**2
            for y in range(side):
                distance_transform(response[y], dx, dx2, across[y], source_x[part, y])
            for x in range(tried):
                for y in range(side):
                    column[y] = across[y, RADIUS + 2 * x]
                distance_transform(column, dy, dy2, best, source_y[part, x])
                for y in range(tried):
                    total[y, x] += best[RADIUS + 2 * y]
        y, x = divmod(int(total.argmax()), tried)
        scores[index] = total[y, x]
        moved[index, 1] += y - slack
        moved[index, 2] += slack - x if flipped else x - slack
        if len(features):
            row = features[index]
            _cut(coarse, y, x, order[:0], row[:root_end].reshape(height, width, CHANNELS))
            for part in range(count):
                v = source_y[part, x, RADIUS + 2 * y]
                u = source_x[part, v, RADIUS + 2 * x]
                block = row[root_end + part * part_length : root_end + (part + 1) * part_length]
                target = block.reshape(PART, PART, CHANNELS)
                _cut(fine, anchors[part, 0] + v, anchors[part, 1] + u, order[:0], target)
                dx, dy = (u - RADIUS - 2 * x) * SHIFT_SCALE, (v - RADIUS - 2 * y) * SHIFT_SCALE
                at = parts_end + 4 * part
                row[at], row[at + 1], row[at + 2], row[at + 3] = dx, dx * dx, dy, dy * dy
    return scores, moved
