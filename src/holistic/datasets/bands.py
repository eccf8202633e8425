"""Any picture's bands as RGB bytes. It works on strips, so a huge photo is held only twice."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from holistic.datasets.levels import display_range, to_bytes

_STRIP_PIXELS = 2_000_000
_HUGE_VALUE = 1e30


@dataclass(frozen=True)
class Bands:
    """`samples` (height, width, bands): grey or RGB, and then any others.

    The band after the colours is `extra`: surely `alpha`, `tagged` as alpha by a writer that tags
    any fourth band so, or other `data`. With alpha, the colours may be `premultiplied` by it.
    `missing` is the value of pixels without a measurement.
    """

    samples: np.ndarray
    extra: Literal["alpha", "tagged", "data"] = "tagged"
    premultiplied: bool = False
    missing: float | None = None


def is_transparency(counts: np.ndarray, surely: bool) -> bool:
    """Whether a band with this histogram of bytes is alpha.

    Most of what a cut-out or a mosaic shows is opaque, while little of an infrared band is at its
    maximum. A band of zeros is padding, since nobody keeps a photo that shows nothing.
    """
    return bool(counts[1:].any() and (surely or counts[255] > counts[1:255].sum()))


def on_white(picture: Image.Image) -> Image.Image:
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA"))


def in_strips(height: int, width: int, strip: Callable[[int, int], Image.Image]) -> np.ndarray:
    """RGB bytes, from a function that gives the rows from a top to a bottom."""
    rgb = np.empty((height, width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        part = strip(top, min(top + rows, height))
        rgb[top : top + rows] = np.asarray(part if part.mode == "RGB" else part.convert("RGB"))
    return rgb


def _opaque_level(bands: Bands, position: int) -> int | None:
    """The value of opaque pixels, if the band at that position is transparency."""
    if bands.extra == "data" or bands.samples.shape[2] <= position:
        return None
    band, opaque = bands.samples[..., position], 255
    if band.dtype != np.uint8:
        # Writers mark opaque pixels with 1, 255 or the type's maximum.
        opaque = next((top for top in (1, 255) if np.nanmax(band) <= top), 2**16 - 1)
        band = np.vstack([to_bytes(rows, 0, opaque) for rows in np.array_split(band, 64)])
    counts = np.array(Image.fromarray(band).histogram())
    return opaque if is_transparency(counts, bands.extra == "alpha") else None


class Rendering:
    """How a picture's samples are shown and measured. It is judged once, on all or part of them."""

    def __init__(self, bands: Bands) -> None:
        samples = bands.samples
        self._colours = 3 if samples.shape[2] >= 3 else 1
        self._opaque = _opaque_level(bands, self._colours)
        self._mode = "RGBa" if bands.premultiplied else "RGBA"
        self._missing = bands.missing
        is_bytes = samples.dtype == np.uint8
        colours = samples[..., : self._colours]
        self._range = None if is_bytes else display_range(colours, bands.missing)
        is_padding = not samples[..., self._colours :].any()
        self.band_count = self._colours if self._opaque or is_padding else samples.shape[2]
        self.shows_all = is_bytes and self.band_count == self._colours

    def rgb(self, samples: np.ndarray) -> np.ndarray:
        """The first band, or the first three, on white where the picture is transparent."""

        def strip(top: int, bottom: int) -> Image.Image:
            levels = samples[top:bottom, :, : self._colours]
            levels = levels if self._range is None else to_bytes(levels, *self._range)
            planes = [Image.fromarray(levels[..., k % self._colours]) for k in range(3)]
            if self._opaque is None:
                return Image.merge("RGB", planes)
            alpha = to_bytes(samples[top:bottom, :, self._colours], 0, self._opaque)
            return on_white(Image.merge(self._mode, [*planes, Image.fromarray(alpha)]))

        return in_strips(samples.shape[0], samples.shape[1], strip)

    def measurements(self, samples: np.ndarray) -> np.ndarray:
        """The bands other than transparency, in single precision. NaN is no measurement."""
        own = samples[..., : self.band_count]
        missing = np.nan if self._missing is None else self._missing
        with np.errstate(over="ignore"):
            values = own.astype(np.float32)
        # Some writers mark a gap with the largest number that they can store.
        values[~(np.abs(values) < _HUGE_VALUE) | (own == missing)] = np.nan
        return values


def bands_of_picture(picture: Image.Image) -> Bands | None:
    """Those of a Pillow image of one band with more than 8 bits."""
    is_deep = picture.mode == "F" or picture.mode.startswith("I")
    return Bands(np.asarray(picture)[..., None]) if is_deep else None


def rgb_of_picture(picture: Image.Image) -> np.ndarray:
    """As `Rendering.rgb`, for a Pillow image of 8 bits in any mode."""
    transparent = picture.has_transparency_data
    if picture.mode in ("RGBA", "LA"):
        counts = np.array(picture.histogram()[-256:])
        transparent = is_transparency(counts, picture.format not in ("TIFF", "JPEG2000"))

    def strip(top: int, bottom: int) -> Image.Image:
        whole = bottom - top == picture.height
        part = picture if whole else picture.crop((0, top, picture.width, bottom))
        part = part.convert("LA") if part.mode == "La" else part
        return on_white(part) if transparent else part

    return in_strips(picture.height, picture.width, strip)
