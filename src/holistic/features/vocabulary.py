"""The codebooks that the classic unaries share, and the word maps they give an image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.features.codebook import Codebook, fit_codebook, nearest
from holistic.features.dense import colour_statistics, root_sift
from holistic.features.filters import filter_bank
from holistic.features.grid import grid_shape, lab
from holistic.parallel import thread_map
from holistic.sample import Sample, some_of
from holistic.seeds import generator

SIFT_BINS = (2, 4, 8)
COLOUR_BINS = (2, 6)
_DESCRIPTORS = 60_000
_IMAGES = 200


@dataclass(frozen=True)
class Vocabulary:
    """Codebooks learned, without labels, from the training images."""

    texton: Codebook
    sift: Codebook
    colour: Codebook


@dataclass(frozen=True)
class Descriptors:
    """An image's projected descriptors, each (scales, cells, dimensions)."""

    shape: tuple[int, int]
    texton: np.ndarray
    sift: np.ndarray
    colour: np.ndarray


def _raw(image: np.ndarray) -> tuple[list[np.ndarray], ...]:
    colours = lab(image)
    light = np.ascontiguousarray(colours[..., 0])
    return (
        [filter_bank(colours)],
        [root_sift(light, size) for size in SIFT_BINS],
        [colour_statistics(colours, size) for size in COLOUR_BINS],
    )


def draw_descriptors(
    samples: Sequence[Sample],
    extract: Callable[[np.ndarray], tuple[list[np.ndarray], ...]],
    seed: int,
) -> list[np.ndarray]:
    """A sample of each kind of descriptor, spread evenly over scales and a bounded set of images."""
    samples = some_of(samples, _IMAGES, seed)

    def draw(sample: Sample) -> list[np.ndarray]:
        rng = generator(seed, "descriptors", sample.id)
        count = _DESCRIPTORS // len(samples)
        return [
            np.vstack([scale[rng.integers(len(scale), size=count // len(kind))] for scale in kind])
            for kind in extract(sample.image)
        ]

    return [np.vstack(kind) for kind in zip(*thread_map(draw, samples), strict=True)]


def fit_vocabulary(samples: Sequence[Sample], words: int, seed: int) -> Vocabulary:
    texton, sift, colour = draw_descriptors(samples, _raw, seed)
    rng = generator(seed, "vocabulary")
    return Vocabulary(
        fit_codebook(texton, 2 * words, 17, rng),
        fit_codebook(sift, words, 40, rng),
        fit_codebook(colour, words, 20, rng),
    )


def describe(image: np.ndarray, vocabulary: Vocabulary) -> Descriptors:
    books = (vocabulary.texton, vocabulary.sift, vocabulary.colour)
    texton, sift, colour = (
        np.stack([book.project(scale) for scale in kind])
        for book, kind in zip(books, _raw(image), strict=True)
    )
    return Descriptors(grid_shape(image.shape), texton, sift, colour)


@dataclass(frozen=True)
class WordMaps:
    """The texton, SIFT words and colour word of each cell, numbered in one range up to `count`."""

    words: np.ndarray
    count: int


def word_maps(descriptors: Descriptors, vocabulary: Vocabulary) -> WordMaps:
    layers = [
        (descriptors.texton[0], vocabulary.texton),
        *((scale, vocabulary.sift) for scale in descriptors.sift),
        (descriptors.colour[0], vocabulary.colour),
    ]
    maps, count = [], 0
    for points, book in layers:
        maps.append(nearest(points, book.centres).reshape(descriptors.shape) + count)
        count += len(book.centres)
    return WordMaps(np.stack(maps).astype(np.uint16), count)
