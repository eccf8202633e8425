"""The order and counting numbers of convex message passing on one graph.

Each edge points from a child to a parent that comes later in the order. The entropy is a sum of
`count * H(child | parent)` over edges and `count * H(node)` over nodes, which is concave for any
counts that are not negative (Globerson and Jaakkola). Each such term is a *part* of its node.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.graph import offsets_of, owners
from holistic.jit import kernel

Counts = tuple[float, float] | None
"""Counting numbers of (nodes, edges); the paper has (1, 1). None is exact on forests."""


class Plan(NamedTuple):
    offsets: np.ndarray
    order: np.ndarray
    settled: int  # The first so many nodes have one part each, so one pass suffices for them.
    part_start: np.ndarray  # By position in `order`.
    counts: np.ndarray
    shift_start: np.ndarray  # A part has a message for each label of its node.
    column_start: np.ndarray  # A column is the entries of a part that share a parent's label.
    column_label: np.ndarray
    entry_start: np.ndarray
    entry_label: np.ndarray  # The child's label, counted within its node.
    entry_source: np.ndarray


@kernel
def _peel(edges: np.ndarray, nodes: int) -> np.ndarray:
    """When each node comes off, if leaves are removed while any remain; `nodes` if never."""
    degree, neighbours = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    for first, second in edges:
        degree[first] += 1
        degree[second] += 1
        neighbours[first] ^= second
        neighbours[second] ^= first
    turn, clock = np.full(nodes, nodes), 0
    for node in range(nodes):
        while turn[node] == nodes and degree[node] <= 1:
            turn[node], clock = clock, clock + 1
            if degree[node]:
                parent = neighbours[node]
                degree[parent] -= 1
                neighbours[parent] ^= node
                node = parent
    return turn


def _changes(*keys: np.ndarray) -> np.ndarray:
    """Where a new run starts in sorted keys."""
    return np.flatnonzero(np.any([np.diff(key, prepend=-1) != 0 for key in keys], axis=0))


def make_plan(offsets: np.ndarray, pairs: np.ndarray, counts: Counts) -> Plan:
    nodes, sizes, owner = len(offsets) - 1, np.diff(offsets), owners(offsets)
    ends = owner[pairs]
    edges = ends[_changes(ends[:, 0], ends[:, 1])]
    # Nodes with few labels go first: a child needs messages for all of its labels.
    order = np.lexsort((np.bincount(edges.ravel(), minlength=nodes), sizes, _peel(edges, nodes)))
    rank = np.argsort(order)
    swap = rank[ends[:, 0]] > rank[ends[:, 1]]
    child, parent = np.where(swap, pairs[:, ::-1].T, pairs.T)
    source = np.argsort(rank[owner[child]] * len(owner) + parent, kind="stable")
    child, parent = child[source], parent[source]
    columns = _changes(owner[child], parent)
    edge_columns = _changes(owner[child[columns]], owner[parent[columns]])
    children, parents = (owner[end[columns[edge_columns]]] for end in (child, parent))
    parent_count = np.bincount(children, minlength=nodes)
    if counts is None:
        own, conditional = (parent_count == 0) * 1.0, 1 / parent_count[children]
    elif min(counts) <= 0:
        raise ValueError("counting numbers must be positive")
    else:  # H(edge) = H(child | parent) + H(parent).
        own = counts[0] + counts[1] * np.bincount(parents, minlength=nodes).astype(float)
        conditional = np.full(len(children), float(counts[1]))
    roots = np.flatnonzero(own)
    part_rank = rank[np.concatenate([children, roots])]
    by_node = np.argsort(part_rank, kind="stable")
    widths = np.concatenate([np.diff(edge_columns, append=len(columns)), 0 * roots])
    parts = np.bincount(part_rank, minlength=nodes)
    return Plan(
        offsets,
        order,
        int(np.argmax(np.append(parts, 2) > 1)),
        offsets_of(parts),
        np.concatenate([conditional, own[roots]])[by_node],
        offsets_of(sizes[order[part_rank[by_node]]]),
        offsets_of(widths[by_node]),
        parent[columns],
        np.append(columns, len(child)),
        child - offsets[owner[child]],
        source,
    )
