"""Ridge classifiers of whole regions, from Fisher vectors or from pooled patch features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import Linear, ridge_by_fold
from holistic.parallel import thread_map
from holistic.seeds import generator
from holistic.segments.pooling import merge
from holistic.segments.regions import Regions
from holistic.unaries.sampling import class_weights

_MOST_REGIONS = 24_000
_SIZE_OF_LEVEL = np.array([0, 1, 1, 2])
"""Which of the small, large and whole-image classifiers serves each level."""


@dataclass(frozen=True)
class RegionClassifier:
    """A linear classifier for segments, one for larger regions and one for whole images."""

    by_size: list[Linear]

    def __call__(self, vectors: Sequence[np.ndarray], regions: Regions) -> "RegionScores":
        levels = zip(_SIZE_OF_LEVEL, vectors, regions.levels, strict=True)
        return RegionScores(np.stack([self.by_size[size](v)[own] for size, v, own in levels]))


@dataclass(frozen=True)
class RegionScores:
    """The class scores of the region around each segment: (levels, segments, classes)."""

    scores: np.ndarray


def fit_region_classifiers(
    ids: Sequence[str],
    vectors_of: Callable[[str], list[np.ndarray]],
    regions: Sequence[Regions],
    class_areas: Sequence[np.ndarray],
    fold: np.ndarray,
    *,
    penalty: float,
    seed: int,
) -> list[RegionClassifier]:
    """Regress class shares on a bounded sample of the labelled regions, for each fold."""
    balance = class_weights(sum(areas.sum(axis=0) for areas in class_areas), 0.5)
    order = np.argsort(fold, kind="stable")
    chosen: list[dict[int, np.ndarray]] = [{}, {}, {}]
    areas: list[list[np.ndarray]] = [[], [], []]
    for index in order:
        rng = generator(seed, "regions", ids[index])
        levels = [merge(class_areas[index] * 1.0, own) for own in regions[index].levels]
        for size in range(3):
            counts = np.vstack([levels[k] for k in np.flatnonzero(size == _SIZE_OF_LEVEL)])
            weight = np.sqrt(counts @ balance) * rng.random(len(counts)) ** 0.5
            kept = np.argsort(-weight)[: min(_MOST_REGIONS // len(ids) + 1, (weight > 0).sum())]
            chosen[size][index] = kept
            areas[size].append(counts[kept])

    width = vectors_of(ids[0])[0].shape[1]
    lengths = [[len(kept) for kept in by_image.values()] for by_image in chosen]
    inputs = [np.empty((sum(counts), width), np.float32) for counts in lengths]
    ends = np.cumsum(lengths, axis=1)

    def fill(position: int) -> None:
        levels = vectors_of(ids[order[position]])
        for size in range(3):
            vectors = np.vstack([levels[k] for k in np.flatnonzero(size == _SIZE_OF_LEVEL)])
            kept, end = chosen[size][order[position]], ends[size, position]
            inputs[size][end - len(kept) : end] = vectors[kept]

    thread_map(fill, range(len(ids)))
    models = []
    for size in range(3):
        counts = np.vstack(areas[size])
        labelled = counts.sum(axis=1, keepdims=True)
        weight = (counts @ balance) / np.sqrt(labelled[:, 0])
        models.append(
            ridge_by_fold(
                inputs.pop(0),
                (counts / labelled).astype(np.float32),
                (weight / weight.mean()).astype(np.float32),
                np.repeat(fold[order], lengths[size]),
                penalty,
            )
        )
    return [RegionClassifier(list(by_size)) for by_size in zip(*models, strict=True)]
