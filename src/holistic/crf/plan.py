"""The order and counting numbers of convex message passing on one graph.

Each edge points from a child to a parent that comes later in the order. The entropy is a sum of
`count * H(child | parent)` over edges and `count * H(node)` over nodes, which is concave for any
counts that are not negative (Globerson and Jaakkola). Each such term is a *part* of its node.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.indexing import offsets_of, owners, run_starts
from holistic.jit import kernel

Counts = tuple[float, float] | None
"""Counting numbers of (nodes, edges); the paper has (1, 1). None is exact on forests."""


class Plan(NamedTuple):
    """Nodes come in *batches*, children first. A batch's nodes are all binary, or none is.

    A part has a *slot* for each label of its node. A *column* is the entries of a part that share a
    parent's label. Indices are unsigned, which spares the kernels a test for negative ones.
    """

    batch_start: np.ndarray
    settled: int  # Nodes of the first so many batches have one part each, so one pass suffices.
    first_label: np.ndarray
    size: np.ndarray
    part_start: np.ndarray
    counts: np.ndarray
    slot_start: np.ndarray
    shift_start: np.ndarray  # A part has a message for each label, one if binary, none if alone.
    shift_label: np.ndarray
    column_start: np.ndarray
    column_part: np.ndarray
    column_label: np.ndarray
    entry_start: np.ndarray
    entry_column: np.ndarray
    entry_slot: np.ndarray
    entry_source: np.ndarray


@kernel
def _peel(edges: np.ndarray, nodes: int) -> np.ndarray:
    """When each node comes off, if leaves are removed while any remain; `nodes` if never."""
    degree = np.zeros(nodes, np.int64)
    neighbours = np.zeros(nodes, np.int64)
    for first, second in edges:
        degree[first] += 1
        degree[second] += 1
        neighbours[first] ^= second
        neighbours[second] ^= first
    turn = np.full(nodes, nodes)
    clock = 0
    for node in range(nodes):
        while turn[node] == nodes and degree[node] <= 1:
            turn[node] = clock
            clock = clock + 1
            if degree[node]:
                parent = neighbours[node]
                degree[parent] -= 1
                neighbours[parent] ^= node
                node = parent
    return turn


@kernel
def _depths(children: np.ndarray, parents: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The longest way down from each node, plus the node count from a `shared` node upwards."""
    depth = shared * len(shared)
    for edge in range(len(children)):
        depth[parents[edge]] = max(depth[parents[edge]], depth[children[edge]] + 1)
    return depth


def _directed(edges: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's child and parent, children's edges before their parents'."""
    # Nodes with few labels go first: a child needs messages for all of its labels.
    degree = np.bincount(edges.ravel(), minlength=len(sizes))
    rank = np.argsort(np.lexsort((degree, sizes, _peel(edges, len(sizes)))))
    children, parents = np.where(rank[edges[:, 0]] > rank[edges[:, 1]], edges.T[::-1], edges.T)
    order = np.argsort(rank[children], kind="stable")
    return children[order], parents[order]


def _counting_numbers(
    children: np.ndarray, parents: np.ndarray, nodes: int, counts: Counts
) -> tuple[np.ndarray, np.ndarray]:
    """Of each node's own entropy, and of its entropy given any one parent."""
    if counts is None:
        parent_count = np.bincount(children, minlength=nodes)
        return (parent_count == 0) * 1.0, 1 / np.maximum(parent_count, 1)
    if min(counts) <= 0:
        raise ValueError("counting numbers must be positive")
    # H(edge) = H(child | parent) + H(parent).
    own = counts[0] + counts[1] * np.bincount(parents, minlength=nodes).astype(float)
    return own, np.full(nodes, float(counts[1]))


def make_plan(offsets: np.ndarray, pairs: np.ndarray, counts: Counts) -> Plan:
    """For a graph's `offsets` (nodes + 1,) and its label `pairs` (entries, 2), grouped by edge."""
    nodes = len(offsets) - 1
    sizes = np.diff(offsets)
    owner = owners(offsets)
    ends = owner[pairs]
    children, parents = _directed(ends[run_starts(ends[:, 0], ends[:, 1])], sizes)
    own, conditional = _counting_numbers(children, parents, nodes, counts)
    parts = np.bincount(children, minlength=nodes) + (own > 0)
    batch = 2 * _depths(children, parents, parts > 1) + (sizes == 2)
    order = np.argsort(batch, kind="stable")
    rank = np.argsort(order)
    batches = run_starts(batch[order])

    child, parent = np.where(batch[ends[:, 0]] > batch[ends[:, 1]], pairs.T[::-1], pairs.T)
    source = np.argsort(rank[owner[child]] * len(owner) + parent, kind="stable")
    child = child[source]
    parent = parent[source]
    entry_start = np.append(run_starts(owner[child], parent), len(child))
    entry_column = owners(entry_start)
    column_label = parent[entry_start[:-1]]
    edge_start = run_starts(owner[child[entry_start[:-1]]], owner[column_label])

    part_start = offsets_of(parts[order])
    node = order[owners(part_start)]
    is_own = np.zeros(len(node), bool)
    is_own[part_start[1:] - 1] = own[order] > 0
    columns = np.zeros(len(node), np.int64)
    columns[~is_own] = np.diff(np.append(edge_start, len(column_label)))
    column_start = offsets_of(columns)
    slot_start = offsets_of(sizes[node])
    column_part = owners(column_start)
    shift_start = offsets_of(np.where(sizes == 2, 1, sizes * (parts > 1))[node])
    shift_part = owners(shift_start)
    indices = {
        "batch_start": np.append(batches, nodes),
        "first_label": offsets[order],
        "size": sizes[order],
        "part_start": part_start,
        "slot_start": slot_start,
        "shift_start": shift_start,
        "shift_label": (offsets[node] - shift_start[:-1])[shift_part] + np.arange(len(shift_part)),
        "column_start": column_start,
        "column_part": column_part,
        "column_label": column_label,
        "entry_start": entry_start,
        "entry_column": entry_column,
        "entry_slot": slot_start[column_part[entry_column]] + child - offsets[owner[child]],
        "entry_source": offsets[-1] + source,
    }
    return Plan(
        settled=int((batch[order[batches]] < 2 * nodes).sum()),
        counts=np.where(is_own, own[node], conditional[node]),
        **{name: values.astype(np.uint32) for name, values in indices.items()},
    )
