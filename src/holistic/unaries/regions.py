"""A ridge classifier of whole regions, of any size, from their Fisher vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.features.vocabulary import Descriptors, Vocabulary, describe
from holistic.learners.linear import Linear, ridge_by_fold
from holistic.parallel import tracked_map
from holistic.sample import Sample
from holistic.seeds import generator
from holistic.segments.pooling import merge
from holistic.segments.regions import Regions
from holistic.unaries.fisher import fisher_vectors
from holistic.unaries.sampling import class_weights

_MOST_REGIONS = 24_000
_REGIONS_AN_IMAGE = 70
_BALANCE = 0.5
"""The exponent of `class_weights`: halfway between counting pixels and counting classes."""


@dataclass(frozen=True)
class RegionScores:
    """The class `scores` of the region around each segment: (levels, segments, classes)."""

    scores: np.ndarray


def score_regions(
    descriptors: Descriptors, vocabulary: Vocabulary, regions: Regions, classifier: Linear
) -> RegionScores:
    """The `classifier`'s scores for the Fisher vector of every region at every level."""
    scores = classifier(fisher_vectors(descriptors, vocabulary, regions))
    sizes = regions.levels.max(axis=1).astype(int) + 1
    return RegionScores(scores[regions.levels + (np.cumsum(sizes) - sizes)[:, None]])


def fit_region_classifiers(
    samples: Sequence[Sample],
    regions: Sequence[Regions],
    vocabulary: Vocabulary,
    classes: int,
    fold: np.ndarray,
    *,
    penalty: float,
    seed: int,
) -> list[Linear]:
    """Regress class shares on a bounded sample of regions, half of them mirrored, for each fold."""
    order = np.argsort(fold, kind="stable")
    areas = []
    for index in order:
        own = regions[index].class_areas(samples[index].mask, classes).astype(float)
        areas.append(np.vstack([merge(own, level) for level in regions[index].levels]))
    balance = class_weights(np.sum([image[-1] for image in areas], axis=0), _BALANCE)
    most = min(_MOST_REGIONS // len(order), _REGIONS_AN_IMAGE) // 2 + 1
    chosen = []
    for index, image in zip(order, areas, strict=True):
        priority = (
            image @ balance * generator(seed, "regions", samples[index].id).random((2, len(image)))
        )
        chosen.append(np.argsort(-priority)[:, : min(most, image.any(axis=1).sum())])
    lengths = [rows.size for rows in chosen]
    width = sum(2 * book.centres.size for book in vocabulary.fisher)
    inputs = np.empty((sum(lengths), width), np.float32)
    blocks = np.split(inputs, np.cumsum(lengths)[:-1])

    def fill(position: int) -> None:
        image = samples[order[position]].image
        own = regions[order[position]]
        for way, rows, block in zip(
            (1, -1), chosen[position], np.split(blocks[position], 2), strict=True
        ):
            descriptors = describe(np.ascontiguousarray(image[:, ::way]), vocabulary)
            block[:] = fisher_vectors(
                descriptors, vocabulary, Regions(own.segment[:, ::way], own.levels)
            )[rows]

    tracked_map(fill, range(len(order)))
    counts = np.vstack([image[rows.ravel()] for image, rows in zip(areas, chosen, strict=True)])
    labelled = counts.sum(axis=1, keepdims=True)
    weight = counts @ balance / np.sqrt(labelled[:, 0])
    shares = (counts / labelled).astype(np.float32)
    weight = (weight / weight.mean()).astype(np.float32)
    return ridge_by_fold(inputs, shares, weight, np.repeat(fold[order], lengths), penalty)
