"""The shapes of a prediction that an export draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import extent
from holistic.prediction import Prediction
from holistic.sample import Category


@dataclass(frozen=True)
class Blob:
    """An object or a piece of stuff: boolean `pixels` in a window from `left` and `top`."""

    category: Category
    probability: float
    pixels: np.ndarray
    left: int
    top: int


def _pieces(region: np.ndarray, category: Category, probability: float) -> Iterator[Blob]:
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(region.view(np.uint8))
    for number, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        pixels = numbers[top : top + height, left : left + width] == number
        yield Blob(category, probability, pixels, left, top)


def objects_of(found: Prediction, classes: Sequence[Category]) -> list[Blob]:
    """Its instances, and the connected pieces of the rest, largest first.

    Every pixel but the background's is in exactly one.
    """
    assert found.labels is not None and found.instances is not None
    shapes: list[Blob] = []
    for category in classes:
        if category.is_background or not (rest := found.labels == category.index).any():
            continue
        for each in (each for each in found.objects if each.name == category.name):
            where = np.s_[int(each.top) : int(each.bottom), int(each.left) : int(each.right)]
            own = rest[where] & (found.instances[where] == each.number)
            if own.any():
                left, top, right, bottom = extent(own)
                corner = int(each.left) + left, int(each.top) + top
                shapes.append(
                    Blob(category, each.probability, own[top:bottom, left:right], *corner)
                )
                rest[where] &= ~own
        shapes += _pieces(rest, category, found.presence[category.name])
    return sorted(shapes, key=lambda instance: -np.count_nonzero(instance.pixels))
