"""Graphs whose scores are linear in a vector of weights, which potentials share by index."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.graph import Graph, merge_pairs, offsets_of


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
        labels = self.offsets[-1]
        terms = self.feature * np.append(np.asarray(weights, float), 1)[self.weight]
        scores = np.bincount(self.target, terms, labels + len(self.pairs))
        return Graph.packed(np.diff(self.offsets), scores[:labels], self.pairs, scores[labels:])


class TemplateBuilder:
    """Collects nodes and potentials. The arguments of a potential broadcast together."""

    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._unary: list[list[np.ndarray]] = []
        self._pairwise: list[list[np.ndarray]] = []

    def nodes(self, count: int, labels: int) -> np.ndarray:
        """Add nodes, and return the handles of their labels as (count, labels)."""
        first = sum(self._sizes)
        self._sizes += [labels] * count
        return first + np.arange(count * labels).reshape(count, labels)

    def unary(self, label: ArrayLike, feature: ArrayLike, weight: ArrayLike = -1) -> None:
        """Choosing `label` earns `feature` times the weight with that index."""
        self._unary.append([a.ravel() for a in np.broadcast_arrays(label, feature, weight)])

    def pairwise(
        self, first: ArrayLike, second: ArrayLike, feature: ArrayLike, weight: ArrayLike = -1
    ) -> None:
        """Choosing both labels earns `feature` times the weight with that index."""
        terms = np.broadcast_arrays(first, second, feature, weight)
        self._pairwise.append([a[terms[2] != 0].ravel() for a in terms])

    def build(self) -> Template:
        offsets, none = offsets_of(self._sizes), np.zeros(0, np.int64)
        label, feature, weight = map(np.concatenate, zip([none] * 3, *self._unary, strict=True))
        first, second, pair_feature, pair_weight = map(
            np.concatenate, zip([none] * 4, *self._pairwise, strict=True)
        )
        pairs, position = merge_pairs(offsets, np.column_stack([first, second]))
        return Template(
            offsets,
            pairs,
            np.concatenate([label, offsets[-1] + position]),
            np.concatenate([weight, pair_weight]),
            np.concatenate([feature, pair_feature], dtype=float),
        )
