"""Linear one-against-all SVMs over a whole image: its scene type, and each class's presence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.folds import cross_fit
from holistic.learners.linear import Linear, fit_svms


@dataclass(frozen=True)
class SceneFeatures:
    """A whole image as one `vector` of unit length."""

    vector: np.ndarray

    @classmethod
    def of(cls, vector: np.ndarray) -> SceneFeatures:
        """In half precision, as it is stored."""
        return cls(vector.astype(np.float16))


@dataclass(frozen=True)
class SceneClassifier:
    """Scores for each `scene` type, whose names are `scenes`, and for each class's `presence`."""

    scenes: list[str]
    scene: Linear
    presence: Linear


def fit_scene_classifiers(
    features: Sequence[SceneFeatures],
    scene: np.ndarray,
    scenes: list[str],
    present: np.ndarray,
    fold: np.ndarray,
    cost: float,
) -> list[SceneClassifier]:
    """A classifier without each fold, and one on all. `scene` is -1 where it is not labelled."""
    vectors = np.array([image.vector for image in features], np.float32)
    kernel = vectors @ vectors.T

    def fit(kept: np.ndarray, positive: np.ndarray) -> Linear:
        dual = fit_svms(kernel[np.ix_(kept, kept)], positive[kept], cost)
        coefficients = np.zeros(positive.shape, np.float32)
        coefficients[kept] = dual.weights
        return Linear(vectors.T @ coefficients, dual.bias)

    types = scene[:, None] == np.arange(len(scenes))
    return cross_fit(
        lambda kept: SceneClassifier(scenes, fit(kept & (scene >= 0), types), fit(kept, present)),
        fold,
    )
