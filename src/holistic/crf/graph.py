"""A pairwise model in flat arrays, in which the labels of all nodes are numbered in one range."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.indexing import index_pairs, integers, merge_pairs, offsets_of, owners
from holistic.crf.tables import sparse_entries
from holistic.jit import kernel

__all__ = ["Graph", "Terms", "owners"]


class Terms(NamedTuple):
    """A graph's scores as they were given, before any sum has rounded them.

    Each `value` is earned with its `target`: a label or, past the labels, a row of `pairs`. The
    `constants` are always earned.
    """

    pairs: np.ndarray
    target: np.ndarray
    value: np.ndarray
    constants: np.ndarray


@kernel
def _earned(terms: Terms, chosen: np.ndarray) -> np.ndarray:
    """The values of the terms whose labels are all `chosen`, then the constants."""
    active = np.empty(len(chosen) + len(terms.pairs), np.bool_)
    for label in range(len(chosen)):
        active[label] = chosen[label]
    for row in range(len(terms.pairs)):
        active[len(chosen) + row] = chosen[terms.pairs[row, 0]] & chosen[terms.pairs[row, 1]]
    values = np.empty(len(terms.value) + len(terms.constants))
    count = 0
    for term in range(len(terms.value)):
        values[count] = terms.value[term]
        count += active[terms.target[term]]
    for constant in terms.constants:
        values[count] = constant
        count += 1
    return values[:count]


def _exact_sum(values: np.ndarray) -> float:
    try:
        return math.fsum(values.tolist())
    except OverflowError:  # Halving is exact, and leaves room for the partial sums.
        return 2 * _exact_sum(values / 2)


def _table_terms(
    sizes: np.ndarray, unaries: np.ndarray, edges: np.ndarray, tables: Sequence[ArrayLike]
) -> Terms:
    """A table earns its common value, and each other entry earns its own and gives that back."""
    entries = sparse_entries(sizes, edges, tables)
    pairs, position = merge_pairs(offsets_of(sizes), entries.pairs)
    position += len(unaries)
    common = entries.common[entries.table]
    earns = entries.values != 0
    returns = common != 0
    return Terms(
        pairs,
        np.concatenate([np.arange(len(unaries)), position[earns], position[returns]]),
        np.concatenate([unaries, entries.values[earns], -common[returns]]),
        entries.common[entries.common != 0],
    )


class Graph:
    """Scores for each node's labels and each edge's label pairs. `-inf` forbids a choice.

    Args:
        unaries: a 1-D array for each node, of any lengths.
        edges: node indices, (N, 2).
        tables: a 2-D array for each edge, with a row for each label of its first node.

    Attributes, which must not be changed:
        offsets: where each node's labels start in `unaries`, (nodes + 1,).
        unaries: the score of each label.
        pairs: the pairs of labels (entries, 2) that earn `values` when both are chosen.
        constant: what every labelling earns.
        terms: the same scores, unrounded.
    """

    def __init__(
        self, unaries: Sequence[ArrayLike], edges: ArrayLike, tables: Sequence[ArrayLike]
    ) -> None:
        scores = [np.asarray(unary) for unary in unaries]
        if any(unary.ndim != 1 for unary in scores):
            raise ValueError("each unary must be a 1-D array of scores")
        sizes = np.array([len(unary) for unary in scores], np.int64)
        flat = np.concatenate([np.zeros(0), *scores], dtype=float)
        terms = _table_terms(sizes, flat, index_pairs(edges, "edges"), tables)
        self._add_up(offsets_of(sizes), terms)

    @classmethod
    def packed(
        cls, sizes: ArrayLike, unaries: ArrayLike, pairs: ArrayLike, values: ArrayLike
    ) -> Graph:
        """From each node's number of labels (nodes,), and all unaries in one array (labels,).

        Each row of `pairs` (N, 2) is two positions in `unaries`, and earns its one of `values` (N,)
        when both are chosen.
        """
        sizes = integers(sizes, "sizes")
        unaries = np.asarray(unaries, float)
        pairs = index_pairs(pairs, "pairs")
        values = np.asarray(values, float)
        if sizes.ndim != 1 or (sizes < 1).any() or unaries.shape != (sizes.sum(),):
            raise ValueError("each node needs at least one label, and each label one score")
        if values.shape != (len(pairs),):
            raise ValueError(f"there are {len(pairs)} pairs but values of shape {values.shape}")
        offsets = offsets_of(sizes)
        pairs, position = merge_pairs(offsets, pairs)
        target = np.concatenate([np.arange(len(unaries)), len(unaries) + position])
        return cls.from_terms(
            offsets, Terms(pairs, target, np.append(unaries, values), np.zeros(0))
        )

    @classmethod
    def from_terms(cls, offsets: np.ndarray, terms: Terms) -> Graph:
        """From terms whose pairs are as `merge_pairs` returns them."""
        graph = cls.__new__(cls)
        graph._add_up(offsets, terms)
        return graph

    def _add_up(self, offsets: np.ndarray, terms: Terms) -> None:
        if (np.diff(offsets) < 1).any():
            raise ValueError("each node needs at least one label")
        if not (terms.value < np.inf).all():
            raise ValueError("scores must be numbers or -inf, not NaN or +inf")
        labels = offsets[-1]
        sums = np.bincount(terms.target, terms.value, labels + len(terms.pairs))
        sums = sums.astype(float, copy=False)  # Without terms, they are integers.
        self.offsets = offsets
        self.terms = terms
        self.unaries = sums[:labels]
        self.pairs = terms.pairs
        self.values = sums[labels:]
        self.constant = _exact_sum(terms.constants)
        if not self.values.all():
            self.pairs = np.compress(self.values != 0, self.pairs, axis=0)
            self.values = self.values[self.values != 0]

    def _checked(self, labels: ArrayLike, lowest: int) -> np.ndarray:
        given = integers(labels, "labels")
        sizes = self.offsets[1:] - self.offsets[:-1]
        if given.shape != sizes.shape or ((given < lowest) | (given >= sizes)).any():
            raise ValueError("give one of its own labels for each node")
        return given

    def score(self, labels: ArrayLike) -> float:
        """The total score of a label for each node (nodes,), summed exactly and rounded once."""
        chosen = np.zeros(len(self.unaries), bool)
        chosen[self.offsets[:-1] + self._checked(labels, lowest=0)] = True
        return _exact_sum(_earned(self.terms, chosen))

    def clamped(self, labels: ArrayLike) -> Graph:
        """This graph with each node held to its one of `labels` (nodes,), or free where it is -1.

        Nodes and labels keep their numbers, and the labellings that remain keep their scores.
        """
        owner = owners(self.offsets)
        given = self._checked(labels, lowest=-1)[owner]
        position = np.arange(len(owner)) - self.offsets[owner]
        others = np.flatnonzero((given >= 0) & (position != given))
        terms = self.terms._replace(
            target=np.append(self.terms.target, others),
            value=np.append(self.terms.value, np.full(len(others), -np.inf)),
        )
        return Graph.from_terms(self.offsets, terms)
