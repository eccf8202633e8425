"""A pairwise model in flat arrays.

The labels of all nodes are numbered in one range. A table is kept as its commonest value plus the
entries that differ from it, so a Potts table costs C and a single-entry table costs 1.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from holistic.jit import kernel


@kernel
def _sparse_entries(
    flat: np.ndarray, edges: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    pairs, values = np.empty((len(flat), 2), np.int64), np.empty(len(flat))
    start, count, constant = 0, 0, 0.0
    for first, second in edges:
        rows, columns = offsets[first + 1] - offsets[first], offsets[second + 1] - offsets[second]
        common, lead = 0.0, 0
        for value in flat[start : start + rows * columns]:  # Boyer and Moore's majority vote.
            if lead == 0 and value > -np.inf:
                common, lead = value, 1
            elif lead:
                lead += 1 if value == common else -1
        constant += common
        for row in range(rows):
            for column in range(columns):
                if flat[start] != common:
                    pairs[count, 0] = offsets[first] + row
                    pairs[count, 1] = offsets[second] + column
                    values[count] = flat[start] - common
                    count += 1
                start += 1
    return pairs[:count], values[:count], constant


def offsets_of(sizes: ArrayLike) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def owners(offsets: np.ndarray) -> np.ndarray:
    """The node of each label."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def merge_pairs(offsets: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct label pairs, earlier node first and grouped by edge, and where each one went."""
    if len(pairs) and not 0 <= pairs.min() <= pairs.max() < offsets[-1]:
        raise ValueError("a pairwise score refers to a label that no node has")
    low, high = np.minimum(pairs[:, 0], pairs[:, 1]), np.maximum(pairs[:, 0], pairs[:, 1])
    owner = owners(offsets)
    first, second = owner[low], owner[high]
    if (first == second).any():
        raise ValueError(f"an edge joins node {first[first == second][0]} to itself")
    width = int(np.diff(offsets).max(initial=1))
    edge = first * len(offsets) + second
    key = (edge * width + low - offsets[first]) * width + high - offsets[second]
    order = np.argsort(key, kind="stable")
    new = np.diff(key[order], prepend=-1) > 0
    position = np.empty(len(key), np.int64)
    position[order] = np.cumsum(new) - 1
    kept = order[new]
    return np.column_stack([low[kept], high[kept]]), position


class Graph:
    """Scores for each node's labels and each edge's label pairs. `-inf` forbids a choice.

    Args:
        unaries: a 1-D array for each node, of any lengths.
        edges: pairs of node indices.
        tables: a 2-D array for each edge, with a row for each label of its first node.
    """

    def __init__(
        self, unaries: Sequence[ArrayLike], edges: ArrayLike, tables: Sequence[ArrayLike]
    ) -> None:
        scores = [np.asarray(unary) for unary in unaries]
        if any(unary.ndim != 1 for unary in scores):
            raise ValueError("each unary must be a 1-D array of scores")
        sizes = np.array([len(unary) for unary in scores], np.int64)
        ends = np.ascontiguousarray(edges, np.int64).reshape(-1, 2)
        if len(ends) and not 0 <= ends.min() <= ends.max() < len(sizes):
            raise ValueError(f"an edge refers to a node outside 0 to {len(sizes) - 1}")
        if len(ends) != len(tables):
            raise ValueError(f"there are {len(ends)} edges but {len(tables)} tables")
        if (ends[:, 0] == ends[:, 1]).any():
            raise ValueError("an edge joins a node to itself")
        arrays = [np.asarray(table) for table in tables]
        shapes = list(zip(*sizes[ends].T.tolist(), strict=True))
        if shapes != [table.shape for table in arrays]:
            bad = next(i for i, table in enumerate(arrays) if table.shape != shapes[i])
            raise ValueError(f"table {bad} has shape {arrays[bad].shape}, not {shapes[bad]}")
        flat = np.concatenate([np.zeros(0), *arrays], axis=None, dtype=float)
        pairs, values, constant = _sparse_entries(flat, ends, offsets_of(sizes))
        self._fill(sizes, np.concatenate([np.zeros(0), *scores]), pairs, values, constant)

    @classmethod
    def packed(
        cls, sizes: ArrayLike, unaries: ArrayLike, pairs: ArrayLike, values: ArrayLike
    ) -> "Graph":
        """From each node's number of labels, and all unaries in one array.

        Each row of `pairs` is two positions in `unaries`, and earns its value when both are chosen.
        """
        graph = cls.__new__(cls)
        graph._fill(sizes, unaries, pairs, values, 0.0)
        return graph

    def _fill(
        self,
        sizes: ArrayLike,
        unaries: ArrayLike,
        pairs: ArrayLike,
        values: ArrayLike,
        constant: float,
    ) -> None:
        self.offsets = offsets_of(sizes)
        unary, entries = np.array(unaries, float), np.asarray(values, float)
        if (np.diff(self.offsets) < 1).any() or unary.shape != (self.offsets[-1],):
            raise ValueError("each node needs at least one label, and each label one score")
        if not ((unary < np.inf).all() and (entries < np.inf).all() and constant < np.inf):
            raise ValueError("scores must be numbers or -inf, not NaN or +inf")
        merged, position = merge_pairs(self.offsets, np.asarray(pairs, np.int64).reshape(-1, 2))
        entries = np.bincount(position, entries, len(merged)).astype(float)
        self.pairs, self.values = merged[entries != 0], entries[entries != 0]
        self.unaries, self.constant = unary, constant
        # Kernels add and subtract scores, so -inf becomes a loss that nothing else can make up.
        reach = sum(np.abs(part[part > -np.inf]).sum() for part in (unary, self.values))
        self.floor = constant - reach - 1
        for part in (self.unaries, self.values):
            part[part == -np.inf] = -(2 * reach + 1000)

    def score(self, labels: ArrayLike) -> float:
        """The total score of a label for each node."""
        given, sizes = np.asarray(labels, np.int64), np.diff(self.offsets)
        if given.shape != sizes.shape or ((given < 0) | (given >= sizes)).any():
            raise ValueError("give one of its own labels for each node")
        chosen = np.zeros(len(self.unaries), bool)
        chosen[self.offsets[:-1] + given] = True
        both = chosen[self.pairs[:, 0]] & chosen[self.pairs[:, 1]]
        total = self.constant + self.unaries @ chosen + self.values @ both
        return float(total) if total > self.floor else -np.inf
