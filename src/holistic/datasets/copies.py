"""Copies and neighbouring video frames, found on grey thumbnails.

Two pictures are alike if their detail correlates, and still does without the patterns that many
unlike pictures of the data set share: a fixed camera's view, a lens's disc, a frame or a
watermark. Where little is left without those, they are alike if one only shifts the other.
All this is judged at a coarse size. The full thumbnails then tell apart pictures of one view that
differ only in small things.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

_SIDE = 32
"""The coarse size, at which a neighbouring frame has moved by less than a pixel."""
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
_PEAK_CHANGE = 0.3
"""The share of the local contrast that a peak may lose by moving a fraction of a pixel."""
_RIM = 2
"""Pixels at the edge, where a moving camera brings new things into view."""
_REACH = np.ones((9, 9), np.uint8)
"""How far a thing may move in a full thumbnail: one coarse pixel each way."""
_SMALL = 5
"""A median filter of this width removes small things from a full thumbnail, and keeps edges."""
_FINE_NOISE = 8
"""As `_NOISE`, for a full thumbnail."""
_UNEVEN = 1.5
"""A change may exceed what explains it by this factor, since backgrounds vary."""
_SURVIVING = 0.45
"""A change belongs to a small thing if the median filter leaves less than this share of it."""
_NEW_SHARE = 0.2
"""Of all change. Between neighbouring frames, less than this looks like new small things."""
_SPECK = 100
"""Summed grey levels of new small things that are too few to go by."""
_ALIGNING_STEPS = 2
"""Enough for a shift of about two pixels of a full thumbnail."""
_EPSILON = 1e-3

Thumbnails = Sequence[np.ndarray | None]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), _EPSILON)


class _Pictures:
    """The `full` thumbnails, coarse `blurred` ones, and the `detail` of those as unit vectors."""

    def __init__(self, thumbnails: Thumbnails) -> None:
        self.full = [np.asarray(thumbnail, np.uint8) for thumbnail in thumbnails]
        self.blurred = np.zeros((len(thumbnails), _SIDE, _SIDE), np.float32)
        self.detail = np.zeros((len(thumbnails), _SIDE**2), np.float32)
        for row, thumbnail in enumerate(self.full):
            grey = cv2.resize(
                thumbnail.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA
            )
            self.blurred[row] = cv2.GaussianBlur(grey, (0, 0), _FINE_BLUR)
            detail = self.blurred[row] - cv2.GaussianBlur(grey, (0, 0), _COARSE_BLUR)
            detail -= detail.mean(axis=1, keepdims=True)  # A horizon is no likeness.
            self.detail[row] = _unit((detail / np.sqrt(np.abs(detail) + 1)).ravel())


def _fitted(rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The weights of the rows whose sum is nearest to `target`."""
    return np.linalg.lstsq(rows @ rows.T, rows @ target, rcond=_EPSILON**2)[0]


