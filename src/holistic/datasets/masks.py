"""Label images to class positions, and boxes derived from masks."""

from collections.abc import Collection, Mapping
from pathlib import Path

import cv2
import numpy as np

from holistic.boxes import Boxes
from holistic.errors import InputError
from holistic.sample import VOID

SMALLEST_OBJECT = 0.001
"""A piece of mask under this share of the image is a speck, and gets a `difficult` box."""


def is_background(name: str) -> bool:
    return name.strip("_").casefold() == "background"


def is_void(name: str) -> bool:
    return name.strip("_").casefold() in ("void", "ignore", "unlabeled", "unlabelled")


def palette_colour(index: int) -> str:
    """The colour of an index in the PASCAL VOC palette."""
    channels = (
        sum((index >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))
        for channel in range(3)
    )
    return "#" + bytes(channels).hex()


def pack(colours: np.ndarray) -> np.ndarray:
    """RGB triples as single integers."""
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Run values and lengths in row order. Masks have few, which makes huge ones cheap."""
    flat = values.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return flat[starts], np.diff(starts, append=flat.size)


def translate(
    values: np.ndarray, meaning: Mapping[int, int], path: Path, colours: bool = False
) -> np.ndarray:
    """Replace each value by its meaning, and refuse any that has none."""
    run_values, lengths = runs(values)
    distinct, inverse = np.unique(run_values, return_inverse=True)
    if unknown := [int(value) for value in distinct if value not in meaning]:
        shown = ", ".join(f"#{value:06x}" if colours else str(value) for value in unknown[:5])
        blurred = path.suffix.lower() in (".jpg", ".jpeg")
        raise InputError(
            f"{path}: has {len(unknown)} {'colour' if colours else 'value'}(s) that no class has "
            f"({shown})" + ("; JPEG blurs masks, so export them as PNG" if blurred else "")
        )
    lookup = np.array([meaning[value] for value in distinct], np.uint8)
    return np.repeat(lookup[inverse], lengths).reshape(values.shape)


def boxes_of_components(mask: np.ndarray, objects: Collection[int]) -> Boxes:
    """A box around each connected piece of an object class."""
    rows = []
    for label in sorted(set(np.unique(runs(mask)[0]).tolist()) & set(objects) - {VOID}):
        stats = cv2.connectedComponentsWithStats((mask == label).view(np.uint8))[2]
        for left, top, width, height, size in stats[1:]:
            speck = size < SMALLEST_OBJECT * mask.size
            rows.append((left, top, left + width, top + height, label, speck))
    return Boxes.from_rows(rows)
