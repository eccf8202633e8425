"""Sums over regions, and which regions touch."""

import numpy as np

from holistic.jit import kernel, vector_kernel


@vector_kernel
def pool(region: np.ndarray, count: int, maps: np.ndarray) -> np.ndarray:
    """The sum of `maps` (rows, columns, channels) over the pixels of each region.

    The maps may be on a coarser grid that covers the same image.
    """
    height, width = region.shape
    rows, columns, channels = maps.shape
    under = (2 * np.arange(width) + 1) * columns // (2 * width)
    sums = np.zeros((count, channels), np.float32)
    for y in range(height):
        row = (2 * y + 1) * rows // (2 * height)
        run = np.float32(0)
        for x in range(width):
            run += np.float32(1)
            here = region[y, x]
            column = under[x]
            if x + 1 == width or region[y, x + 1] != here or under[x + 1] != column:
                for channel in range(channels):
                    sums[here, channel] += run * maps[row, column, channel]
                run = np.float32(0)
    return sums


@kernel
def _border_keys(region: np.ndarray, count: int) -> np.ndarray:
    """`lower * count + higher` for each pair of adjacent pixels in two regions."""
    height, width = region.shape
    keys = np.empty(2 * region.size, np.int64)
    found = 0
    for y in range(height):
        for x in range(width):
            here = np.int64(region[y, x])
            for other in (region[y, min(x + 1, width - 1)], region[min(y + 1, height - 1), x]):
                keys[found] = min(here, other) * count + max(here, other)
                found += other != here
    return keys[:found]


def borders(region: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two regions and the length of each border."""
    keys, length = np.unique(_border_keys(region, count), return_counts=True)
    return keys // count, keys % count, length


def merge(sums: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Rows of `sums` (regions, values) added up by each one's `parent`: (parents, values)."""
    return (parent == np.arange(parent.max() + 1)[:, None]).astype(sums.dtype) @ sums


@kernel
def count_pairs(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """How many pixels have each pair of values, leaving out `second >= columns` (void)."""
    counts = np.zeros((rows, columns), np.int64)
    for y in range(first.shape[0]):
        start = 0
        for x in range(1, first.shape[1] + 1):
            a, b = first[y, start], second[y, start]
            if x == first.shape[1] or first[y, x] != a or second[y, x] != b:
                if b < columns:
                    counts[a, b] += x - start
                start = x
    return counts
