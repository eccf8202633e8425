"""Graphs whose scores are linear in a vector of weights, which potentials share by index."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.graph import Graph, Terms
from holistic.crf.indexing import index_pairs, integers, merge_pairs, offsets_of

FIXED = -1
"""As the index of a weight: the feature is the score itself."""


@dataclass(frozen=True)
class Template:
    """A graph before its weights are known.

    Each term adds `feature * weights[weight]` to the score at `target`: a label, or past the
    labels, a row of `pairs`. A `weight` of -1 stands for a fixed 1.
    """

    offsets: np.ndarray
    pairs: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    feature: np.ndarray

    def at(self, weights: ArrayLike) -> Graph:
        """The graph under a vector of `weights`."""
        weights = np.asarray(weights, float)
        needed = self.weight.max(initial=FIXED) + 1
        if weights.ndim != 1 or len(weights) < needed or not np.isfinite(weights).all():
            raise ValueError(f"the potentials need a 1-D array of {needed} finite weights")
        pairs, position = merge_pairs(self.offsets, index_pairs(self.pairs, "pairs"))
        labels = self.offsets[-1]
        target = np.concatenate([np.arange(labels), labels + position])[self.target]
        values = self.feature * np.append(weights, 1)[self.weight]
        return Graph.from_terms(self.offsets, Terms(pairs, target, values, np.zeros(0)))


def _joined(potentials: list[list[np.ndarray]], columns: int) -> list[np.ndarray]:
    """Each argument of all the potentials in one array."""
    empty = [np.zeros(0, np.int64)] * columns
    return [np.concatenate(column) for column in zip(empty, *potentials, strict=True)]


class TemplateBuilder:
    """Collects nodes and potentials. The arguments of a potential broadcast together."""

    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._labels = 0
        self._unary: list[list[np.ndarray]] = []
        self._pairwise: list[list[np.ndarray]] = []

    def nodes(self, count: int, labels: int) -> np.ndarray:
        """Add nodes, and return the handles of their labels as (count, labels)."""
        count, labels = integers([count, labels], "the numbers of nodes and labels").tolist()
        if count < 0 or labels < 1:
            raise ValueError(f"cannot add {count} nodes of {labels} labels")
        first = self._labels
        self._sizes += [labels] * count
        self._labels += count * labels
        return np.arange(first, self._labels).reshape(count, labels)

    def unary(self, label: ArrayLike, feature: ArrayLike, weight: ArrayLike = FIXED) -> None:
        """Choosing `label` earns `feature` times the weight with that index, or times 1 for -1."""
        terms = np.broadcast_arrays(
            integers(label, "labels"), feature, integers(weight, "indices of weights")
        )
        self._unary.append([column.flatten() for column in terms])

    def pairwise(
        self, first: ArrayLike, second: ArrayLike, feature: ArrayLike, weight: ArrayLike = FIXED
    ) -> None:
        """Choosing both labels earns `feature` times the weight with that index."""
        terms = np.broadcast_arrays(
            integers(first, "labels"),
            integers(second, "labels"),
            feature,
            integers(weight, "indices of weights"),
        )
        nonzero = terms[2] != 0
        self._pairwise.append([column[nonzero].ravel() for column in terms])

    def build(self) -> Template:
        """The template of everything that was added."""
        offsets = offsets_of(self._sizes)
        label, unary_feature, unary_weight = _joined(self._unary, 3)
        first, second, pair_feature, pair_weight = _joined(self._pairwise, 4)
        weight = np.concatenate([unary_weight, pair_weight])
        feature = np.concatenate([unary_feature, pair_feature], dtype=float)
        if len(label) and not 0 <= label.min() <= label.max() < self._labels:
            raise ValueError("a unary potential refers to a label that no node has")
        if weight.min(initial=0) < FIXED:
            raise ValueError("the index of a weight must be 0 or more, or -1 for a fixed score")
        if not (np.isfinite(feature) | ((feature == -np.inf) & (weight == FIXED))).all():
            raise ValueError("features must be finite, or -inf in a potential without a weight")
        pairs, position = merge_pairs(offsets, np.column_stack([first, second]))
        target = np.concatenate([label, self._labels + position])
        return Template(offsets, pairs, target, weight, feature)
