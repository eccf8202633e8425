"""Which photos to label next: those that stand for most others, and that a model doubts.

Coverage is greedy k-medoids. Each next photo is the one that most shortens the distances from all
photos to their nearest labelled or chosen one.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import entr

from holistic.datasets.copies import Copies
from holistic.datasets.photos import Photo
from holistic.features.colour import colour_bins
from holistic.features.gist import gist
from holistic.features.patches import Description, Patches
from holistic.parallel import thread_map
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.model import Model
from holistic.sample import VOID

SIDE = 224
"""Choosing needs no more pixels, and a backbone is four times as quick as at its usual 448."""
_FOREGROUND = 0.25
"""The share of a photo's patches, least like its edge, that are taken for its subject."""
_COLOUR_GRID = (32, 32)
_MOST_COVERED = 2000
"""So many photos stand for all, which keeps time and memory linear."""
_FARTHEST = 1.5
"""A photo stands for none beyond this squared distance. Unrelated photos are about 2 apart."""
_SHORTLIST = 4
"""The model is asked about this many photos for each that is wanted."""
_LEAST_WEIGHT = 0.25
"""That of the photo that the model is surest of. The most doubted one has 1."""


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def _subject(patches: Patches) -> np.ndarray:
    """The mean foreground patch. A whole photo's mean says more of its setting than its objects."""
    grid = patches.grid
    edge = np.vstack([grid[0], grid[-1], grid[:, 0], grid[:, -1]]).mean(axis=0)
    flat = grid.reshape(-1, grid.shape[2])
    like_edge = _unit(flat) @ edge
    return _unit(flat[like_edge <= np.quantile(like_edge, _FOREGROUND)].mean(axis=0))


def _texture_and_colour(image: np.ndarray) -> np.ndarray:
    colours = colour_bins(image, _COLOUR_GRID).mean(axis=(0, 1))
    return np.concatenate([_unit(gist(image)), np.sqrt(colours)])


def photo_vector(image: np.ndarray, description: Description) -> np.ndarray:
    """From its patches if it has any, or else hand-crafted."""
    return _subject(description.patches) if description.patches else _texture_and_colour(image)


def photo_vectors(features: FeatureSet, images: Sequence[np.ndarray]) -> list[np.ndarray]:
    pairs = zip(images, features.describe(images), strict=True)
    return thread_map(lambda pair: photo_vector(*pair), pairs)


def doubt(model: Model, photo: Photo) -> float:
    """The entropy of which classes are present, plus how far the mirrored photo's labels differ.

    The first is in bits, for the least certain class. The second is one minus the mean IoU.
    """
    image, shape = photo.image, photo.image.shape[:2]
    found = model.predict(Photo(image, shape))
    mirrored = model.predict(Photo(np.ascontiguousarray(image[:, ::-1]), shape))
    assert found.labels is not None and mirrored.labels is not None
    first, second = found.labels.ravel(), mirrored.labels[:, ::-1].ravel()
    shared = np.bincount(first[first == second], minlength=VOID + 1)
    either = np.bincount(np.concatenate([first, second]), minlength=VOID + 1) - shared
    present = np.clip(list(found.presence.values()), 0, 1)
    entropy = (entr(present) + entr(1 - present)).max(initial=0) / np.log(2)
    return float(entropy + 1 - (shared[either > 0] / either[either > 0]).mean())


class Coverage:
    """Photos by position, with their `vectors`, of which those at `taught` train already."""

    def __init__(self, vectors: np.ndarray, taught: Sequence[int], copies: Copies) -> None:
        vectors = _unit(vectors - vectors.mean(axis=0)).astype(np.float32)
        covered = vectors[np.random.default_rng(0).permutation(len(vectors))[:_MOST_COVERED]]
        self._distances = 2 - 2 * vectors @ covered.T
        self._nearest = self._distances[list(taught)].min(axis=0, initial=_FARTHEST)
        self._copies = copies

    def choose(self, weights: np.ndarray, count: int) -> list[int]:
        """Up to so many photos with a positive weight, none a copy of another, best first."""
        nearest, chosen = self._nearest, list[int]()
        # Gains only shrink, so an old gain is a bound, and few need to be computed again.
        bounds = np.where(weights > 0, np.inf, -1)
        while len(chosen) < count and bounds[best := int(bounds.argmax())] >= 0:
            bounds[best] = weights[best] * np.maximum(nearest - self._distances[best], 0).sum()
            if bounds.argmax() == best:
                chosen.append(best)
                nearest = np.minimum(nearest, self._distances[best])
                bounds[[best, *next(self._copies.of([best]))]] = -1
        return chosen

    def choose_doubted(
        self, allowed: np.ndarray, count: int, doubt_of: Callable[[int], float]
    ) -> list[int]:
        """As `choose`, from a shortlist whose photos are weighted by the rank of their doubt."""
        shortlist = self.choose(allowed, _SHORTLIST * count)
        order = np.argsort(thread_map(doubt_of, shortlist), kind="stable")
        weights = np.zeros(len(allowed))
        weights[np.array(shortlist, int)[order]] = np.linspace(_LEAST_WEIGHT, 1, len(shortlist))
        return self.choose(weights, count)
