"""A label image at a photo's full size, with smooth borders."""

import numpy as np

from holistic.jit import kernel


@kernel
def _taps(old: int, new: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new position, the old one before it and the weight of the next."""
    position = np.minimum(np.maximum((np.arange(new) + 0.5) * old / new - 0.5, 0), old - 1)
    low = np.minimum(position.astype(np.int64), max(old - 2, 0))
    return low, position - low


@kernel
def _enlarge(labels: np.ndarray, height: int, width: int) -> np.ndarray:
    rows, down = _taps(labels.shape[0], height)
    columns, right = _taps(labels.shape[1], width)
    starts = np.searchsorted(columns, np.arange(labels.shape[1] + 1))
    out = np.empty((height, width), np.uint8)
    for y in range(height):
        upper, lower = labels[rows[y]], labels[min(rows[y] + 1, len(labels) - 1)]
        for column in range(len(upper)):
            beside = min(column + 1, len(upper) - 1)
            a, b, c, d = upper[column], upper[beside], lower[column], lower[beside]
            if a == b and a == c and a == d:
                for x in range(starts[column], starts[column + 1]):
                    out[y, x] = a
                continue
            for x in range(starts[column], starts[column + 1]):
                u = right[x]
                v = down[y]
                most = -1.0
                for label in (a, b, c, d):
                    votes = (1 - v) * ((1 - u) * (a == label) + u * (b == label))
                    votes += v * ((1 - u) * (c == label) + u * (d == label))
                    if votes > most:
                        most, out[y, x] = votes, label
    return out


def enlarge(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each new pixel takes the label with most bilinear weight among its four neighbours."""
    return labels if labels.shape == shape[:2] else _enlarge(labels, shape[0], shape[1])
