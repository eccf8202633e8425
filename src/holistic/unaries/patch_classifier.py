"""Pixel scores from a backbone's patch features."""

from collections.abc import Sequence

import numpy as np

from holistic.features.grid import grid_shape, resize
from holistic.features.patches import Patches
from holistic.features.scores import PixelScores
from holistic.learners.network import Network, Schedule, cross_entropy, fit_network
from holistic.sample import Sample
from holistic.seeds import generator
from holistic.segments.pooling import count_pairs
from holistic.unaries.sampling import class_weights

_MOST_PATCHES = 250_000
"""Each image gives an equal share of these, which bounds the memory of training."""


def _patch_of_pixels(shape: tuple[int, ...], grid: tuple[int, ...]) -> np.ndarray:
    rows, columns = ((2 * np.arange(shape[k]) + 1) * grid[k] // (2 * shape[k]) for k in range(2))
    return rows[:, None] * grid[1] + columns


def patch_areas(labels: np.ndarray, count: int, grid: tuple[int, ...]) -> np.ndarray:
    """The pixels of each label under each patch, (patches, count)."""
    patch = _patch_of_pixels(labels.shape, grid)
    return count_pairs(patch, labels, grid[0] * grid[1], count).astype(np.float32)


def fit_patch_classifier(
    samples: Sequence[Sample],
    patches: Sequence[Patches],
    classes: int,
    *,
    balance: float,
    steps: int,
    seed: int,
) -> Network:
    """A perceptron from a patch's features to the shares of the classes under it."""
    inputs, areas = [], []
    for sample, image in zip(samples, patches, strict=True):
        under = patch_areas(sample.mask, classes, image.levels.shape)
        rows = generator(seed, "patches", sample.id).permutation(np.flatnonzero(under.any(axis=1)))
        rows = rows[: _MOST_PATCHES // len(samples) + 1]
        inputs.append(image.grid.reshape(len(under), -1)[rows].astype(np.float16))
        areas.append(under[rows] * (len(under) / sample.mask.size))
    targets = np.vstack(areas)
    targets *= class_weights(targets.sum(axis=0), balance)
    schedule = Schedule(hidden=256, steps=steps, rate=1e-3, decay=1.0, dropout=0.3)
    rng = generator(seed, "patch classifier")
    return fit_network(np.vstack(inputs), classes, cross_entropy(targets), schedule, rng)


def patch_scores(patches: Patches, classifier: Network, shape: tuple[int, int]) -> PixelScores:
    """Class scores on the grid of cells of an image of `shape`, interpolated from its patches'."""
    rows, columns, depth = patches.levels.shape
    logits = classifier(patches.grid.reshape(-1, depth)).reshape(rows, columns, -1)
    return PixelScores.from_logits(resize(logits, grid_shape(shape)))