def _exposed_like(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`other`, with the brightness and contrast of `picture`."""
    (mean, spread), (other_mean, other_spread) = (
        (value.item() for value in cv2.meanStdDev(each)) for each in (picture, other)
    )
    return (other - other_mean) * (spread / max(other_spread, _EPSILON)) + mean


def _toned_like(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """As `_exposed_like`, through the quadratic tone curve that fits best."""
    exposed = _exposed_like(picture, other)
    grey = exposed.ravel() / 255
    powers = np.array([np.ones_like(grey), grey, grey * grey])
    curve = _fitted(powers, (picture - exposed).ravel())
    return exposed + (curve @ powers).reshape(exposed.shape)


def _is_found_nearby(picture: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` has each pixel's value within one pixel of it."""
    lowest, highest = cv2.erode(other, None), cv2.dilate(other, None)
    excess = np.maximum(picture - highest, lowest - picture) - _PEAK_CHANGE * (highest - lowest)
    return bool(excess[_RIM:-_RIM, _RIM:-_RIM].max() <= _NOISE)


def _is_found_at_any_exposure(picture: np.ndarray, other: np.ndarray) -> bool:
    return (
        _is_found_nearby(picture, other)
        or _is_found_nearby(picture, _exposed_like(picture, other))
        or _is_found_nearby(picture, _toned_like(picture, other))
    )


def _differ_in_small_things(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether much of the change between two full thumbnails is small things that come or go.

    Texture that stands still cancels out. Where the camera or a large thing moved, that is most
    of the change, so the answer is no.
    """
    second = cv2.convertScaleAbs(_exposed_like(first, second.astype(np.float32)).clip(0))
    lighter, darker = cv2.subtract(first, second), cv2.subtract(second, first)
    change = cv2.max(lighter, darker)
    plain = cv2.medianBlur(first, _SMALL), cv2.medianBlur(second, _SMALL)
    is_small = cv2.absdiff(*plain) < cv2.convertScaleAbs(change, alpha=_SURVIVING)
    # What moved has left the opposite change nearby, and what lost its sharpness is in both.
    opposite = np.where(lighter > 0, cv2.dilate(darker, _REACH), cv2.dilate(lighter, _REACH))
    in_both = cv2.min(cv2.absdiff(first, plain[0]), cv2.absdiff(second, plain[1]))
    unexplained = cv2.addWeighted(change, 1, cv2.max(opposite, in_both), -_UNEVEN, 0)
    is_new = is_small & (unexplained > _FINE_NOISE)
    rim = _RIM * len(first) // _SIDE
    change, is_new = change[rim:-rim, rim:-rim], is_new[rim:-rim, rim:-rim]
    return bool(change[is_new].sum() > max(_SPECK, _NEW_SHARE * change[change > _FINE_NOISE].sum()))


def _aligned(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Two full thumbnails without the camera's shift, by Lucas and Kanade's method.

    Each moves half of the way, so that both lose the same sharpness.
    """
    pair = moved = [first.astype(np.float32), _exposed_like(first, second.astype(np.float32))]
    centre, shift = (np.array(first.shape) - 1) / 2, np.zeros(2)
    for _ in range(_ALIGNING_STEPS):
        one, other = (cv2.GaussianBlur(each, (_SMALL, _SMALL), 0) for each in moved)
        slopes = np.reshape(np.gradient((one + other) / 2, axis=(1, 0)), (2, -1))
        shift += _fitted(slopes, (one - other).ravel()).clip(-len(_REACH), len(_REACH))
        moved = [
            cv2.getRectSubPix(each, first.shape, (centre + half * shift).tolist())
            for each, half in zip(pair, (-0.5, 0.5), strict=True)
        ]
    return [cv2.convertScaleAbs(each.clip(0)) for each in moved]


def _is_shifted(first: _Pictures, row: int, second: _Pictures, column: int) -> bool:
    """Whether neither of two pictures shows anything, large or small, that the other lacks."""
    one, other = first.blurred[row], second.blurred[column]
    full = first.full[row], second.full[column]
    return (
        _is_found_at_any_exposure(one, other)
        and _is_found_at_any_exposure(other, one)
        and not _differ_in_small_things(*full)
        and not _differ_in_small_things(*_aligned(*full))
    )


def _nearest(correlations: np.ndarray, least: float) -> np.ndarray:
    above = np.flatnonzero(correlations > least)
    if len(above) <= _NEAREST:
        return above
    return above[np.argpartition(-correlations[above], _NEAREST)[:_NEAREST]]


def _candidates(whole: np.ndarray, rest: np.ndarray, least: float) -> set[int]:
    """The nearest by either correlation. Only `rest` finds a frame whose camera has moved."""
    return {*_nearest(whole, least), *_nearest(np.where(whole > least, rest, 0), 0)}


def _unlike(pictures: _Pictures) -> np.ndarray:
    """The detail of some pictures from all over the set, none of which shifts another."""
    rows: list[int] = []
    detail = np.zeros((_MOST_UNLIKE, _SIDE**2), np.float32)
    for row in np.random.default_rng(0).permutation(len(pictures.detail)):
        near = _nearest(detail[: len(rows)] @ pictures.detail[row], _RELATED)
        if not any(_is_shifted(pictures, row, pictures, rows[k]) for k in near):
            detail[len(rows)] = pictures.detail[row]
            rows.append(row)
        if len(rows) == _MOST_UNLIKE:
            break
    return detail[: len(rows)]


def _shared_patterns(pictures: _Pictures) -> np.ndarray:
    """Orthonormal rows. Each is the median of the largest crowd that the earlier ones leave."""
    rest = _unlike(pictures)
    patterns = np.zeros((0, _SIDE**2), np.float32)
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
                for column in _candidates(np.where(alike, 0, whole), rest, self._likeness):
                    alike[column] = _is_shifted(self._first, row, self._second, column)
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
