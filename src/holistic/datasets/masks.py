"""Class names and colours, the distinct values of a mask, and boxes derived from masks."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import Boxes
from holistic.sample import VOID

GREY = 0x010101
"""A grey level times this is its packed colour."""


def is_background(name: str) -> bool:
    return name.strip("_").casefold() == "background"


def is_void(name: str) -> bool:
    return name.strip("_").casefold() in ("void", "ignore", "unlabeled", "unlabelled")


def class_key(name: str) -> str:
    """The same for all spellings of one class."""
    return "background" if is_background(name) else name.casefold()


def palette_colour(index: int) -> str:
    """The colour of an index in the PASCAL VOC palette."""
    channels = (
        sum((index >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))
        for channel in range(3)
    )
    return "#" + bytes(channels).hex()


def pack(colours: np.ndarray) -> np.ndarray:
    """RGB bytes (..., 3) as single integers."""
    bgra = cv2.cvtColor(colours.reshape(1, -1, 3), cv2.COLOR_RGB2BGRA)
    return (bgra.view("<i4") & 0xFFFFFF).reshape(colours.shape[:-1])


def unpack(colours: np.ndarray) -> np.ndarray:
    """Packed colours as RGB triples."""
    return np.asarray(colours, np.int32)[..., None] >> np.array([16, 8, 0], np.int32) & 255


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Run values and lengths in row order. Masks have few, which makes huge ones cheap."""
    flat = values.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return flat[starts], np.diff(starts, append=flat.size)


@dataclass(frozen=True)
class Shades:
    """A label picture as its distinct shades.

    `keys` (height, width) holds each pixel's value or packed colour, and `distinct` those that
    occur. For each of these, `values` holds its value, unless the picture has true colours, and
    `colours` its packed colour. A picture `is_coloured` if it has a palette or three channels.
    """

    keys: np.ndarray
    distinct: np.ndarray
    values: np.ndarray | None
    colours: np.ndarray
    is_coloured: bool
    _run_shades: np.ndarray
    _run_lengths: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, palette: np.ndarray | None) -> Shades:
        keys = pack(pixels) if pixels.ndim == 3 else pixels
        run_keys, lengths = runs(keys)
        distinct, shades = np.unique(run_keys, return_inverse=True)
        values: np.ndarray | None = distinct.astype(np.int64)
        if pixels.ndim == 3:
            colours = distinct.astype(np.int64)
            values = None if (colours % GREY).any() else colours // GREY
        else:
            colours = (
                distinct.astype(np.int64) * GREY if palette is None else pack(palette)[distinct]
            )
        is_coloured = pixels.ndim == 3 or palette is not None
        return cls(keys, distinct, values, colours, is_coloured, shades, lengths)

    def counts(self) -> np.ndarray:
        """The pixels of each shade."""
        return np.bincount(self._run_shades, self._run_lengths)

    def painted(self, lookup: np.ndarray) -> np.ndarray:
        """The picture with each shade replaced by its entry in `lookup`."""
        return np.repeat(lookup[self._run_shades], self._run_lengths).reshape(self.keys.shape)


def boxes_of_components(mask: np.ndarray, objects: Collection[int]) -> Boxes:
    """A box around each connected piece of an object class, however small."""
    rows = []
    present = set(np.unique(runs(mask)[0]).tolist()) if objects else set()
    for label in sorted(present & set(objects) - {VOID}):
        stats = cv2.connectedComponentsWithStats((mask == label).view(np.uint8))[2]
        rows += [(x, y, x + w, y + h, label, False) for x, y, w, h, _ in stats[1:]]
    return Boxes.from_rows(rows)


def windows_of(numbers: np.ndarray) -> list[tuple[int, tuple[slice, slice]]]:
    """Each number from 1 that occurs, with the rows and columns that hold it."""
    # Imported here because listing a data set, which every run does, seldom has a use for it.
    from scipy.ndimage import find_objects

    return [(n, where) for n, where in enumerate(find_objects(numbers), 1) if where]
