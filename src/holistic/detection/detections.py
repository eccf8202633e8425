"""Candidate objects, whichever detector found them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from holistic.boxes import area, intersection, overlap, window
from holistic.features.grid import resize

MASK_SIDE = 24
PROPOSAL_MARGIN = 0.0
"""Marks a box that a region proposed. A detector keeps only boxes of positive margin."""
_SUPPRESSING_OVERLAP = 0.4


@dataclass(frozen=True)
class Detections:
    """Boxes, best first: `corners` (left, top, right, bottom) at the working size, and `label`.

    `margin` is the `score` over its class's threshold. `shape` is a soft 24x24 mask of bytes.
    """

    corners: np.ndarray
    label: np.ndarray
    score: np.ndarray
    margin: np.ndarray
    shape: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Detections], most: int | None = 100) -> Detections:
        """All the boxes, best first, up to `most`."""
        none = cls(
            np.zeros((0, 4)),
            np.zeros(0, np.int64),
            np.zeros(0),
            np.zeros(0),
            np.zeros((0, MASK_SIDE, MASK_SIDE), np.uint8),
        )
        joined = cls(
            *(np.concatenate([getattr(p, f.name) for p in (none, *parts)]) for f in fields(cls))
        )
        return joined.take(np.argsort(-joined.score, kind="stable")[:most])

    @property
    def from_detector(self) -> np.ndarray:
        """A mask of the boxes that a detector found, as against those that regions proposed."""
        return self.margin > PROPOSAL_MARGIN

    def take(self, rows: np.ndarray) -> Detections:
        """The boxes at some indices, or of a mask."""
        return Detections(*(getattr(self, field.name)[rows] for field in fields(self)))

    def placed(self, index: int) -> tuple[tuple[slice, slice], np.ndarray]:
        """A box's window of the image, and its mask there, from 0 to 1."""
        rows, columns = window(self.corners[index])
        size = (rows.stop - rows.start, columns.stop - columns.start)
        return (rows, columns), resize(self.shape[index] / np.float32(255), size)


def small_mask(region: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The part of an image-sized map inside a box, warped to the size of a shape mask."""
    return resize(region[window(corners)], (MASK_SIDE, MASK_SIDE))


def suppress(corners: np.ndarray, score: np.ndarray, most: int, covered: float) -> np.ndarray:
    """Non-maximum suppression: the indices of at most `most` boxes, best first.

    A box goes if a better one overlaps it by over 0.4, or covers over `covered` of its area.
    """
    clash = overlap(corners, corners) > _SUPPRESSING_OVERLAP
    clash |= intersection(corners, corners) > covered * area(corners)
    free = np.ones(len(score), bool)
    kept = list[int]()
    for index in np.argsort(-score, kind="stable"):
        if free[index] and len(kept) < most:
            kept.append(int(index))
            free &= ~clash[index]
    return np.array(kept, np.int64)


def suppress_by_class(corners: np.ndarray, label: np.ndarray, score: np.ndarray) -> np.ndarray:
    """A mask of the boxes that no better one of their class overlaps by over 0.4."""
    kept = np.zeros(len(label), bool)
    for own in (np.flatnonzero(label == k) for k in np.unique(label)):
        kept[own[suppress(corners[own], score[own], len(own), covered=1)]] = True
    return kept


def paste(
    detections: Detections, rows: np.ndarray, shape: tuple[int, int], fill: int
) -> np.ndarray:
    """A labelling from the masks of some boxes, best first, with the better ones on top."""
    labels = np.full(shape, fill, np.uint8)
    for index in rows[::-1]:
        where, mask = detections.placed(index)
        labels[where][mask > 0.5] = detections.label[index]
    return labels
