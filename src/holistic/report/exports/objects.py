"""The objects in a prediction: the one place that decides which pixels belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import extent, window
from holistic.prediction import Box, Prediction
from holistic.sample import Category

_OVERHANG = 0.5
"""A piece that touches a box's object is part of it, up to this share of the object's area."""


@dataclass(frozen=True)
class Instance:
    """An object or a piece of stuff: boolean `pixels` in a window from `left` and `top`."""

    category: Category
    probability: float
    pixels: np.ndarray
    left: int
    top: int


def _join_overhangs(numbers: np.ndarray, windows: list[np.ndarray], boxed: int) -> None:
    """Give each small piece to the first of the `boxed` objects that it touches."""
    areas = [np.count_nonzero(numbers[window(w)] == k) for k, w in enumerate(windows[:boxed], 1)]
    for number, corners in enumerate(windows[boxed:], boxed + 1):
        around = numbers[window(np.maximum(corners + np.array([-1, -1, 1, 1]), 0))]
        piece = around == number
        touched = np.unique(around[cv2.dilate(piece.view(np.uint8), None).view(bool)])
        for owner in touched[(touched > 0) & (touched <= boxed)].tolist():
            if np.count_nonzero(piece) <= _OVERHANG * areas[owner - 1]:
                around[piece] = owner
                both = np.array([windows[owner - 1], corners])
                windows[owner - 1] = np.append(both[:, :2].min(axis=0), both[:, 2:].max(axis=0))
                break


def _of_class(
    region: np.ndarray, category: Category, boxes: Sequence[Box], presence: float
) -> Iterator[Instance]:
    windows = [np.array([b.left, b.top, b.right, b.bottom]).clip(0) for b in boxes]
    rest = region.copy()
    for corners in windows:
        rest[window(corners)] = False
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(rest.view(np.uint8))
    np.add(numbers, len(boxes), out=numbers, where=rest)
    for number, corners in enumerate(windows, 1):
        inside = numbers[window(corners)]
        inside[region[window(corners)] & (inside == 0)] = number
    windows += [np.array([x, y, x + width, y + height]) for x, y, width, height, _ in stats[1:]]
    if boxes:
        _join_overhangs(numbers, windows, len(boxes))
    probabilities = [box.probability for box in boxes] + [presence] * (count - 1)
    for number, (corners, probability) in enumerate(zip(windows, probabilities, strict=True), 1):
        rows, columns = window(corners)
        if (pixels := numbers[rows, columns] == number).any():
            left, top, right, bottom = extent(pixels)
            corner = int(columns.start + left), int(rows.start + top)
            yield Instance(category, probability, pixels[top:bottom, left:right], *corner)


def objects_of(found: Prediction, classes: Sequence[Category]) -> list[Instance]:
    """Each box with its class's pixels, and the connected pieces of the rest, largest first.

    Every pixel but the background's is in exactly one. Where boxes overlap, the likelier gets it.
    """
    assert found.labels is not None
    objects: list[Instance] = []
    for category in classes:
        if not category.is_background and (region := found.labels == category.index).any():
            boxes = [box for box in found.boxes if box.name == category.name]
            objects += _of_class(region, category, boxes, found.presence[category.name])
    return sorted(objects, key=lambda instance: -np.count_nonzero(instance.pixels))
