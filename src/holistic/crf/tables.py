"""Dense tables as their commonest value plus the entries that differ from it.

So a Potts table of C labels costs C entries, and a table with one special entry costs 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.indexing import offsets_of
from holistic.jit import kernel

_CELLS_AT_ONCE = 2**20
"""Tables are copied in batches, since a grid's tables are often one array many times over."""


class Entries(NamedTuple):
    """Label `pairs` (entries, 2) with their `values`, and the `common` value of each table.

    An entry replaces the common value of the `table` that it belongs to.
    """

    pairs: np.ndarray
    values: np.ndarray
    table: np.ndarray
    common: np.ndarray


@kernel
def _commonest(cells: np.ndarray) -> float:
    """The finite value that most cells hold, if there is one: Boyer and Moore's majority vote."""
    common = 0.0
    lead = 0
    for value in cells:
        if lead == 0 and np.isfinite(value):
            common = value
            lead = 1
        elif lead:
            lead += 1 if value == common else -1
    return common


@kernel
def _entries(cells: np.ndarray, edges: np.ndarray, offsets: np.ndarray, table: int) -> Entries:
    """Of consecutive tables in `cells`, the first of which has the number `table`."""
    pairs = np.empty((len(cells), 2), np.int64)
    values = np.empty(len(cells))
    tables = np.empty(len(cells), np.int64)
    common = np.empty(len(edges))
    cell = count = 0
    for edge, (first, second) in enumerate(edges):
        rows = offsets[first + 1] - offsets[first]
        columns = offsets[second + 1] - offsets[second]
        common[edge] = _commonest(cells[cell : cell + rows * columns])
        for row in range(rows):
            for column in range(columns):
                if cells[cell] != common[edge]:
                    pairs[count, 0] = offsets[first] + row
                    pairs[count, 1] = offsets[second] + column
                    values[count] = cells[cell]
                    tables[count] = table + edge
                    count += 1
                cell += 1
    return Entries(pairs[:count].copy(), values[:count].copy(), tables[:count].copy(), common)


def sparse_entries(sizes: np.ndarray, edges: np.ndarray, tables: Sequence[ArrayLike]) -> Entries:
    """The entries of a table for each of `edges` (N, 2), between nodes of `sizes` labels."""
    if len(edges) and not 0 <= edges.min() <= edges.max() < len(sizes):
        raise ValueError(f"an edge refers to a node outside 0 to {len(sizes) - 1}")
    if len(edges) != len(tables):
        raise ValueError(f"there are {len(edges)} edges but {len(tables)} tables")
    if (edges[:, 0] == edges[:, 1]).any():
        raise ValueError("an edge joins a node to itself")
    arrays = [np.asarray(table) for table in tables]
    shapes = list(zip(*sizes[edges].T.tolist(), strict=True))
    if shapes != [table.shape for table in arrays]:
        bad = next(i for i, table in enumerate(arrays) if table.shape != shapes[i])
        raise ValueError(f"table {bad} has shape {arrays[bad].shape}, not {shapes[bad]}")
    offsets = offsets_of(sizes)
    step = _CELLS_AT_ONCE // int(sizes[edges].prod(axis=1).max(initial=1)) + 1
    batches = []
    for start in range(0, max(len(edges), 1), step):
        cells = np.concatenate([np.zeros(0), *arrays[start : start + step]], axis=None, dtype=float)
        batches.append(_entries(cells, edges[start : start + step], offsets, start))
    return Entries(*map(np.concatenate, zip(*batches, strict=True)))
