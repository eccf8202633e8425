"""The 31-channel HOG of Felzenszwalb et al., and a pyramid of it.

Channels 0-17 are signed orientations, 18-26 unsigned ones and 27-30 gradient energies. A 32nd is 1
outside the image, so that a filter can learn what truncation costs.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.jit import vector_kernel

CHANNELS = 32
CELL = 4
OCTAVE = 5
"""Levels from one size to its half. Roots lie an octave above their parts."""
PAD = 2
"""Cells around each level, so that a filter may hang over the image's edge."""
_TRUNCATION = 0.2
MIRRORED = np.array(
    [*((9 - np.arange(18)) % 18), *(18 + (9 - np.arange(9)) % 9), 28, 27, 30, 29, 31]
)
_STEPS = np.arange(-255, 256)
_ORIENTATION = (np.rint(np.arctan2(_STEPS[:, None], _STEPS) * 9 / np.pi) % 18).astype(np.uint8)


@vector_kernel
def _histograms(image: np.ndarray, orientation: np.ndarray) -> np.ndarray:
    """Gradients of the strongest channel, shared among four cells, with a border of one cell."""
    height, width, _ = image.shape
    sums = np.zeros((height // CELL + 2, width // CELL + 2, 18), np.float32)
    for y in range(1, height - 1):
        row = (y + CELL // 2) // CELL
        lower = np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
        for x in range(1, width - 1):
            strongest = np.int64(-1)
            across = np.int64(0)
            down = np.int64(0)
            for channel in range(3):
                dx = np.int64(image[y, x + 1, channel]) - np.int64(image[y, x - 1, channel])
                dy = np.int64(image[y + 1, x, channel]) - np.int64(image[y - 1, x, channel])
                better = dx * dx + dy * dy > strongest
                strongest = max(strongest, dx * dx + dy * dy)
                across, down = (dx if better else across), (dy if better else down)
            size = np.sqrt(np.float32(strongest))
            where = orientation[down + 255, across + 255]
            column = (x + CELL // 2) // CELL
            right = size * np.float32(((x + CELL // 2) % CELL + 0.5) / CELL)
            sums[row, column, where] += (size - right) * (np.float32(1) - lower)
            sums[row, column + 1, where] += right * (np.float32(1) - lower)
            sums[row + 1, column, where] += (size - right) * lower
            sums[row + 1, column + 1, where] += right * lower
    return sums


@vector_kernel
def _normalise(sums: np.ndarray, out: np.ndarray) -> None:
    """Normalise each cell by its four 2x2 blocks, clip, and sum over blocks or orientations."""
    rows, columns = sums.shape[0] - 2, sums.shape[1] - 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for y in range(rows + 2):
        for x in range(columns + 2):
            cell = sums[min(max(y, 1), rows), min(max(x, 1), columns)]
            for k in range(9):
                energy[y, x] += (cell[k] + cell[k + 9]) ** 2
    blocks = energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1]
    scale = np.float32(1) / np.sqrt(blocks + np.float32(1))
    top = np.float32(_TRUNCATION)
    half = np.float32(0.5)
    share = np.float32(18**-0.5)
    for y in range(rows):
        for x in range(columns):
            s0, s1, s2, s3 = scale[y, x], scale[y, x + 1], scale[y + 1, x], scale[y + 1, x + 1]
            t0 = t1 = t2 = t3 = np.float32(0)
            for k in range(18):
                v = sums[y + 1, x + 1, k]
                a, b, c, d = min(v * s0, top), min(v * s1, top), min(v * s2, top), min(v * s3, top)
                out[y, x, k] = half * (a + b + c + d)
                t0, t1, t2, t3 = t0 + a, t1 + b, t2 + c, t3 + d
            for k in range(9):
                v = sums[y + 1, x + 1, k] + sums[y + 1, x + 1, k + 9]
                a, b, c, d = min(v * s0, top), min(v * s1, top), min(v * s2, top), min(v * s3, top)
                out[y, x, 18 + k] = half * (a + b + c + d)
            out[y, x, 27] = share * t0
            out[y, x, 28] = share * t1
            out[y, x, 29], out[y, x, 30], out[y, x, 31] = share * t2, share * t3, 0


def hog(image: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Features (rows, columns, 32) of an RGB byte image, whose sides are cut to whole cells."""
    rows, columns = image.shape[0] // CELL, image.shape[1] // CELL
    out = np.empty((rows, columns, CHANNELS), np.float32) if out is None else out
    whole = np.ascontiguousarray(image[: rows * CELL, : columns * CELL])
    _normalise(_histograms(whole, _ORIENTATION), out)
    return out


def mirror(features: np.ndarray) -> np.ndarray:
    """The features (..., rows, columns, 32) of the mirror image."""
    return features[..., ::-1, :][..., MIRRORED]


@dataclass(frozen=True)
class Pyramid:
    """All levels in one array of `cells`, each padded by `PAD`, with its `start` and size."""

    cells: np.ndarray
    start: np.ndarray
    sizes: np.ndarray
    image_shape: tuple[int, int]

    def level(self, index: int) -> np.ndarray:
        """One level as (rows, columns, 32), with its padding."""
        return self.cells[self.start[index] : self.start[index + 1]].reshape(*self.sizes[index], -1)


def hog_pyramid(image: np.ndarray) -> Pyramid:
    """Levels from the image's own size down to a few cells."""
    shape = np.array(image.shape[:2])
    count = OCTAVE + 1 + max(0, int(OCTAVE * np.log2(min(shape) / (2 * CELL * 3))))
    inner = np.rint(shape / CELL * 2.0 ** (-np.arange(count)[:, None] / OCTAVE)).astype(np.int64)
    start = np.concatenate([[0], np.cumsum(np.prod(inner + 2 * PAD, axis=1))])
    cells = np.zeros((start[-1], CHANNELS), np.float32)
    cells[:, -1] = 1
    pyramid = Pyramid(cells, start, inner + 2 * PAD, (shape[0], shape[1]))
    sources = [image]
    for index, (rows, columns) in enumerate(inner.tolist()):
        if index and index % OCTAVE == 0:
            sources.append(
                cv2.resize(sources[-1], (columns * CELL, rows * CELL), interpolation=cv2.INTER_AREA)
            )
        scaled = cv2.resize(sources[-1], (columns * CELL, rows * CELL))
        hog(scaled, pyramid.level(index)[PAD:-PAD, PAD:-PAD])
    return pyramid
