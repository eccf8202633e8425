"""A vocabulary for one kind of descriptor, with hard words and Fisher vectors over it."""

from dataclasses import dataclass

import numpy as np

from holistic.jit import vector_kernel

_POINTS_A_WORD = 400
_VARIANCE_FLOOR = 0.1
"""The share of the words' mean variance that is added to each, so that none is too narrow."""


@dataclass(frozen=True)
class Codebook:
    """A PCA projection, then k-means words with the spread of each along every axis."""

    offset: np.ndarray
    projection: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    def project(self, descriptors: np.ndarray) -> np.ndarray:
        """Descriptors (points, length) on the principal axes, centred: (points, dimensions)."""
        projected = descriptors @ self.projection
        projected -= self.offset
        return projected


@vector_kernel
def _best_columns(products: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """`(products - offset).argmax(axis=1)`, without the temporary array."""
    best = np.empty(len(products), np.int32)
    for row in range(len(products)):
        top = np.float32(-np.inf)
        where = 0
        for column in range(len(offset)):
            value = products[row, column] - offset[column]
            if value > top:
                top, where = value, column
        best[row] = where
    return best


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of the centre nearest to each point."""
    return _best_columns(points @ centres.T, (centres * centres).sum(axis=1) / 2)


def principal_axes(points: np.ndarray, count: int) -> np.ndarray:
    """The `count` directions of most variance, as columns with a fixed sign."""
    axes = np.linalg.eigh(np.cov(points, rowvar=False))[1][:, ::-1][:, :count]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.ascontiguousarray(axes * signs, np.float32)


def fit_codebook(
    descriptors: np.ndarray, words: int, dimensions: int, rng: np.random.Generator
) -> Codebook:
    """PCA of `descriptors` (points, length) to `dimensions`, then k-means with so many `words`."""
    from sklearn.cluster import KMeans  # Slow to import, and prediction does not need it.

    projection = principal_axes(descriptors, dimensions)
    offset = descriptors.mean(axis=0) @ projection
    points = (
        descriptors[rng.permutation(len(descriptors))[: _POINTS_A_WORD * words]] @ projection
        - offset
    )
    words = min(words, len(points))
    seed = int(rng.integers(2**31))
    clusters = KMeans(words, init="random", n_init=1, max_iter=15, random_state=seed).fit(points)
    centres = clusters.cluster_centers_.astype(np.float32)
    squares = np.zeros_like(centres)
    np.add.at(squares, clusters.labels_, (points - centres[clusters.labels_]) ** 2)
    variances = squares / np.maximum(np.bincount(clusters.labels_, minlength=words), 1)[:, None]
    spreads = np.sqrt(variances + _VARIANCE_FLOOR * variances.mean(axis=0) + 1e-8).astype(
        np.float32
    )
    return Codebook(offset, projection, centres, spreads)


@vector_kernel
def _accumulate(
    points: np.ndarray,
    word: np.ndarray,
    region: np.ndarray,
    centres: np.ndarray,
    precisions: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each standardised residual r, and `(r^2 - 1) / sqrt(2)`, to its region and word."""
    for index in range(len(points)):
        chosen = word[index]
        first, second = sums[region[index], chosen, 0], sums[region[index], chosen, 1]
        for axis in range(points.shape[1]):
            residual = (points[index, axis] - centres[chosen, axis]) * precisions[chosen, axis]
            first[axis] += residual
            second[axis] += (residual * residual - np.float32(1)) * np.float32(0.5**0.5)


def fisher_sums(
    points: np.ndarray, region: np.ndarray, regions: int, codebook: Codebook
) -> np.ndarray:
    """Unnormalised Fisher vectors with hard assignment: (regions, words * 2 * dimensions).

    They add up, so those of a larger region are the sum over its parts.
    """
    words, dimensions = codebook.centres.shape
    sums = np.zeros((regions, words, 2, dimensions), np.float32)
    word = nearest(points, codebook.centres)
    _accumulate(points, word, region, codebook.centres, 1 / codebook.spreads, sums)
    return sums.reshape(regions, -1)


@vector_kernel
def power_normalise(vectors: np.ndarray) -> np.ndarray:
    """Signed square root, then unit length, of each row (Perronnin et al.)."""
    out = np.empty_like(vectors)
    for row in range(len(vectors)):
        total = np.float32(1e-12)
        for k in range(vectors.shape[1]):
            total += abs(vectors[row, k])
        scale = np.float32(1) / total
        for k in range(vectors.shape[1]):
            out[row, k] = np.copysign(np.sqrt(abs(vectors[row, k]) * scale), vectors[row, k])
    return out
