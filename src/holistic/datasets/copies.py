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

Thumbnails = Sequence[np.ndarray | None]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + _EPSILON)


class _Pictures:
    """`blurred` thumbnails, and their `detail` as unit vectors."""

    def __init__(self, thumbnails: Thumbnails) -> None:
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


class Copies:
    """Which of some `others` each thumbnail is like. By default they are the thumbnails again.

    What the pictures share is learned from `thumbnails` alone, so the others, which may be test
    images, change an answer only by being copied. `likeness` is the least correlation of a copy.
    """

    def __init__(
        self, thumbnails: Thumbnails, likeness: float, others: Thumbnails | None = None
    ) -> None:
        self._first = _Pictures(thumbnails)
        self._second = self._first if others is None else _Pictures(others)
        self._likeness = likeness
        patterns = _shared_patterns(self._first)
        self._shared = self._first.detail @ patterns.T
        self._other_shared = self._second.detail @ patterns.T

    def _correlations(self, rows: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Of the whole detail, and of what is left of it without the shared patterns."""
        whole = self._first.detail[rows] @ self._second.detail.T
        shared = self._shared[rows], self._other_shared
        norms = (np.sqrt(np.maximum(1 - (part**2).sum(axis=1), _EPSILON)) for part in shared)
        return whole, (whole - shared[0] @ shared[1].T) / np.outer(*norms)

    def of(self, rows: Sequence[int]) -> Iterator[np.ndarray]:
        """For each thumbnail at these positions, the others like it, the most similar first."""
        for start in range(0, len(rows), _BLOCK):
            block = list(rows[start : start + _BLOCK])
            for row, whole, rest in zip(block, *self._correlations(block), strict=True):
                alike = (whole > self._likeness) & (rest > self._likeness)
                for column in _nearest(np.where(alike, 0, whole), self._likeness):
                    alike[column] = _is_shifted(
                        self._first.blurred[row], self._second.blurred[column]
                    )
                columns = np.flatnonzero(alike)
                yield columns[np.argsort(-whole[columns], kind="stable")]


def originals(thumbnails: Thumbnails, others: Thumbnails, likeness: float) -> dict[int, int]:
    """For each thumbnail that is like any of the `others`, the position of the most similar."""
    if not len(others):
        return {}
    alike = Copies(thumbnails, likeness, others).of(range(len(thumbnails)))
    return {row: int(columns[0]) for row, columns in enumerate(alike) if len(columns)}


def clusters(thumbnails: Thumbnails, groups: Sequence[str | None], likeness: float) -> np.ndarray:
    """A number from 0 for each picture, shared along chains of likeness and of named groups."""
    first: dict[str, int] = {}
    leader = np.array([first.setdefault(g, row) if g else row for row, g in enumerate(groups)], int)
    for row, columns in enumerate(Copies(thumbnails, likeness).of(range(len(thumbnails)))):
        if (leader[columns] != leader[row]).any():
            joined = leader[[row, *columns]]
            leader[np.isin(leader, joined)] = joined.min()
    return np.unique(leader, return_inverse=True)[1]
