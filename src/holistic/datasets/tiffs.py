"""TIFF files from microscopes, drones and satellites, which Pillow narrows or does not open."""

import itertools
import logging
import math
from typing import BinaryIO

import numpy as np
import tifffile

from holistic.datasets.bands import Bands

MAX_BYTES = 1_000_000_000
"""Of one picture's decoded bands. The largest photo fits with three 32-bit bands."""
_PAGES_SEEN = 32
"""More than any file has previews."""
_ORIENTATION_TAG = 274
_NO_DATA_TAG = 42113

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

    def bands(self) -> Bands:
        """All samples, in stored order."""
        page = self._page
        if page.dtype is None or page.dtype.kind not in "uif":
            raise ValueError("its samples are not whole or real numbers")
        if max(page.size, math.prod(page.chunks)) * page.dtype.itemsize > MAX_BYTES:
            raise ValueError(f"its bands take more than {MAX_BYTES:,} bytes")
        if len(page.dataoffsets) < math.prod(page.chunked):
            raise ValueError("part of it is missing")
        planes, _, height, width, interleaved = page.shaped
        stored = page.asarray(maxworkers=1).reshape(planes, height, width, interleaved)
        samples = np.moveaxis(stored, 0, 2).reshape(height, width, -1)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            samples[..., 0] = samples[..., 0].max() - samples[..., 0]
        extra = page.extrasamples[-1] if page.extrasamples else tifffile.EXTRASAMPLE.UNASSALPHA
        is_data = extra == tifffile.EXTRASAMPLE.UNSPECIFIED or samples.shape[2] > 4
        return Bands(
            samples,
            extra="data" if is_data else "tagged",
            premultiplied=extra == tifffile.EXTRASAMPLE.ASSOCALPHA,
            missing=page.nodata if _NO_DATA_TAG in page.tags else None,
        )
