"""The head's network: a small U-Net on a photo's pixels, joined with coarser grids of values.

It works at strides of 2 to 16 pixels, and each cell of its finest level answers for its four
pixels. A grid, such as a backbone's patches, enters the level nearest its own size, and is also
added to the outputs through a linear layer, so that the U-Net need only learn what is finer.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.dense.autodiff import convolve
from holistic.dense.blocks import LANES

WIDTHS = (16, 32, 48, 64)
STRIDE = 2 ** len(WIDTHS)
"""The sides of the network's input are multiples of this."""
GUESS_LEVEL = 1
PATCH_LEVEL = 2
"""Level k has a stride of 2 ** (k + 1)."""
_PATCH_WIDTH = 128
_CONTEXT_WIDTH = 48
_BRANCH_GAIN = 0.5
"""Branches that are added to others start small, since nothing normalises their sum."""

Weights = Mapping[str, Any]
"""Arrays by name: numpy's, autodiff's nodes, or torch's."""


@dataclass(frozen=True)
class GridInput:
    """`values` (pictures, rows, columns, depth), and how they are interpolated.

    `to_level` and `to_pixels` each hold a matrix (pictures, new, old) for the rows, and one for the
    columns.
    """

    values: Any
    to_level: tuple[Any, Any]
    to_pixels: tuple[Any, Any]


@dataclass(frozen=True)
class Inputs:
    """Standardised `pixels` (pictures, height, width, bands), any backbone's `patches`, and any
    `guess` of the outputs by a coarser model, with its `guess_features`.
    """

    pixels: Any
    patches: GridInput | None = None
    guess: GridInput | None = None
    guess_features: Any = None


def padded(count: int, multiple: int = LANES) -> int:
    return -(-count // multiple) * multiple


def initial_weights(
    bands: int, patch_depth: int, outputs: int, guessed: bool, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Weights that answer with the guess, or with zeros. Each count is a multiple of 4."""
    weights = {}

    def layer(name: str, side: int, channels: int, width: int, gain: float = 1.0) -> None:
        spread = gain * (2 / (side * side * channels)) ** 0.5
        weights[name] = spread * rng.standard_normal((side, side, channels, width), np.float32)
        weights[f"{name}_bias"] = np.zeros(width, np.float32)

    layer("stem", 3, 4 * bands, WIDTHS[0])
    layer("encode0", 3, WIDTHS[0], WIDTHS[0])
    for level, (fine, width) in enumerate(itertools.pairwise(WIDTHS), 1):
        layer(f"down{level}", 1, 4 * fine, width)
        layer(f"encode{level}", 3, width, width, _BRANCH_GAIN)
        layer(f"up{level}", 1, width, 4 * fine, _BRANCH_GAIN)
    for level, width in enumerate(WIDTHS):
        layer(f"decode{level}", 3, width, width, _BRANCH_GAIN)
    layer("pixel_out", 1, WIDTHS[0], 4 * outputs, gain=0)
    if patch_depth:
        layer("patch", 1, patch_depth, _PATCH_WIDTH)
        layer("context_in", 1, _PATCH_WIDTH, _CONTEXT_WIDTH)
        layer("context", 3, _CONTEXT_WIDTH, _CONTEXT_WIDTH)
        layer("context_back", 1, _CONTEXT_WIDTH, _PATCH_WIDTH, _BRANCH_GAIN)
        layer("patch_join", 1, _PATCH_WIDTH, WIDTHS[PATCH_LEVEL], _BRANCH_GAIN)
        weights["patch_out"] = np.zeros((_PATCH_WIDTH, outputs), np.float32)
    if guessed:
        weights["guess_join"] = rng.standard_normal((outputs, WIDTHS[GUESS_LEVEL]), np.float32)
        weights["guess_out"] = np.eye(outputs, dtype=np.float32)
    return weights


def _space_to_depth(maps: Any) -> Any:
    pictures, rows, columns, channels = maps.shape
    pairs = maps.reshape(pictures, rows // 2, 2, columns // 2, 2 * channels)
    return pairs.swapaxes(2, 3).reshape(pictures, rows // 2, columns // 2, 4 * channels)


def _depth_to_space(maps: Any) -> Any:
    pictures, rows, columns, channels = maps.shape
    pairs = maps.reshape(pictures, rows, columns, 2, channels // 2)
    return pairs.swapaxes(2, 3).reshape(pictures, 2 * rows, 2 * columns, channels // 4)


def _planes(maps: Any) -> Any:
    """With the channels before the rows."""
    return maps.swapaxes(2, 3).swapaxes(1, 2)


def _linear(maps: Any, matrix: Any) -> Any:
    return (maps.reshape(-1, maps.shape[3]) @ matrix).reshape(*maps.shape[:3], -1)


def _at_level(maps: Any, grid: GridInput) -> Any:
    pictures, rows, columns, channels = maps.shape
    down, across = grid.to_level
    tall = (down @ maps.reshape(pictures, rows, -1)).reshape(pictures, -1, columns, channels)
    return across[:, None] @ tall


def _at_pixels(maps: Any, grid: GridInput) -> Any:
    down, across = grid.to_pixels
    return down[:, None] @ (_planes(maps) @ across[:, None].swapaxes(2, 3))


def forward(weights: Weights, inputs: Inputs) -> Any:
    """Outputs (pictures, outputs, height, width)."""

    def layer(name: str, maps: Any, rectify: bool = True) -> Any:
        return convolve(weights[name], weights[f"{name}_bias"], maps, rectify)

    joined, coarse = {}, []
    if grid := inputs.patches:
        hidden = layer("patch", grid.values)
        context = layer("context", layer("context_in", hidden))
        hidden = hidden + layer("context_back", context, rectify=False)
        joined[PATCH_LEVEL] = _at_level(layer("patch_join", hidden, rectify=False), grid)
        coarse.append(_at_pixels(_linear(hidden, weights["patch_out"]), grid))
    if grid := inputs.guess:
        joined[GUESS_LEVEL] = _at_level(_linear(inputs.guess_features, weights["guess_join"]), grid)
        coarse.append(_at_pixels(_linear(grid.values, weights["guess_out"]), grid))

    skips = [layer("encode0", layer("stem", _space_to_depth(inputs.pixels)))]
    for level in range(1, len(WIDTHS)):
        maps = layer(f"down{level}", _space_to_depth(skips[-1]))
        maps = maps + joined[level] if level in joined else maps
        skips.append(maps + layer(f"encode{level}", maps))
    maps = skips.pop()
    for level in reversed(range(len(WIDTHS))):
        maps = maps + layer(f"decode{level}", maps)
        if level:
            maps = skips.pop() + _depth_to_space(layer(f"up{level}", maps, rectify=False))
    return sum(coarse, _planes(_depth_to_space(layer("pixel_out", maps, rectify=False))))
