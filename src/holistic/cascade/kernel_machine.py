"""One kernel machine on every task's features: ridge regression on a sum of Gaussian kernels.

Alone it is the control that needs no other task's labels. In a cascade it also reads features
pooled by the other tasks' maps, and the second layer starts from its answer.
"""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from holistic.cascade.ridge import FoldRidge, whitening
from holistic.cascade.task import at_points
from holistic.cascade.views import Sites, crossed, pooled_by, surround
from holistic.learners.kernel import RadialBasis
from holistic.seeds import generator

KERNEL = "all_features_kernel"
"""The name of its link."""
_IMAGE_LANDMARKS = 2048
_POINT_LANDMARKS = 400
_IMAGE_COMPONENTS = 80
_IMAGE_SCALE = 0.6
"""For a map, the kernel of whole images has so many components, at this scale beside a point's."""
_IMAGES_AT_ONCE = 32
_RIDGES = (0.02, 0.1, 0.5)
"""For each point of an image, since an image's points are far from independent."""


def kernel_views(
    target: str, features: Mapping[str, np.ndarray], maps: Mapping[str, np.ndarray], sites: Sites
) -> dict[str, np.ndarray]:
    """What each kernel compares: a task's features, and all feature maps pooled by one of the
    helpers' output `maps`. A per-point target sees a feature map at its points and as a whole,
    and its own also around each point.
    """
    views = {name: sites.features(values) for name, values in features.items()}
    feature_maps = {name: features[name] for name in sorted(features) if features[name].ndim > 2}
    if sites.grid:
        whole = Sites((), sites.points[:, :1])
        views |= {f"{name} grid": whole.features(own) for name, own in feature_maps.items()}
        batches = (
            slice(start, start + _IMAGES_AT_ONCE)
            for start in range(0, len(sites.points), _IMAGES_AT_ONCE)
        )
        views["surround"] = np.concatenate(
            [at_points(surround(features[target][some]), sites.points[some]) for some in batches]
        )
    for helper, output in maps.items():
        parts = [pooled_by(output, own) for own in feature_maps.values()]
        views[f"pooled by {helper}"] = np.concatenate(parts, axis=2)
    return views


@dataclass(frozen=True)
class KernelTerm:
    """The kernel values of one `view`, and their `weights` (landmarks, cosines, outputs)."""

    view: str
    basis: RadialBasis
    weights: np.ndarray


@dataclass(frozen=True)
class KernelMachine:
    """A `bias` plus `terms` for a `target`, on the features of `tasks` and the maps of the
    `pooling` tasks.
    """

    target: str
    tasks: list[str]
    pooling: list[str]
    terms: list[KernelTerm]
    bias: np.ndarray

    def __call__(
        self, features: Mapping[str, np.ndarray], maps: Mapping[str, np.ndarray], sites: Sites
    ) -> np.ndarray:
        """Scores (images, points, outputs)."""
        views = kernel_views(
            self.target,
            {name: features[name] for name in self.tasks},
            {name: maps[name] for name in self.pooling},
            sites,
        )
        cosines = sites.cosines
        scores = np.zeros((*sites.points.shape, 1), np.float32) + self.bias
        for term in self.terms:
            view = views[term.view]
            values = np.tensordot(term.basis(view.reshape(-1, view.shape[2])), term.weights, 1)
            scores += values.reshape(scores.shape) if view.shape[1] > 1 else cosines @ values
        return scores


class _Block:
    """Columns of the design: the mean kernel of some views, to the same landmarks."""

    def __init__(self, views: Mapping[str, np.ndarray], sites: Sites, seed: int) -> None:
        images, points, _ = next(iter(views.values())).shape
        count = _IMAGE_LANDMARKS if points == 1 else _POINT_LANDMARKS
        landmarks = generator(seed, "landmarks").permutation(images * points)[:count]
        rows = {name: view.reshape(images * points, -1) for name, view in views.items()}
        self._bases = {name: RadialBasis.around(own, landmarks) for name, own in rows.items()}
        kernel = np.zeros((images * points, len(landmarks)), np.float32)
        for name, basis in self._bases.items():
            kernel += basis(rows[name]) / len(views)
        is_spread = points < sites.points.shape[1]
        self._whitening = whitening(kernel[landmarks], _IMAGE_COMPONENTS if is_spread else None)
        self._whitening *= _IMAGE_SCALE if is_spread else 1
        self.design = crossed((kernel @ self._whitening).reshape(images, points, -1), sites.cosines)

    def terms(self, weights: np.ndarray) -> list[KernelTerm]:
        """From the weights (columns, outputs) of its part of the design."""
        by_basis = weights.reshape(self._whitening.shape[1], -1, weights.shape[1])
        dual = np.tensordot(self._whitening, by_basis, 1) / len(self._bases)
        return [KernelTerm(name, basis, dual) for name, basis in self._bases.items()]


class KernelFit:
    """A kernel machine's training on `targets` (images, points, outputs) at some `sites`.

    Its ridge is the best of a few on the inner folds.
    """

    def __init__(
        self,
        target: str,
        features: Mapping[str, np.ndarray],
        maps: Mapping[str, np.ndarray],
        sites: Sites,
        targets: np.ndarray,
        fold: np.ndarray,
        seed: int,
    ) -> None:
        self._target = target
        self._tasks = sorted(features)
        self._pooling = sorted(maps)
        self._targets = targets
        self._fold = fold
        views = kernel_views(target, features, maps, sites)
        groups = [{name: view} for name, view in views.items() if view.shape[1] > 1]
        groups.append({name: view for name, view in views.items() if view.shape[1] == 1})
        self._blocks = [_Block(group, sites, seed) for group in groups]
        self._design = np.concatenate([block.design for block in self._blocks], axis=2)
        points = targets.shape[1]
        self._rows = self._design.reshape(-1, self._design.shape[2])
        self._solver = FoldRidge(self._rows, np.repeat(fold, points))
        self._ridge = min((points * ridge for ridge in _RIDGES), key=self._held_out_error)

    def _solve(self, ridge: float, without: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
        from scipy.linalg import cho_solve

        kept = ~np.isin(self._fold, list(without))
        bias = self._targets[kept].mean(axis=(0, 1))
        centred = ((self._targets - bias) * kept[:, None, None]).astype(np.float32)
        moments = self._rows.T @ centred.reshape(len(self._rows), -1)
        return cho_solve(self._solver.factor(ridge, without), moments, check_finite=False), bias

    def _scores(self, ridge: float, without: Collection[int]) -> np.ndarray:
        weights, bias = self._solve(ridge, without)
        return (self._rows @ weights).reshape(self._targets.shape) + bias

    def _held_out_error(self, ridge: float) -> float:
        errors = (
            (self._scores(ridge, [k]) - self._targets)[self._fold == k]
            for k in np.unique(self._fold)
        )
        return sum(float((error**2).sum()) for error in errors)

    def scores(self, without: Collection[int]) -> np.ndarray:
        """On all the training images, from a fit without some folds."""
        return self._scores(self._ridge, without)

    def machine(self) -> KernelMachine:
        """As fitted on every image."""
        weights, bias = self._solve(self._ridge, [])
        ends = np.cumsum([0, *(block.design.shape[2] for block in self._blocks)])
        terms = [
            term
            for block, (start, end) in zip(self._blocks, itertools.pairwise(ends), strict=True)
            for term in block.terms(weights[start:end])
        ]
        return KernelMachine(self._target, self._tasks, self._pooling, terms, bias)
