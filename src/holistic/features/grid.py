"""The grid of cells on which dense descriptors and pixel scores live."""

import cv2
import numpy as np

CELL = 4


def grid_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The rows and columns of cells that cover an image of `shape`."""
    return -(-shape[0] // CELL), -(-shape[1] // CELL)


def at_cells(pixels: np.ndarray) -> np.ndarray:
    """The pixel at the centre of each cell."""
    rows, columns = (
        np.minimum(np.arange(count) * CELL + CELL // 2, length - 1)
        for count, length in zip(grid_shape(pixels.shape), pixels.shape, strict=False)
    )
    return pixels[rows][:, columns]


def resize(maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Float maps of any number of channels at another size: averaged down, or interpolated up."""
    maps = maps.astype(np.float32, copy=False)
    if maps.shape[:2] == shape[:2]:
        return maps
    size = (shape[1], shape[0])
    shrinks = shape[0] * shape[1] < maps.shape[0] * maps.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    if maps.ndim == 2:
        return cv2.resize(maps, size, interpolation=method)
    # OpenCV limits the channels of one image, and to 4 when it averages.
    step = 4 if shrinks else 128
    parts = [
        cv2.resize(maps[..., start : start + step], size, interpolation=method)
        for start in range(0, maps.shape[2], step)
    ]
    return np.atleast_3d(parts[0]) if len(parts) == 1 else np.dstack(parts)


def lab(image: np.ndarray) -> np.ndarray:
    """CIE Lab as floats, with L from 0 to 100."""
    encoded = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32)
    return cv2.transform(
        encoded, np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]])
    )


def blur(maps: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of each channel, with `sigma` in pixels."""
    return cv2.GaussianBlur(maps, (0, 0), sigma)
