"""Copies and near-duplicates, found by correlating the detail of thumbnails."""

from collections.abc import Sequence

import cv2
import numpy as np

from holistic.datasets.ingest import THUMBNAIL, Check

_BLOCK = 1024


def _signatures(checks: Sequence[Check]) -> np.ndarray:
    """Unit vectors without the finest detail, or the layout that unrelated photos share."""
    rows = np.zeros((len(checks), THUMBNAIL**2), np.float32)
    for row, check in zip(rows, checks, strict=True):
        grey = np.asarray(check.thumbnail, np.float32)
        detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2)
        detail -= detail.mean(axis=1, keepdims=True)  # A horizon is no likeness.
        row[:] = (detail / np.sqrt(np.abs(detail) + 1)).ravel()
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-3)


def alike_pairs(first: Sequence[Check], second: Sequence[Check], likeness: float) -> np.ndarray:
    """Index pairs of images that correlate by more than `likeness`."""
    rows, columns = _signatures(first), _signatures(second)
    blocks = [
        np.argwhere(rows[start : start + _BLOCK] @ columns.T > likeness) + np.array([start, 0])
        for start in range(0, len(rows), _BLOCK)
    ]
    return np.vstack([np.zeros((0, 2), np.int64), *blocks])


def clusters(checks: Sequence[Check], groups: Sequence[str | None], likeness: float) -> np.ndarray:
    """A number for each image, shared along chains of likeness and of named groups."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[str, int] = {}
    named = [(i, first.setdefault(group, i)) for i, group in enumerate(groups) if group]
    pairs = np.vstack(
        [alike_pairs(checks, checks, likeness), np.array(named, np.int64).reshape(-1, 2)]
    )
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(checks),) * 2)
    return connected_components(links, directed=False)[1]
