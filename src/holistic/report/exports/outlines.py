"""Objects as polygons with few enough corners to edit.

Coordinates are COCO's: the pixel in row `y` and column `x` covers `x` to `x + 1`, `y` to `y + 1`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pycocotools import mask as coco

from holistic.report.exports.objects import Blob

_WRONG_SHARE = 0.0065
"""Of a photo's pixels, the most that all its outlines together may gain or lose.

With the specks that were removed before, over 99% of the pixels keep their label.
"""
_COARSEST = 1 / 300
"""How far an outline may stray at most, as a share of the photo's long side."""
_THICKNESS_SHARE = 0.25
"""Nor does it stray by more than this share of its object's mean thickness, so cracks survive."""
_FINEST = 0.3
"""In pixels. An outline this close still has the same pixel centres inside it."""
_REFINEMENT = 0.75


@dataclass(frozen=True)
class Piece:
    """A connected part of an object: its `outer` ring and its `holes`, each (corners, 2) x, y."""

    outer: np.ndarray
    holes: list[np.ndarray]


def _edge_midpoints(contour: np.ndarray) -> np.ndarray:
    """A contour of a mask at twice its size, as the middle of each pixel edge along it."""
    corners = (contour[:, 0] + 1) // 2
    corners = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
    return (corners + np.roll(corners, 1, axis=0)).astype(np.float32) / 2


def _traced(pixels: np.ndarray) -> list[Piece]:
    """Exact outlines. OpenCV's run through pixel centres, so it traces the mask doubled."""
    doubled = cv2.resize(pixels.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings, parents = [_edge_midpoints(contour) for contour in contours], hierarchy[0, :, 3]
    pieces = {k: Piece(rings[k], []) for k in np.flatnonzero(parents < 0)}
    for k in np.flatnonzero(parents >= 0):
        pieces[parents[k]].holes.append(rings[k])
    return list(pieces.values())


def _simplified(pieces: Sequence[Piece], tolerance: float) -> list[Piece]:
    def ring(points: np.ndarray) -> np.ndarray:
        thickness = 2 * cv2.contourArea(points) / cv2.arcLength(points, True)
        allowed = max(min(tolerance, _THICKNESS_SHARE * thickness), _FINEST)
        fewer = cv2.approxPolyDP(points, allowed, True)[:, 0]
        return (fewer if len(fewer) >= 3 else points).astype(float)

    return [Piece(ring(piece.outer), [ring(hole) for hole in piece.holes]) for piece in pieces]


def joined(rings: Sequence[np.ndarray]) -> np.ndarray:
    """Rings as one polygon, for formats without holes or parts.

    Each ring hangs on the nearest corner so far by a cut of no width, walked there and back.
    """
    from scipy.spatial import KDTree

    path = rings[0]
    for ring in rings[1:]:
        distances, nearest = KDTree(ring).query(path)
        here = int(distances.argmin())
        around = np.roll(ring, -nearest[here], axis=0)
        path = np.vstack([path[: here + 1], around, around[:1], path[here:]])
    return path


def without_holes(pieces: Sequence[Piece]) -> list[np.ndarray]:
    """One polygon for each piece, which reaches its holes through cuts."""
    return [joined([piece.outer, *piece.holes]) for piece in pieces]


def _wrong_pixels(pieces: Sequence[Piece], truth: dict) -> int:
    polygons = [polygon.ravel().tolist() for polygon in without_holes(pieces)]
    drawn = coco.merge(coco.frPyObjects(polygons, *truth["size"]))
    shared = coco.area(coco.merge([drawn, truth], intersect=True))
    return int(coco.area(drawn)) + int(coco.area(truth)) - 2 * int(shared)


def outlines_of(objects: Sequence[Blob], shape: tuple[int, ...]) -> list[list[Piece]]:
    """Each object's pieces in a photo of this shape, as coarse as `_WRONG_SHARE` allows."""
    exact = [_traced(each.pixels) for each in objects]
    truths = [coco.encode(np.asfortranarray(each.pixels, np.uint8)) for each in objects]
    tolerance = max(1.0, _COARSEST * max(shape))
    while True:
        outlines = [_simplified(pieces, tolerance) for pieces in exact]
        wrong = sum(map(_wrong_pixels, outlines, truths, strict=True))
        if wrong <= _WRONG_SHARE * shape[0] * shape[1] or tolerance <= _FINEST:
            break
        tolerance *= _REFINEMENT
    corners = [np.array([each.left, each.top]) for each in objects]
    return [
        [Piece(piece.outer + corner, [hole + corner for hole in piece.holes]) for piece in pieces]
        for pieces, corner in zip(outlines, corners, strict=True)
    ]
