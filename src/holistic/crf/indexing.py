"""The labels of all nodes numbered in one range, and pairs of them grouped by edge."""

import numpy as np
from numpy.typing import ArrayLike


def integers(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as int64. Fractions and booleans are refused, since a cast would hide a mistake."""
    array = np.asarray(values)
    whole = array.dtype.kind in "iu" or (
        array.dtype.kind == "f" and (np.isfinite(array) & (array == np.floor(array))).all()
    )
    if array.size and not whole:
        raise ValueError(f"{name} must be integers")
    return array.astype(np.int64, copy=False)


def index_pairs(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as a contiguous (N, 2) array of int64."""
    array = integers(values, name)
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise ValueError(f"{name} must have shape (N, 2), not {array.shape}")
    return np.ascontiguousarray(array.reshape(-1, 2))


def offsets_of(sizes: ArrayLike) -> np.ndarray:
    """Where each of consecutive runs of `sizes` starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def owners(offsets: np.ndarray) -> np.ndarray:
    """The node of each label."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where a new run starts in sorted keys."""
    new = np.arange(len(keys[0])) == 0
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(new)


def _sort_keys(offsets: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A number for each pair of labels, which orders them by edge, row and column."""
    owner = owners(offsets)
    first = owner[pairs[:, 0]]
    second = owner[pairs[:, 1]]
    if (first == second).any():
        raise ValueError(f"an edge joins node {first[first == second][0]} to itself")
    width = int(np.diff(offsets).max(initial=1))
    edge = first * len(offsets) + second
    return (edge * width + pairs[:, 0] - offsets[first]) * width + pairs[:, 1] - offsets[second]


def merge_pairs(offsets: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct label pairs, earlier node first and grouped by edge, and where each one went."""
    if len(pairs) and not 0 <= pairs.min() <= pairs.max() < offsets[-1]:
        raise ValueError("a pairwise score refers to a label that no node has")
    if (pairs[:, 0] > pairs[:, 1]).any():
        pairs = np.column_stack([np.minimum(*pairs.T), np.maximum(*pairs.T)])
    key = _sort_keys(offsets, pairs)
    order = np.argsort(key, kind="stable")
    new = np.diff(key[order], prepend=-1) > 0
    position = np.empty(len(key), np.int64)
    position[order] = np.cumsum(new) - 1
    return np.take(pairs, order[new], axis=0), position
