"""A photo at its full size and depth, from which windows are read at any scale."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.datasets.bands import Rendering
from holistic.features.grid import resize
from holistic.windows import Shape, Window, blocks

_BLOCK = 2048
"""About so many pixels a side are held at full size at once."""


@dataclass(frozen=True)
class Picture:
    """An upright picture of some `shape`.

    Attributes:
        samples: gives those of a window: RGB bytes, or if there is a `rendering`, all its bands.
        depth: the type of its samples, such as `uint16`.
    """

    shape: Shape
    samples: Callable[[Window], np.ndarray]
    rendering: Rendering | None = None
    depth: str = "uint8"

    @classmethod
    def of(cls, samples: np.ndarray, rendering: Rendering | None = None) -> Picture:
        shape = samples.shape[0], samples.shape[1]
        return cls(shape, lambda window: samples[window.slices], rendering, samples.dtype.name)

    @property
    def layout(self) -> str | None:
        """Its bands in words, if RGB bytes do not show all that they hold."""
        if self.rendering is None or self.rendering.shows_all:
            return None
        count = self.rendering.band_count
        depth = "floats" if self.depth.startswith("float") else self.depth
        return f"{count} band{'s' * (count > 1)} of {depth}"

    def read(
        self, window: Window, working: Shape, bands: bool = False
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """A window of the picture at a `working` size: RGB bytes, and any `bands` as floats."""
        rendering = self.rendering
        image = np.empty((*window.shape, 3), np.uint8)
        measured = None
        if bands and rendering and self.layout:
            measured = np.empty((*window.shape, rendering.band_count), np.float32)
        down, across = (max(1, _BLOCK * working[k] // self.shape[k]) for k in (0, 1))
        for block in blocks(window.shape, (down, across)):
            samples = self.samples(
                block.moved(window.top, window.left).rescaled(working, self.shape)
            )
            rgb = rendering.rgb(samples) if rendering else samples
            image[block.slices] = cv2.resize(rgb, block.shape[::-1], interpolation=cv2.INTER_AREA)
            if rendering and measured is not None:
                measured[block.slices] = resize(rendering.measurements(samples), block.shape)
        return image, measured
