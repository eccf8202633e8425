"""Any picture's bands as RGB bytes. It works on strips, so a huge photo is held only twice."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from holistic.datasets.levels import display_range, to_bytes

_STRIP_PIXELS = 2_000_000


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


def _alpha(bands: Bands, position: int) -> np.ndarray | None:
    if bands.extra == "data" or bands.samples.shape[2] <= position:
        return None
    band = bands.samples[..., position]
    if band.dtype != np.uint8:
        # Writers mark opaque pixels with 1, 255 or the type's maximum.
        opaque = next((top for top in (1, 255) if np.nanmax(band) <= top), 2**16 - 1)
        band = np.vstack([to_bytes(rows, 0, opaque) for rows in np.array_split(band, 64)])
    counts = np.array(Image.fromarray(band).histogram())
    return band if is_transparency(counts, bands.extra == "alpha") else None


def rgb_of_bands(bands: Bands) -> np.ndarray:
    """The first band, or the first three, on white where the picture is transparent."""
    colours = bands.samples[..., : 3 if bands.samples.shape[2] >= 3 else 1]
    alpha = _alpha(bands, colours.shape[2])
    shown = None if colours.dtype == np.uint8 else display_range(colours, bands.missing)

    def strip(top: int, bottom: int) -> Image.Image:
        levels = colours[top:bottom] if shown is None else to_bytes(colours[top:bottom], *shown)
        planes = [Image.fromarray(levels[..., k % levels.shape[2]]) for k in range(3)]
        if alpha is None:
            return Image.merge("RGB", planes)
        mode = "RGBa" if bands.premultiplied else "RGBA"
        return on_white(Image.merge(mode, [*planes, Image.fromarray(alpha[top:bottom])]))

    return in_strips(colours.shape[0], colours.shape[1], strip)


def rgb_of_picture(picture: Image.Image) -> np.ndarray:
    """As `rgb_of_bands`, for a Pillow image of any mode."""
    if picture.mode == "F" or picture.mode.startswith("I"):
        return rgb_of_bands(Bands(np.asarray(picture)[..., None]))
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
