"""Dense local descriptors: RootSIFT and colour statistics over 4x4 spatial bins."""

from collections.abc import Sequence

import cv2
import numpy as np

from holistic.features.grid import CELL, blur
from holistic.jit import vector_kernel

ORIENTATIONS = 8
BINS = 4
_FLAT = 0.02
"""Mean gradient under which a patch counts as flat, so that noise is not normalised up."""
_GREY_CHROMA = 4
_SMOOTH_DEVIATION = 0.25
"""In Lab units: below these, the roots of `colour_statistics` turn linear and spare the noise."""


@vector_kernel
def _orientation_planes(magnitude: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Gradient energy by orientation, summed over 2x2 pixels: (height/2, width/2, 8)."""
    height, width = magnitude.shape
    planes = np.zeros(((height + 1) // 2, (width + 1) // 2, ORIENTATIONS), np.float32)
    for y in range(height):
        for x in range(width):
            position = angle[y, x] * np.float32(ORIENTATIONS / (2 * np.pi))
            low = int(position)
            upper = (position - np.float32(low)) * magnitude[y, x]
            planes[y >> 1, x >> 1, low & 7] += magnitude[y, x] - upper
            planes[y >> 1, x >> 1, (low + 1) & 7] += upper
    return planes


@vector_kernel
def _gather(planes: np.ndarray, spacing: int, stride: int, rows: int, columns: int) -> np.ndarray:
    """The planes at 4x4 points `spacing` apart around each site: (rows * columns, 16 * depth)."""
    height, width, depth = planes.shape
    out = np.empty((rows * columns, BINS * BINS * depth), np.float32)
    first = (stride - 1 - 3 * spacing + 1) // 2
    for row in range(rows):
        for column in range(columns):
            target = out[row * columns + column]
            for i in range(BINS):
                y = min(max(row * stride + first + i * spacing, 0), height - 1)
                for j in range(BINS):
                    x = min(max(column * stride + first + j * spacing, 0), width - 1)
                    start = np.uint64((i * BINS + j) * depth)
                    for channel in range(np.uint64(depth)):
                        target[start + channel] = planes[y, x, channel]
    return out


@vector_kernel
def _root_normalise(descriptors: np.ndarray, floor: float) -> None:
    """In place, the square root of each row over its sum, or over `floor` if that is greater."""
    for row in descriptors:
        total = np.float32(0)
        for k in range(len(row)):
            total += row[k]
        scale = np.float32(1) / max(total, np.float32(floor))
        for k in range(len(row)):
            row[k] = np.sqrt(row[k] * scale)


def _pool(planes: np.ndarray, spacing: int) -> np.ndarray:
    """Bilinear binning: a triangle that reaches the neighbouring bins."""
    triangle = (spacing - np.abs(np.arange(1 - spacing, spacing))).astype(np.float32) / spacing**2
    return cv2.sepFilter2D(planes, -1, triangle, triangle)


def _sites(planes: np.ndarray, shape: tuple[int, ...], bin_size: int, step: int) -> np.ndarray:
    return _gather(planes, bin_size // 2, step // 2, -(-shape[0] // step), -(-shape[1] // step))


def root_sift(channel: np.ndarray, bin_size: int, step: int = CELL) -> np.ndarray:
    """RootSIFT (Arandjelovic and Zisserman) every `step` pixels, in row order: (sites, 128).

    `channel` is float32 on the scale of Lab. `bin_size` and `step` are even numbers of pixels.
    """
    smooth = blur(channel, bin_size / 6)
    gradient = (cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1))
    planes = _pool(_orientation_planes(*cv2.cartToPolar(*gradient)), bin_size // 2)
    descriptors = _sites(planes, channel.shape, bin_size, step)
    _root_normalise(descriptors, _FLAT * 100 * 4 * BINS * BINS / 2)
    return descriptors


def colour_sift(light: np.ndarray, hues: Sequence[np.ndarray], step: int = CELL) -> np.ndarray:
    """Descriptors of lightness with bins of 4 pixels, beside those of the two colour channels."""
    return np.hstack([light, *(root_sift(2 * hue, 4, step) for hue in hues)])


def colour_statistics(colours: np.ndarray, bin_size: int, step: int = CELL) -> np.ndarray:
    """Mean and deviation of three channels in each spatial bin: (sites, 96)."""
    size = ((colours.shape[1] + 1) // 2, (colours.shape[0] + 1) // 2)
    mean, square = (
        _pool(cv2.resize(power, size, interpolation=cv2.INTER_AREA), bin_size // 2)
        for power in (colours, colours * colours)
    )
    deviation = np.sqrt(np.maximum(square - mean * mean, 0))
    # Roots even out the channels: most of a photo lies near grey, and most of it is smooth.
    planes = np.dstack(
        [mean / np.sqrt(np.abs(mean) + _GREY_CHROMA), np.sqrt(deviation + _SMOOTH_DEVIATION)]
    )
    return _sites(planes, colours.shape, bin_size, step)
