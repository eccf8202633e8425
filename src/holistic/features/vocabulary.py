"""The dense descriptors that the classic unaries share, their codebooks, and word maps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.features.codebook import Codebook, fit_codebook, nearest
from holistic.features.dense import colour_sift, colour_statistics, root_sift
from holistic.features.filters import binary_patterns, filter_bank
from holistic.features.grid import grid_shape, lab
from holistic.parallel import thread_map
from holistic.sample import Sample, some_of
from holistic.seeds import generator

_DIMENSIONS = (32, 16, 48, 12, 12)
_FISHER_WORDS = (32, 40, 32, 16, 16)
_DESCRIPTORS = 40_000
_IMAGES = 200


@dataclass(frozen=True)
class Vocabulary:
    """For SIFT, colour, colour SIFT, binary patterns and textons: a codebook of `words`, and a
    smaller one with the same projection for `fisher` vectors. No label informs them.
    """

    words: list[Codebook]
    fisher: list[Codebook]


@dataclass(frozen=True)
class Descriptors:
    """An image's projected descriptors of each kind, as (scales, cells, dimensions)."""

    shape: tuple[int, int]
    kinds: list[np.ndarray]


def _raw(image: np.ndarray) -> tuple[list[np.ndarray], ...]:
    colours = lab(image)
    channels = cv2.split(colours)
    sift = [root_sift(channels[0], size) for size in (2, 4, 8)]
    return (
        sift,
        [colour_statistics(colours, size) for size in (2, 6)],
        [colour_sift(sift[1], channels[1:])],
        [binary_patterns(channels[0])],
        [filter_bank(colours)],
    )


def draw_descriptors(
    samples: Sequence[Sample],
    extract: Callable[[np.ndarray], tuple[list[np.ndarray], ...]],
    seed: int,
) -> list[np.ndarray]:
    """A sample of each kind of descriptor, spread over scales and a bounded set of images."""
    samples = some_of(samples, _IMAGES, seed)

    def draw(sample: Sample) -> list[np.ndarray]:
        rng = generator(seed, "descriptors", sample.id)
        count = min(_DESCRIPTORS // len(samples), 600)
        return [
            np.vstack([scale[rng.integers(len(scale), size=count // len(kind))] for scale in kind])
            for kind in extract(sample.image)
        ]

    return [np.vstack(kind) for kind in zip(*thread_map(draw, samples), strict=True)]


def fit_codebooks(
    kinds: Sequence[np.ndarray], sizes: Sequence[int], dimensions: Sequence[int], seed: int
) -> list[Codebook]:
    """A codebook for each kind of descriptor, of its size and dimensions."""
    return [
        fit_codebook(*arguments, generator(seed, "codebook", k))
        for k, arguments in enumerate(zip(kinds, sizes, dimensions, strict=True))
    ]


def fit_vocabulary(samples: Sequence[Sample], words: int, seed: int) -> Vocabulary:
    """Codebooks of so many `words`, from a bounded sample of the images' descriptors."""
    kinds = draw_descriptors(samples, _raw, seed)
    fisher = [min(size, words) for size in _FISHER_WORDS]
    return Vocabulary(
        *(fit_codebooks(kinds, n, _DIMENSIONS, seed) for n in ([words] * len(kinds), fisher))
    )


def describe(image: np.ndarray, vocabulary: Vocabulary) -> Descriptors:
    """The descriptors at each cell of an RGB image, projected as the `vocabulary` says."""
    kinds = [
        np.stack([book.project(scale) for scale in kind])
        for book, kind in zip(vocabulary.words, _raw(image), strict=True)
    ]
    return Descriptors(grid_shape(image.shape), kinds)


@dataclass(frozen=True)
class WordMaps:
    """Each cell's `words` (descriptors, rows, columns), numbered in one range up to `count`."""

    words: np.ndarray
    count: int


def word_maps(descriptors: Descriptors, vocabulary: Vocabulary) -> WordMaps:
    """Each cell's nearest word, for each kind and scale of descriptor."""
    maps = []
    count = 0
    for kind, book in zip(descriptors.kinds, vocabulary.words, strict=True):
        for points in kind:
            maps.append(nearest(points, book.centres).reshape(descriptors.shape) + count)
            count += len(book.centres)
    return WordMaps(np.stack(maps).astype(np.uint16), count)
