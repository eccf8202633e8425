"""Convolutions of maps (pictures, rows, columns, channels), and their gradients.

A picture is copied into a frame of zeros and read as one flat array. The pixels under a row of the
filter are then neighbours in memory, and so is one output pixel with the next.
"""

import numpy as np

from holistic.dense.blocks import LANES, ROWS, add_outer, store, zeros
from holistic.jit import kernel


@kernel
def _frame(height: int, width: int, channels: int, side: int) -> np.ndarray:
    """With room for the last block to read past the picture's end."""
    return np.zeros(((height + side - 1) * (width + side - 1) + ROWS + side) * channels, np.float32)


@kernel
def _put_in_frame(picture: np.ndarray, frame: np.ndarray, side: int, margin: int) -> None:
    """With a `margin` of zeros above it and on its left."""
    height, width, channels = picture.shape
    for y in range(height):
        row = picture[y].ravel()
        target = frame[((y + margin) * (width + side - 1) + margin) * channels :]
        for k in range(len(row)):
            target[k] = row[k]


@kernel
def _convolve(
    maps: np.ndarray, panels: np.ndarray, side: int, bias: np.ndarray, least: float, out: np.ndarray
) -> None:
    pictures, height, width, channels = maps.shape
    outputs = out.shape[3]
    pitch = width + side - 1
    window = side * channels
    frame = _frame(height, width, channels, side)
    sums = np.empty((height * pitch + ROWS) * outputs, np.float32)
    biases = np.empty((width, outputs), np.float32)
    for x in range(width):
        for k in range(outputs):
            biases[x, k] = bias[k]
    row_bias = biases.ravel()
    floor = np.float32(least)
    for picture in range(pictures):
        _put_in_frame(maps[picture], frame, side, side // 2)
        for first in range(0, outputs, LANES):
            panel = panels[first // LANES]
            for pixel in range(0, height * pitch, ROWS):
                block = zeros()
                for row in range(side):
                    start = (pixel + row * pitch) * channels
                    for k in range(window):
                        at = (row * window + k) * LANES
                        block = add_outer(block, frame, start + k, channels, panel, at)
                store(block, sums, pixel * outputs + first, outputs)
        for y in range(height):
            target = out[picture, y].ravel()
            source = sums[y * pitch * outputs :]
            for k in range(len(target)):
                total = source[k] + row_bias[k]
                target[k] = total if total > floor else floor


@kernel
def _weight_gradient(maps: np.ndarray, errors: np.ndarray, side: int, out: np.ndarray) -> None:
    pictures, height, width, channels = maps.shape
    outputs = errors.shape[3]
    pitch = width + side - 1
    window = side * channels
    frame = _frame(height, width, channels, side)
    error = _frame(height, width, outputs, side)
    sums = np.empty_like(out)
    for picture in range(pictures):
        _put_in_frame(maps[picture], frame, side, side // 2)
        _put_in_frame(errors[picture], error, side, 0)
        for first in range(0, outputs, LANES):
            for row in range(side):
                for k in range(0, window, ROWS):
                    block = zeros()
                    start = row * pitch * channels + k
                    for pixel in range(height * pitch):
                        at = pixel * outputs + first
                        block = add_outer(block, frame, start + pixel * channels, 1, error, at)
                    store(block, sums, (row * window + k) * outputs + first, outputs)
        for k in range(len(out)):
            out[k] += sums[k]


@kernel
def _where_active(errors: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    passed = np.empty_like(errors)
    for k in range(len(errors)):
        error = errors[k]
        passed[k] = error if outputs[k] > 0 else np.float32(0)
    return passed


def _floats(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32)


def _check(maps: np.ndarray, shape: tuple[int, ...]) -> None:
    """The kernels check no position, so their shapes are checked here."""
    if shape[1:3] != (shape[0], maps.shape[3]) or shape[2] % LANES or shape[3] % LANES:
        raise ValueError(f"weights {shape} do not fit maps {maps.shape} in groups of {LANES}")


def convolve(maps: np.ndarray, weights: np.ndarray, bias: np.ndarray, rectify: bool) -> np.ndarray:
    """Maps of the same size, with zeros beyond their edges. `rectify` sets negative outputs to 0.

    `weights` are (side, side, channels, outputs). The side is odd, and both counts are multiples
    of `LANES`.
    """
    _check(maps, weights.shape)
    outputs = weights.shape[3]
    out = np.empty((*maps.shape[:3], outputs), np.float32)
    panels = weights.reshape(-1, outputs // LANES, LANES).swapaxes(0, 1)
    flat = _floats(panels).reshape(len(panels), -1)
    least = 0.0 if rectify else -np.inf
    _convolve(_floats(maps), flat, len(weights), _floats(bias).reshape(outputs), least, out)
    return out


def before_rectifier(errors: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The loss's gradient before the rectifier, from that in its `outputs`."""
    errors = _floats(errors).reshape(outputs.size)
    return _where_active(errors, outputs.ravel()).reshape(outputs.shape)


def map_gradient(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The loss's gradient in the maps, from its gradient in the unrectified outputs."""
    no_bias = np.zeros(weights.shape[2], np.float32)
    return convolve(errors, weights[::-1, ::-1].swapaxes(2, 3), no_bias, rectify=False)


def weight_gradient(maps: np.ndarray, errors: np.ndarray, side: int) -> np.ndarray:
    """The loss's gradient in the weights, from its gradient in the unrectified outputs."""
    out = np.zeros((side, side, maps.shape[3], errors.shape[3]), np.float32)
    _check(maps, out.shape)
    errors = _floats(errors).reshape(*maps.shape[:3], -1)
    _weight_gradient(_floats(maps), errors, side, out.ravel())
    return out
