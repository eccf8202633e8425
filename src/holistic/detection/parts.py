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
def _deformations(rewards: np.ndarray, tried: int, side: int) -> np.ndarray:
    """For each part, axis (x, y) and root position: the reward of each place along that axis."""
    out = np.empty((len(rewards), 2, tried, side), np.float32)
    for part, axis, root, place in np.ndindex(out.shape):
        shift = (place - RADIUS - 2 * root) * SHIFT_SCALE
        out[part, axis, root, place] = (
            rewards[part, 2 * axis] + rewards[part, 2 * axis + 1] * shift
        ) * shift
    return out


@vector_kernel
def _add_best(
    response: np.ndarray, rewards: np.ndarray, across: np.ndarray, total: np.ndarray
) -> None:
    """The distance transform, one axis after the other. So few root positions need no envelope."""
    for x in range(len(total)):
        for row in range(len(response)):
            best = np.float32(-np.inf)
            for column in range(len(response)):
                best = max(best, response[row, column] + rewards[0, x, column])
            across[row] = best
        for y in range(len(total)):
            best = np.float32(-np.inf)
            for row in range(len(response)):
                best = max(best, across[row] + rewards[1, y, row])
            total[y, x] += best


@vector_kernel
def _cut(level: np.ndarray, top: int, left: int, order: np.ndarray, out: np.ndarray) -> None:
    """A window of a level, mirrored if `order` permutes channels. Cell 0 stands for outside."""
    rows = out.shape[0]
    columns = out.shape[1]
    flipped = len(order) > 0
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
def _correlate(patch: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    """Responses of `taps` (rows, columns * 32) at each offset in a patch."""
    flat = patch.ravel()
    stride = patch.shape[1] * CHANNELS
    for y, x in np.ndindex(out.shape):
        total = np.float32(0)
        for row in range(len(taps)):
            at = np.uint64((y + row) * stride + x * CHANNELS)
            for k in range(np.uint64(taps.shape[1])):
                total += flat[at + k] * taps[row, k]
        out[y, x] = total


@vector_kernel
def _five(taps: np.ndarray, k: int, a: float, b: float, c: float, d: float, e: float) -> float:
    return a * taps[0, k] + b * taps[1, k] + c * taps[2, k] + d * taps[3, k] + e * taps[4, k]


@vector_kernel
def _correlate_part(
    patch: np.ndarray, taps: np.ndarray, top: int, left: int, out: np.ndarray
) -> None:
    """As `_correlate` from (top, left), four rows at once, since loads cost more than products."""
    flat = patch.ravel()
    s = np.uint32(patch.shape[1] * CHANNELS)
    for block in range(0, len(out), 4):
        y = min(block, len(out) - 4)
        for x in range(out.shape[1]):
            at = np.uint32(((top + y) * patch.shape[1] + left + x) * CHANNELS)
            first = second = third = fourth = np.float32(0)
            for k in range(PART * CHANNELS):
                i = at + k
                a, b, c, d = flat[i], flat[i + s], flat[i + 2 * s], flat[i + 3 * s]
                e, f, g, h = flat[i + 4 * s], flat[i + 5 * s], flat[i + 6 * s], flat[i + 7 * s]
                first += _five(taps, k, a, b, c, d, e)
                second += _five(taps, k, b, c, d, e, f)
                third += _five(taps, k, c, d, e, f, g)
                fourth += _five(taps, k, d, e, f, g, h)
            out[y, x], out[y + 1, x], out[y + 2, x], out[y + 3, x] = first, second, third, fourth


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
    root_end = height * width * CHANNELS
    part_length = PART * PART * CHANNELS
    count = len(anchors)
    parts_end = root_end + count * part_length
    margin = RADIUS + 2 * slack
    root = weights[:root_end].reshape(height, -1)
    parts = weights[root_end:parts_end].reshape(count, PART, PART * CHANNELS)
    coarse = np.empty((height + 2 * slack, width + 2 * slack, CHANNELS), np.float32)
    fine = np.empty((2 * (height + margin), 2 * (width + margin), CHANNELS), np.float32)
    side = 2 * margin + 1
    tried = 2 * slack + 1
    rewards = _deformations(weights[parts_end:].reshape(count, 4), tried, side)
    total = np.empty((tried, tried), np.float32)
    across = np.empty(side, np.float32)
    responses = np.empty((count, side, side), np.float32)
    scores = np.empty(len(placements))
    moved = placements.copy()
    for index in range(len(placements)):
        level, top, left, flipped = placements[index]
        order = mirrored_channels[: CHANNELS * flipped]
        below = level - OCTAVE
        maps = cells[start[level] : start[level + 1]].reshape(sizes[level, 0], -1, CHANNELS)
        _cut(maps, top - slack, left - slack, order, coarse)
        zoom = (sizes[below] - 2 * PAD) / (sizes[level] - 2 * PAD)
        fine_top = round((top - PAD + height / 2) * zoom[0]) - height + PAD - margin
        fine_left = round((left - PAD + width / 2) * zoom[1]) - width + PAD - margin
        maps = cells[start[below] : start[below + 1]].reshape(sizes[below, 0], -1, CHANNELS)
        _cut(maps, fine_top, fine_left, order, fine)
        _correlate(coarse, root, total)
        for part in range(count):
            _correlate_part(fine, parts[part], anchors[part, 0], anchors[part, 1], responses[part])
            _add_best(responses[part], rewards[part], across, total)
        y, x = divmod(int(total.argmax()), tried)
        scores[index] = total[y, x]
        moved[index, 1] += y - slack
        moved[index, 2] += slack - x if flipped else x - slack
        if len(features):
            row = features[index]
            _cut(coarse, y, x, order[:0], row[:root_end].reshape(height, width, CHANNELS))
            for part in range(count):
                placed = responses[part] + rewards[part, 0, x] + rewards[part, 1, y].reshape(-1, 1)
                v, u = divmod(int(placed.argmax()), side)
                block = row[root_end + part * part_length : root_end + (part + 1) * part_length]
                target = block.reshape(PART, PART, CHANNELS)
                _cut(fine, anchors[part, 0] + v, anchors[part, 1] + u, order[:0], target)
                dx, dy = (u - RADIUS - 2 * x) * SHIFT_SCALE, (v - RADIUS - 2 * y) * SHIFT_SCALE
                at = parts_end + 4 * part
                row[at], row[at + 1], row[at + 2], row[at + 3] = dx, dx * dx, dy, dy * dy
    return scores, moved
