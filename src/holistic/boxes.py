"""Boxes as rows of (left, top, right, bottom), in continuous pixel coordinates from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

MATCH_OVERLAP = 0.5


@dataclass(frozen=True)
class Boxes:
    """The annotated objects of one image."""

    corners: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    label: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    difficult: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[float, float, float, float, int, bool]]) -> Boxes:
        """From (left, top, right, bottom, class index, difficult) tuples."""
        table = np.array(rows, float).reshape(-1, 6)
        return cls(table[:, :4].copy(), table[:, 4].astype(np.int64), table[:, 5].astype(bool))


def rescale(corners: np.ndarray, source: tuple[int, ...], target: tuple[int, ...]) -> np.ndarray:
    """Corners in an image of shape `source`, moved to the same image at shape `target`."""
    return corners * np.tile([target[1] / source[1], target[0] / source[0]], 2)


def area(corners: np.ndarray) -> np.ndarray:
    """Of each of `corners` (boxes, 4), in their unit squared."""
    return (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Shared area of each pair, (len(first), len(second))."""
    width, height = (
        np.minimum.outer(first[:, k + 2], second[:, k + 2])
        - np.maximum.outer(first[:, k], second[:, k])
        for k in (0, 1)
    )
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each pair, (len(first), len(second))."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first)[:, None] + area(second) - shared, 1e-9)


def paired_overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of the two boxes in each row."""
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    shared = sides.clip(0).prod(axis=1)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-9)


def extent(region: np.ndarray) -> tuple[int, int, int, int]:
    """The corners of a boolean region."""
    rows, columns = np.flatnonzero(region.any(axis=1)), np.flatnonzero(region.any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def window(corners: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that a box inside the image covers: at least one of each."""
    left, top = np.floor(corners[:2] + 1e-6).astype(int)
    right, bottom = np.ceil(corners[2:] - 1e-6).astype(int)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


def match(corners: np.ndarray, label: np.ndarray, score: np.ndarray, truth: Boxes) -> np.ndarray:
    """The VOC assignment: 1 for a hit, 0 for a false positive, -1 on a `difficult` object.

    In order of score, each detection takes the object of its class that it overlaps most. It is a
    false positive if the overlap is under a half or the object is taken.
    """
    outcome = np.zeros(len(label), np.int8)
    if not len(truth.label):
        return outcome
    overlaps = overlap(corners, truth.corners) * (label[:, None] == truth.label)
    taken = np.zeros(len(truth.label), bool)
    for index in np.argsort(-score, kind="stable"):
        best = overlaps[index].argmax()
        if overlaps[index, best] < MATCH_OVERLAP:
            continue
        outcome[index] = -1 if truth.difficult[best] else int(not taken[best])
        taken[best] = True
    return outcome
