"""A photo at the dense head's scale, as overlapping tiles with their own patch features.

The overview is the whole photo at the size that the other stages work at. A photo that is the same
at the head's scale has no tiles, since its overview serves.
"""

import functools
import hashlib
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic import progress
from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.photos import MAX_PIXELS, PhotoSource, open_picture
from holistic.datasets.pictures import Picture
from holistic.datasets.walking import IMAGE_SUFFIXES
from holistic.dense.scale import Scale
from holistic.features.patches import Description
from holistic.parallel import thread_map
from holistic.pipeline.feature_sets import FeatureSet
from holistic.sample import Sample, working_shape
from holistic.store.cache import PhotoCache
from holistic.windows import Shape, Window, tiles

LONGEST = 560
"""A tile's side. A transformer's time grows faster than the pixels beyond it."""
ALIKE = 1.25
PIXELS_AT_ONCE = 16_000_000
"""Of the photos whose tiles a job holds while it writes them."""
MOST_BYTES = 1_000_000_000
"""Of the tiles that the head learns from. With more, those of rare classes are preferred."""

Describer = Callable[[np.ndarray, int], Description]


def _packed(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()


def unpacked(content: bytes) -> np.ndarray:
    return np.load(io.BytesIO(content), allow_pickle=False)


@dataclass(frozen=True)
class Tile:
    """A `window` of a photo whose `working` size is the other window's.

    Its arrays are NumPy files: the RGB `image_npy`, any `bands_npy` with their `layout`, and any
    `patches_npy`, which count in `units_npy`. A tile without patches has the overview's.
    """

    window: Window
    working: Window
    image_npy: bytes
    bands_npy: bytes | None = None
    layout: str | None = None
    patches_npy: bytes | None = None
    units_npy: bytes | None = None

    @classmethod
    def of_overview(cls, image: np.ndarray) -> Tile:
        return cls(Window.whole(image.shape), Window.whole(image.shape), _packed(image))


def longest_tile(scale: Scale, overview_side: int) -> int:
    return max(LONGEST, overview_side) if scale.side else round(LONGEST / scale.zoom)


@dataclass(frozen=True)
class Cutter:
    """Cuts photos into tiles at a `scale`, and describes them. Overviews have a long `side`."""

    scale: Scale
    side: int
    describe: Describer

    def _windows(self, working: Shape) -> list[Window]:
        return tiles(working, longest_tile(self.scale, self.side))

    def _shares_patches(self, working: Shape) -> bool:
        """Whether the backbone saw the overview at about the size at which it would see tiles."""
        enlarged = self.side / max(working) / self.scale.zoom
        is_alike = bool(self.scale.side) or 1 / ALIKE <= enlarged <= ALIKE
        return is_alike and len(self._windows(working)) == 1

    def is_needed(self, shape: Shape, layout: str | None) -> bool:
        """Whether a photo's tiles would differ from its overview."""
        working = self.scale.working(shape)
        is_overview = working == working_shape(shape, self.side) and self._shares_patches(working)
        return bool(layout) or not is_overview

    def readers(self, picture: Picture) -> list[Callable[[], Tile]]:
        """For each tile, a function that reads and describes it. Threads may call them at once."""
        working = self.scale.working(picture.shape)
        is_shared = self._shares_patches(working)

        def read(window: Window) -> Tile:
            image, bands = picture.read(window, working, bands=True)
            side = round(self.scale.zoom * max(window.shape))
            patches = None if is_shared else self.describe(image, side).patches
            return Tile(
                window,
                Window.whole(working),
                _packed(image),
                None if bands is None else _packed(bands),
                picture.layout,
                *(map(_packed, patches.in_context()) if patches else ()),
            )

        return [functools.partial(read, window) for window in self._windows(working)]


def source_of(catalogue: Catalogue, entry: Entry) -> PhotoSource:
    """The photo's file, or its pixels if it is generated or lies inside its label file."""
    path = entry.files.get("image")
    if path and path.suffix.lower() in IMAGE_SUFFIXES:
        return path
    return catalogue.load(entry, MAX_PIXELS).image


def cached_describer(features: FeatureSet, method: str | None, cache: PhotoCache) -> Describer:
    def describe(image: np.ndarray, side: int) -> Description:
        if method is None:
            return features.describe_tile(image, side)
        key = cache.key(f"{method} {side}", hashlib.sha256(_packed(image)).hexdigest())
        if (found := cache.get(key, Description)) is None:
            cache.put(key, found := features.describe_tile(image, side))
        return found

    return describe


class SourceTiles:
    """The tiles of a data set's `samples`, read from their files when they are asked for."""

    def __init__(
        self,
        catalogue: Catalogue,
        samples: Mapping[str, Sample],
        cutter: Cutter | None,
    ) -> None:
        self._catalogue = catalogue
        self._entries = {entry.id: entry for entry in catalogue.entries}
        self._cutter = cutter
        self._pixels = {
            name: math.prod(sample.full_shape)
            for name, sample in samples.items()
            if cutter
            and name in self._entries
            and sample.mask_png
            and cutter.is_needed(sample.full_shape, sample.layout)
        }

    def __call__(self, name: str) -> Sequence[Tile]:
        if not self._cutter or name not in self._pixels:
            return []
        with open_picture(source_of(self._catalogue, self._entries[name])) as picture:
            return thread_map(lambda read: read(), self._cutter.readers(picture))

    def __iter__(self) -> Iterator[tuple[str, Tile]]:
        """Every tile with its photo's id. Only a few photos are held at once."""
        batches, pixels = list[list[str]](), math.inf
        for name, own in self._pixels.items():
            if (pixels := pixels + own) > PIXELS_AT_ONCE:
                batches.append([])
                pixels = own
            batches[-1].append(name)
        for batch in progress.track(batches):
            for name, found in zip(batch, thread_map(self, batch), strict=True):
                yield from ((name, tile) for tile in found)
