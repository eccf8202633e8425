"""Copies and neighbouring video frames, found on grey thumbnails.

Two pictures are alike if their detail correlates, and still does without the patterns that many
unlike pictures of the data set share: a fixed camera's view, a lens's disc, a frame or a
watermark. Where little is left without those, they are alike if one only shifts the other.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from holistic.datasets.ingest import THUMBNAIL

_BLOCK = 256
_FINE_BLUR = 0.8
_COARSE_BLUR = 2
_RELATED = 0.5
"""Unrelated photos hardly ever correlate this much."""
_CROWD = 5
"""A pattern is shared if so many unlike pictures show it. Fewer may be one burst of frames."""
_MOST_PATTERNS = 32
_MOST_UNLIKE = 256
"""Enough pictures to find any pattern that a fiftieth of the data set shares."""
_NEAREST = 4
"""How many of its most similar pictures each one is compared with pixel by pixel."""
_NOISE = 1.5
"""Grey levels that saving again or a sensor's noise may change a blurred thumbnail by."""
_PEAK_CHANGE = 0.25
"""The share of the local contrast that a peak may lose by moving a fraction of a pixel."""
_RIM = 2
"""Pixels at the edge, where a moving camera brings new things into view."""
_EPSILON = 1e-3


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + _EPSILON)


class _Pictures:
    """`blurred` thumbnails, and their `detail` as unit vectors."""

    def __init__(self, thumbnails: Sequence[np.ndarray | None]) -> None:
        self.blurred = np.zeros((len(thumbnails), THUMBNAIL, THUMBNAIL), np.float32)
        self.detail = np.zeros((len(thumbnails), THUMBNAIL**2), np.float32)
        for row, thumbnail in enumerate(thumbnails):
            grey = np.asarray(thumbnail, np.float32)
            self.blurred[row] = cv2.GaussianBlur(grey, (0, 0), _FINE_BLUR)
            detail = self.blurred[row] - cv2.GaussianBlur(grey, (0, 0), _COARSE_BLUR)
            detail -= detail.mean(axis=1, keepdims=True)  # A horizon is no likeness.
            self.detail[row] = _unit((detail / np.sqrt(np.abs(detail) + 1)).ravel())


def _is_found_nearby(picture: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` has each pixel's value within one pixel of it, at any exposure."""
    (mean, spread), (other_mean, other_spread) = (
        (value.item() for value in cv2.meanStdDev(each)) for each in (picture, other)
    )
    exposed = (other - other_mean) * (spread / max(other_spread, _EPSILON)) + mean
    for candidate in (other, exposed):
        lowest, highest = cv2.erode(candidate, None), cv2.dilate(candidate, None)
        excess = np.maximum(picture - highest, lowest - picture) - _PEAK_CHANGE * (highest - lowest)
        if excess[_RIM:-_RIM, _RIM:-_RIM].max() <= _NOISE:
            return True
    return False


def _is_shifted(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether neither of two blurred thumbnails shows anything that the other lacks."""
    return _is_found_nearby(first, second) and _is_found_nearby(second, first)


def _nearest(correlations: np.ndarray, least: float) -> np.ndarray:
    above = np.flatnonzero(correlations > least)
    if len(above) <= _NEAREST:
        return above
    return above[np.argpartition(-correlations[above], _NEAREST)[:_NEAREST]]


def _unlike(pictures: _Pictures) -> np.ndarray:
    """The detail of some pictures from all over the set, none of which shifts another."""
    rows: list[int] = []
    detail = np.zeros((_MOST_UNLIKE, THUMBNAIL**2), np.float32)
    for row in np.random.default_rng(0).permutation(len(pictures.detail)):
        near = _nearest(detail[: len(rows)] @ pictures.detail[row], _RELATED)
        if not any(_is_shifted(pictures.blurred[row], pictures.blurred[rows[k]]) for k in near):
            detail[len(rows)] = pictures.detail[row]
            rows.append(row)
        if len(rows) == _MOST_UNLIKE:
            break
    return detail[: len(rows)]


def _shared_patterns(pictures: _Pictures) -> np.ndarray:
    """Orthonormal rows. Each is the median of the largest crowd that the earlier ones leave."""
    rest = _unlike(pictures)
    patterns = np.zeros((0, THUMBNAIL**2), np.float32)
    while len(rest) >= _CROWD and len(patterns) < _MOST_PATTERNS:
        related = _unit(rest) @ _unit(rest).T > _RELATED
        crowd = related[related.sum(axis=1).argmax()]
        if crowd.sum() < _CROWD:
            break
        median = np.median(_unit(rest[crowd]), axis=0)
        pattern = _unit(median - (patterns @ median) @ patterns)
        rest -= np.outer(rest @ pattern, pattern)
        patterns = np.vstack([patterns, pattern])
    return patterns


def _alike(
    first: _Pictures, second: _Pictures, likeness: float
) -> Iterator[tuple[int, np.ndarray]]:
    """Each row of `first`, and the rows of `second` that are like it, a block at a time."""
    patterns = _shared_patterns(first)
    shared, other_shared = first.detail @ patterns.T, second.detail @ patterns.T
    own, other_own = (
        np.sqrt(np.maximum(1 - (part**2).sum(axis=1), _EPSILON)) for part in (shared, other_shared)
    )
    for start in range(0, len(first.detail), _BLOCK):
        block = slice(start, start + _BLOCK)
        whole = first.detail[block] @ second.detail.T
        rest = (whole - shared[block] @ other_shared.T) / np.outer(own[block], other_own)
        for row, correlations, stays in zip(
            range(start, start + len(whole)), whole, rest > likeness, strict=True
        ):
            alike = stays & (correlations > likeness)
            for column in _nearest(np.where(alike, 0, correlations), likeness):
                alike[column] = _is_shifted(first.blurred[row], second.blurred[column])
            columns = np.flatnonzero(alike)
            yield row, columns[np.argsort(-correlations[columns], kind="stable")]


def originals(
    thumbnails: Sequence[np.ndarray | None], others: Sequence[np.ndarray | None], likeness: float
) -> dict[int, int]:
    """For each thumbnail that is like any of the `others`, the position of the most similar.

    What the pictures share is learned from `thumbnails` alone, so the others, which may be test
    images, change the answer only by being copied. `likeness` is the least correlation of a copy.
    """
    if not len(others):
        return {}
    pairs = _alike(_Pictures(thumbnails), _Pictures(others), likeness)
    return {row: int(columns[0]) for row, columns in pairs if len(columns)}


def clusters(
    thumbnails: Sequence[np.ndarray | None], groups: Sequence[str | None], likeness: float
) -> np.ndarray:
    """A number from 0 for each picture, shared along chains of likeness and of named groups."""
    first: dict[str, int] = {}
    leader = np.array([first.setdefault(g, row) if g else row for row, g in enumerate(groups)], int)
    pictures = _Pictures(thumbnails)
    for row, columns in _alike(pictures, pictures, likeness):
        if (leader[columns] != leader[row]).any():
            joined = leader[[row, *columns]]
            leader[np.isin(leader, joined)] = joined.min()
    return np.unique(leader, return_inverse=True)[1]
