"""A picture's labels, confidence and instances as tiled TIFFs, written a few tiles at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holistic.datasets.photos import MAX_PIXELS, TIFF_SIGNATURES
from holistic.instance_map import InstanceMap
from holistic.parallel import thread_map
from holistic.probabilities import ProbabilityMap
from holistic.windows import Window, blocks

_TILE = 512
_TILES_AT_ONCE = 16
_BYTE_TO_16_BITS = 257


@dataclass(frozen=True)
class Raster:
    """What a photo's own file asks of its outputs: the tags of its `position`, and whether it
    `is_huge`, which is too large for a PNG.
    """

    position: Sequence[tuple[int, int, int, Any]]
    is_huge: bool


def raster_of(path: Path) -> Raster | None:
    """None unless it is a TIFF that is tiled or has a position."""
    try:
        with path.open("rb") as file:
            if not file.read(4).startswith(TIFF_SIGNATURES):
                return None
            from holistic.datasets.tiffs import Tiff

            file.seek(0)
            tiff = Tiff(file)
            # A position speaks of the stored pixels, and labels are upright.
            position = tiff.position if tiff.orientation == 1 else []
            is_wanted = position or tiff.has_windows
            return Raster(position, tiff.pixels > MAX_PIXELS) if is_wanted else None
    except Exception:  # Reading the photo says what is wrong with it.
        return None


def _tiles(shape: tuple[int, int], tile: Callable[[Window], np.ndarray]) -> Iterator[np.ndarray]:
    windows = blocks(shape, (_TILE, _TILE))
    for start in range(0, len(windows), _TILES_AT_ONCE):
        yield from thread_map(tile, windows[start : start + _TILES_AT_ONCE])


def _write(
    path: Path,
    tile: Callable[[Window], np.ndarray],
    shape: tuple[int, int],
    raster: Raster,
    **options: Any,
) -> None:
    import tifffile

    tifffile.imwrite(
        path,
        _tiles(shape, tile),
        shape=shape,
        dtype=tile(Window(0, 0, 1, 1)).dtype,
        tile=(_TILE, _TILE),
        compression="zlib",
        compressionargs={"level": 1},
        extratags=[(*tag, True) for tag in raster.position],
        metadata=None,
        maxworkers=1,
        **options,
    )


def write_labels(
    path: Path, pixels: ProbabilityMap, indices: np.ndarray, colours: np.ndarray, raster: Raster
) -> None:
    """`indices` gives the value for each class position, and `colours` (256, 3) its colour."""
    palette = colours.T.astype(np.uint16) * _BYTE_TO_16_BITS
    options = {"photometric": "palette", "colormap": palette}
    _write(path, lambda own: indices.take(pixels.best_in(own)[0]), pixels.shape, raster, **options)


def write_confidence(path: Path, pixels: ProbabilityMap, raster: Raster) -> None:
    _write(path, lambda own: pixels.best_in(own)[1], pixels.shape, raster, photometric="minisblack")


def write_instances(path: Path, pixels: ProbabilityMap, found: InstanceMap, raster: Raster) -> None:
    def tile(window: Window) -> np.ndarray:
        return found.only_accepted(
            found.numbers_in(window, pixels.shape, pixels.best_in(window)[0])
        )

    _write(path, tile, pixels.shape, raster, photometric="minisblack")
