"""TIFF files from microscopes, drones and satellites, which Pillow narrows or does not open."""

import functools
import itertools
import logging
import math
import threading
from typing import Any, BinaryIO

import numpy as np
import tifffile

from holistic.datasets.bands import Bands
from holistic.windows import Window, blocks

MAX_BYTES = 1_000_000_000
"""Of one picture's decoded bands. The largest photo fits with three 32-bit bands."""
_PAGES_SEEN = 32
"""More than any file has previews."""
_ORIENTATION_TAG = 274
_NO_DATA_TAG = 42113
_POSITION_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
"""GeoTIFF's pixel scale, tie points, transformation and three of keys, and a sensor's model."""
_MOST_TILE_BYTES = 64_000_000
_KEPT_BYTES = 128_000_000
"""Of decoded tiles, which neighbouring windows share."""
_JUDGED_SIDE = 16
_JUDGED_PIXELS = 64
"""A tiled picture's range and transparency are judged on 16x16 squares of 64x64 pixels."""

Tag = tuple[int, int, int, Any]
"""A TIFF tag's code, type, count and value."""

# It logs each oddity of a file that it can still read. What it cannot read is raised.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


class Tiff:
    """The one picture in a TIFF file. Its previews and masks are passed over.

    Raises:
        ValueError: if the file holds several pictures.
    """

    def __init__(self, file: BinaryIO) -> None:
        pages = tifffile.TiffFile(file).pages
        self._page = first = pages.first
        others = (page.aspage() for page in itertools.islice(pages, 1, _PAGES_SEEN))
        if first.imagedepth > 1 or any(map(self._is_picture, others)):
            raise ValueError("it has several pages; save each as a file of its own")
        self._file = file
        self._reading = threading.Lock()
        self.shape = first.imagelength, first.imagewidth
        self.pixels = first.imagelength * first.imagewidth
        self.orientation = first.tags.valueof(_ORIENTATION_TAG, 1)

    def _is_picture(self, page: tifffile.TiffPage) -> bool:
        is_small = page.imagewidth <= self._page.imagewidth // 2 + 1
        return not (page.is_reduced or page.is_mask or is_small)

    @property
    def is_ordinary(self) -> bool:
        """Whether it is bytes of plain grey or RGB, or in a colour space that Pillow converts."""
        page, kinds = self._page, tifffile.PHOTOMETRIC
        if page.photometric not in (kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB):
            return True
        colours = 3 if page.photometric == kinds.RGB else 1
        return page.bitspersample in (1, 2, 4, 8) and page.samplesperpixel == colours

    @property
    def position(self) -> list[Tag]:
        """The tags that place it on the earth, if it has any."""
        tags = filter(None, map(self._page.tags.get, _POSITION_TAGS))
        return [(tag.code, int(tag.dtype), tag.count, tag.value) for tag in tags]

    @property
    def has_windows(self) -> bool:
        """Whether `window` can read it: upright tiles of grey, RGB or other bands."""
        page, kinds = self._page, tifffile.PHOTOMETRIC
        is_jpeg = page.compression == tifffile.COMPRESSION.JPEG and page.photometric == kinds.YCBCR
        is_plain = page.photometric in (kinds.MINISBLACK, kinds.RGB) and page.bitspersample >= 8
        return page.is_tiled and self.orientation == 1 and (is_plain or is_jpeg)

    def _check(self, values: int, most_bytes: int, what: str) -> None:
        page = self._page
        if page.dtype is None or page.dtype.kind not in "uif":
            raise ValueError("its samples are not whole or real numbers")
        if values * page.dtype.itemsize > most_bytes:
            raise ValueError(f"{what} more than {most_bytes:,} bytes")
        if len(page.dataoffsets) < math.prod(page.chunked):
            raise ValueError("part of it is missing")

    def _described(self, samples: np.ndarray) -> Bands:
        page = self._page
        extra = page.extrasamples[-1] if page.extrasamples else tifffile.EXTRASAMPLE.UNASSALPHA
        is_data = extra == tifffile.EXTRASAMPLE.UNSPECIFIED or samples.shape[2] > 4
        return Bands(
            samples,
            extra="data" if is_data else "tagged",
            premultiplied=extra == tifffile.EXTRASAMPLE.ASSOCALPHA,
            missing=page.nodata if _NO_DATA_TAG in page.tags else None,
        )

    def bands(self) -> Bands:
        """All samples, in stored order."""
        page = self._page
        self._check(max(page.size, math.prod(page.chunks)), MAX_BYTES, "its bands take")
        planes, _, height, width, interleaved = page.shaped
        stored = page.asarray(maxworkers=1).reshape(planes, height, width, interleaved)
        samples = np.moveaxis(stored, 0, 2).reshape(height, width, -1)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            samples[..., 0] = samples[..., 0].max() - samples[..., 0]
        return self._described(samples)

    @functools.cached_property
    def _tile_shape(self) -> tuple[int, int, int]:
        page = self._page
        shape = page.tilelength, page.tilewidth, page.samplesperpixel
        self._check(math.prod(shape), _MOST_TILE_BYTES, "one of its tiles takes")
        return shape

    def _decode(self, row: int, column: int) -> np.ndarray:
        page, (height, width, _) = self._page, self._tile_shape
        planes, interleaved = page.shaped[0], page.shaped[4]
        rows, columns = math.ceil(self.shape[0] / height), math.ceil(self.shape[1] / width)
        # A sparse file leaves out the tiles that hold no measurement.
        tile = np.full(self._tile_shape, page.nodata, page.dtype)
        for plane in range(planes):
            index = (plane * rows + row) * columns + column
            with self._reading:
                self._file.seek(page.dataoffsets[index])
                stored = self._file.read(page.databytecounts[index])
            if page.databytecounts[index]:
                part = np.asarray(page.decode(stored, index, jpegtables=page.jpegtables)[0])[0]
                tile[: part.shape[0], : part.shape[1], plane : plane + interleaved] = part
        return tile

    @functools.cached_property
    def _tile(self) -> Any:
        size = math.prod(self._tile_shape) * np.dtype(self._page.dtype).itemsize
        return functools.lru_cache(_KEPT_BYTES // size)(self._decode)

    def window(self, window: Window) -> np.ndarray:
        """The samples of a window, from only the tiles under it. Threads may call it at once."""
        height, width, bands = self._tile_shape
        samples = np.empty((*window.shape, bands), self._page.dtype)
        for row in range(window.top // height, math.ceil(window.bottom / height)):
            for column in range(window.left // width, math.ceil(window.right / width)):
                tile = Window.whole((height, width)).moved(row * height, column * width)
                if shared := tile.overlap(window):
                    samples[shared.within(window)] = self._tile(row, column)[shared.within(tile)]
        return samples

    def spread_samples(self) -> Bands:
        """Pixels from tiles all over the picture, as one column."""
        steps = [math.ceil(length / _JUDGED_SIDE) for length in self.shape]
        parts = []
        for block in blocks(self.shape, (steps[0], steps[1])):
            corner = Window.whole((_JUDGED_PIXELS,) * 2).moved(block.top, block.left)
            samples = self.window(corner.overlap(block) or block)
            parts.append(samples.reshape(-1, 1, samples.shape[2]))
        return self._described(np.vstack(parts))
