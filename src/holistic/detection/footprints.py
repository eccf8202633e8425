"""How boxes lie over segments, and the boxes that a labelling of the segments suggests."""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import rescale
from holistic.detection.detections import PROPOSAL_MARGIN, Detections, small_mask
from holistic.features.grid import at_cells
from holistic.jit import kernel
from holistic.segments.regions import Regions

_RING = 0.25
"""The width of the ring around a box, as a share of its sides."""
_SMALLEST_CELLS = 6
_MOST_PROPOSALS = 20
PROPOSAL_SCORE = -20.0
"""Below any detector's score, so that such boxes rank last among a detector's own."""


@dataclass(frozen=True)
class Footprints:
    """Shares of the image (boxes, segments): under each box's mask, and in a ring around it."""

    masked: np.ndarray
    around: np.ndarray


@kernel
def _footprints(
    segment: np.ndarray, count: int, corners: np.ndarray, masks: np.ndarray
) -> np.ndarray:
    sums = np.zeros((2, len(corners), count), np.float32)
    side = masks.shape[1]
    for box, (left, top, right, bottom) in enumerate(corners):
        width, height = right - left, bottom - top
        columns = max(int(left - _RING * width), 0), int(right + _RING * width) + 1
        rows = max(int(top - _RING * height), 0), int(bottom + _RING * height) + 1
        for y in range(rows[0], min(rows[1], segment.shape[0])):
            v = (y + 0.5 - top) / height
            for x in range(columns[0], min(columns[1], segment.shape[1])):
                u = (x + 0.5 - left) / width
                if 0 <= u < 1 and 0 <= v < 1:
                    sums[0, box, segment[y, x]] += masks[box, int(v * side), int(u * side)] / 255
                else:
                    sums[1, box, segment[y, x]] += 1
    return sums / np.float32(segment.size)


def footprints(detections: Detections, regions: Regions) -> Footprints:
    """How each box lies over each segment, counted on the grid of cells."""
    cells = np.ascontiguousarray(at_cells(regions.segment))
    corners = rescale(detections.corners, regions.segment.shape, cells.shape)
    return Footprints(*_footprints(cells, regions.count, corners, detections.shape))


def propose(regions: Regions, unary: np.ndarray, objects: np.ndarray) -> Detections:
    """A box around each connected region whose best class is an object class."""
    best = unary.argmax(axis=1)
    found = []
    cells = at_cells(regions.segment)
    for label in np.intersect1d(best, objects):
        _, piece, stats, _ = cv2.connectedComponentsWithStats((best == label)[cells].view(np.uint8))
        for index in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _SMALLEST_CELLS):
            left, top, width, height, _ = stats[index]
            corners = np.array([left, top, left + width, top + height], float)
            found.append(
                Detections(
                    rescale(corners[None], cells.shape, regions.segment.shape),
                    np.array([label]),
                    np.array([PROPOSAL_SCORE + stats[index, cv2.CC_STAT_AREA] / cells.size]),
                    np.full(1, PROPOSAL_MARGIN),
                    (255 * small_mask(piece == index, corners)).astype(np.uint8)[None],
                )
            )
    return Detections.join(found, _MOST_PROPOSALS)
