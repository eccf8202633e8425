"""An image as spatial pyramids of sparse codes, with a Fisher vector of the same descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.features.codebook import Codebook, fisher_sums, power_normalise
from holistic.features.colour import colour_bins
from holistic.features.dense import colour_sift, colour_statistics, root_sift
from holistic.features.grid import blur, lab
from holistic.features.vocabulary import draw_descriptors, fit_codebooks
from holistic.jit import vector_kernel
from holistic.sample import Sample

_STEP = 8
_NEIGHBOURS = 5
_RIDGE = 1e-2
"""Of a local code, as a share of the trace of its atoms' covariance."""
_FISHER_WORDS = 48
_DIMENSIONS = (48, 48, 16, 24)
_SHARES = np.array([0.45, 0.25, 0.1, 0.2])
"""How much SIFT, colour SIFT, RGB histograms and colour moments each weigh."""


@dataclass(frozen=True)
class Dictionary:
    """For SIFT, colour SIFT, RGB histograms and colour moments: `atoms` and `fisher` words."""

    atoms: list[Codebook]
    fisher: list[Codebook]


def _rgb_histograms(image: np.ndarray, sites: tuple[int, int]) -> np.ndarray:
    bins = colour_bins(image, (2 * sites[0], 2 * sites[1]))
    return np.sqrt(blur(bins, 1.5)[::2, ::2].reshape(-1, bins.shape[2]))


def _sites(image: np.ndarray) -> tuple[int, int]:
    return -(-image.shape[0] // _STEP), -(-image.shape[1] // _STEP)


def _descriptors(image: np.ndarray) -> tuple[list[np.ndarray], ...]:
    colours = lab(image)
    channels = cv2.split(colours)
    sift = [root_sift(channels[0], size, _STEP) for size in (2, 4, 6, 10)]
    return (
        sift,
        [colour_sift(sift[1], channels[1:], _STEP)],
        [_rgb_histograms(image, _sites(image))],
        [colour_statistics(colours, size, _STEP) for size in (2, 6)],
    )


def fit_dictionary(samples: Sequence[Sample], atoms: int, seed: int) -> Dictionary:
    """`atoms` for SIFT, and a quarter as many for each of the other descriptors."""
    kinds = draw_descriptors(samples, _descriptors, seed)
    sizes = [atoms, *[max(atoms // 4, _NEIGHBOURS)] * 3], [min(_FISHER_WORDS, atoms // 4)] * 4
    return Dictionary(*(fit_codebooks(kinds, each, _DIMENSIONS, seed) for each in sizes))


@vector_kernel
def local_codes(
    points: np.ndarray, atoms: np.ndarray, closeness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Locality-constrained linear codes (Wang et al.) of `points` (points, dimensions).

    `closeness` (points, atoms) ranks the `atoms`. Returns the five nearest, and weights on them
    that sum to 1, each as (points, 5).
    """
    count = _NEIGHBOURS
    chosen = np.zeros((len(points), count), np.int64)
    codes = np.ones((len(points), count))
    best = np.empty(count, np.float32)
    system = np.empty((count, count))
    for row in range(len(points)):
        near = chosen[row]
        code = codes[row]
        best[:] = -np.inf
        for atom in range(len(atoms)):
            if closeness[row, atom] > best[-1]:
                rank = count - 1
                while rank and closeness[row, atom] > best[rank - 1]:
                    best[rank] = best[rank - 1]
                    near[rank] = near[rank - 1]
                    rank = rank - 1
                best[rank] = closeness[row, atom]
                near[rank] = atom
        trace = 1e-9
        for i in range(count):
            for j in range(i + 1):
                product = np.float32(0)
                for k in range(points.shape[1]):
                    point = points[row, k]
                    product += (atoms[near[i], k] - point) * (atoms[near[j], k] - point)
                system[i, j] = system[j, i] = product
            trace += system[i, i]
        for i in range(count):
            system[i, i] += _RIDGE * trace
        for i in range(count):  # Gauss-Jordan; the system is positive definite.
            for j in range(count):
                factor = system[j, i] / system[i, i] * (i != j)
                for k in range(i, count):
                    system[j, k] -= factor * system[i, k]
                code[j] -= factor * code[i]
        total = 0.0
        for i in range(count):
            code[i] /= system[i, i]
            total += code[i]
        for i in range(count):
            code[i] /= total
    return chosen, codes


def _pyramid(points: np.ndarray, atoms: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """The largest code of each atom in the cells of 1x1, 2x2 and 4x4 grids."""
    chosen, codes = local_codes(points, atoms, points @ atoms.T - (atoms * atoms).sum(axis=1) / 2)
    finest = np.zeros(16 * len(atoms))
    np.maximum.at(finest, (cell[:, None] * len(atoms) + chosen).ravel(), codes.ravel())
    middle = finest.reshape(2, 2, 2, 2, -1).max(axis=(1, 3))
    levels = [middle.max(axis=(0, 1)), middle.ravel(), finest]
    return np.concatenate([level / np.linalg.norm(level) for level in levels]) / 3**0.5


def scene_vector(image: np.ndarray, dictionary: Dictionary) -> np.ndarray:
    """An RGB image as a vector of unit length: a pyramid and a Fisher vector of each kind."""
    rows, columns = (4 * np.arange(count) // count for count in _sites(image))
    cell = (4 * rows[:, None] + columns).ravel()
    blocks = []
    for scales, sparse, fisher, share in zip(
        _descriptors(image), dictionary.atoms, dictionary.fisher, _SHARES, strict=True
    ):
        points = np.vstack(scales)
        cells = np.tile(cell, len(scales))
        sums = fisher_sums(fisher.project(points), np.zeros(len(points), np.uint8), 1, fisher)
        codes = _pyramid(sparse.project(points), sparse.centres, cells)
        blocks += [codes * (share / 2) ** 0.5, power_normalise(sums)[0] * (share / 2) ** 0.5]
    return np.concatenate(blocks)
