"""Upper bounds on the best score by TRW-S (Kolmogorov), and labellings from its messages.

An edge has messages only for the labels that its entries touch; all others count as 0. Side 0 of
an edge is its earlier node. Edges are listed under that node, so a forward sweep pushes messages
and a backward sweep pulls them.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.problem import Problem, best_label, best_two
from holistic.jit import inlined_kernel, kernel

_POTTS, _MATCHING, _SIMPLE, _DENSE = range(4)
"""Positive entries pair consecutive labels on both sides; no label has two entries; no label on a
side has two unless all are positive; any other.
"""


class Edges(NamedTuple):
    """A problem's entries by edge, and the working arrays of a sweep."""

    edge_start: np.ndarray
    entry_start: np.ndarray
    kind: np.ndarray  # By edge and receiving side.
    width: np.ndarray  # How many labels an edge touches on each side.
    rest: np.ndarray  # On each side: 0 if some label is untouched, and else -inf.
    slot: np.ndarray  # Each entry's labels, numbered in the order that their edge meets them.
    touches: np.ndarray  # How many edges touch a label, by its side of them.
    received: np.ndarray  # The sum of their messages.
    share: np.ndarray  # What a label gives to each edge that leads onwards.
    scratch: np.ndarray


@kernel
def index_edges(problem: Problem) -> Edges:
    """Group a problem's entries by edge. An edge of one entry needs no kind, width or rest."""
    offsets = problem.offsets
    pairs = problem.pairs
    owner = problem.owner
    count = len(problem.values)
    edge_start = np.zeros(len(offsets), np.uint32)
    # There may be an edge for each entry. What is never written of these takes no memory.
    entry_start = np.empty(count + 1, np.uint32)
    entry_start[0] = 0
    kind = np.empty((count, 2), np.uint8)
    width = np.empty((count, 2), np.uint32)
    rest = np.empty((count, 2))
    slot = np.empty((count, 2), np.uint32)
    touches = np.zeros((2, len(owner)))
    received = np.zeros((2, len(owner)))
    met = np.full((len(owner), 2), -1, np.int32)
    size = np.empty(len(owner), np.uint32)
    for node in range(len(offsets) - 1):
        for label in range(offsets[node], offsets[node + 1]):
            size[label] = offsets[node + 1] - offsets[node]
    edge = 0
    end = np.uint32(0)
    largest = 0
    for node in range(len(offsets) - 1):
        while end < count and pairs[end, 0] < offsets[node + 1]:
            start = end
            other = owner[pairs[end, 1]]
            positive = consecutive = True
            while (
                end < count and pairs[end, 0] < offsets[node + 1] and owner[pairs[end, 1]] == other
            ):
                positive &= problem.values[end] >= 0
                for side in range(2):
                    consecutive &= pairs[end, side] + start == pairs[start, side] + end
                end = np.uint32(end + 1)
            if end == start + 1:
                touches[0, pairs[start, 0]] += 1
                touches[1, pairs[start, 1]] += 1
                received[0, pairs[start, 0]] += problem.messages[start, 0]
            elif positive and consecutive:
                for side in range(2):
                    for entry in range(start, end):
                        touches[side, pairs[entry, side]] += 1
                        received[side, pairs[entry, side]] += problem.messages[entry, side]
                    rest[edge, side] = 0 if end - start < size[pairs[start, side]] else -np.inf
                    kind[edge, side] = _POTTS
            else:
                for side in range(2):
                    distinct = 0
                    for entry in range(start, end):
                        label = pairs[entry, side]
                        if met[label, 0] != edge:
                            met[label, 0] = edge
                            met[label, 1] = distinct
                            distinct = distinct + 1
                            touches[side, label] += 1
                            received[side, label] += problem.messages[entry, side]
                        slot[entry, side] = met[label, 1]
                    width[edge, side] = distinct
                    rest[edge, side] = 0 if distinct < size[pairs[start, side]] else -np.inf
                    kind[edge, side] = _SIMPLE if positive or distinct == end - start else _DENSE
                if width[edge, 0] == width[edge, 1] == end - start:
                    kind[edge, 0] = kind[edge, 1] = _MATCHING
                cells = (
                    width[edge, 0] * width[edge, 1] * (max(kind[edge, 0], kind[edge, 1]) == _DENSE)
                )
                largest = max(largest, int(cells + width[edge, 0] + width[edge, 1]))
            edge += 1
            entry_start[edge] = end
        edge_start[node + 1] = edge
    share = np.empty(len(owner))
    scratch = np.empty(largest)
    return Edges(
        edge_start, entry_start, kind, width, rest, slot, touches, received, share, scratch
    )


@inlined_kernel
def _along(position: int, count: int, to: int) -> np.uint64:
    """Counting the way that the pass goes, so that the processor can fetch memory ahead of it."""
    return np.uint64(position if to else count - position - np.uint64(1))


@inlined_kernel
def _send(problem: Problem, edges: Edges, node: int, to: int) -> float:
    """Messages to one side of a node's edges to later nodes. Returns what they add to the bound."""
    pairs = problem.pairs
    values = problem.values
    messages = problem.messages
    _, entry_start, kind, width, rest, slot, _, received, share, scratch = edges
    source = 1 - to
    bound = 0.0
    first, count = edges.edge_start[node], edges.edge_start[node + 1] - edges.edge_start[node]
    for turn in range(count):
        edge = first + _along(turn, count, to)
        start, end = entry_start[edge], entry_start[edge + 1]
        if end == start + 1:
            sent = share[pairs[start, source]] - messages[start, source]
            messages[start, to] = max(sent + values[start], 0.0) - max(sent, 0.0)
            received[to, pairs[start, to]] += messages[start, to]
            bound += max(sent, 0.0)
            continue
        top = rest[edge, source]
        if kind[edge, to] == _POTTS:
            sender, receiver, size = pairs[start, source], pairs[start, to], end - start
            for position in range(size):
                step = _along(position, size, to)
                top = max(top, share[sender + step] - messages[start + step, source])
            for position in range(size):
                step = _along(position, size, to)
                sent = share[sender + step] - messages[start + step, source]
                messages[start + step, to] = gain = max(sent + values[start + step] - top, 0.0)
                received[to, receiver + step] += gain
            bound += top
            continue
        runner_up = -np.inf
        met = 0
        if kind[edge, to] == _MATCHING:
            for entry in range(start, end):
                sent = messages[entry, to] = share[pairs[entry, source]] - messages[entry, source]
                top, runner_up = max(top, sent), max(runner_up, min(top, sent))
            for entry in range(start, end):
                sent = messages[entry, to]
                other = runner_up if sent == top else top
                messages[entry, to] = max(sent + values[entry], other) - top
                received[to, pairs[entry, to]] += messages[entry, to]
            bound += top
            continue
        # The scratch holds the source's sents, then the best for each receiver, then the table.
        columns, rows = width[edge, source], width[edge, to]
        for entry in range(start, end):
            scratch[slot[entry, source]] = share[pairs[entry, source]] - messages[entry, source]
        for column in range(columns):
            top, runner_up = max(top, scratch[column]), max(runner_up, min(top, scratch[column]))
        if kind[edge, to] == _SIMPLE:
            for row in range(rows):
                scratch[columns + row] = -np.inf
            for entry in range(start, end):
                sent = scratch[slot[entry, source]]
                row = columns + slot[entry, to]
                scratch[row] = max(
                    scratch[row], sent + values[entry], runner_up if sent == top else top
                )
        else:
            table = columns + rows
            for cell in range(rows * columns):
                scratch[table + cell] = 0.0
            for entry in range(start, end):
                scratch[table + slot[entry, to] * columns + slot[entry, source]] = values[entry]
            for row in range(rows):
                most = rest[edge, source]
                for column in range(columns):
                    most = max(most, scratch[column] + scratch[table + row * columns + column])
                scratch[columns + row] = most
        for entry in range(start, end):
            messages[entry, to] = scratch[columns + slot[entry, to]] - top
            new = slot[entry, to] == met
            received[to, pairs[entry, to]] += messages[entry, to] * new
            met += new
        bound += top
    return bound


@inlined_kernel
def _share_out(
    problem: Problem, edges: Edges, node: int, onwards: int, beliefs: np.ndarray
) -> float:
    """Divide a node's beliefs among its edges on one side. Returns what it keeps for the bound."""
    start = problem.offsets[node]
    end = problem.offsets[node + 1]
    touches = edges.touches
    for label in range(start, end):
        beliefs[label] = (
            problem.unaries[label] + edges.received[0, label] + edges.received[1, label]
        )
    # Measured from midway, the best label's lead and the others' deficits both travel on.
    best, second = best_two(beliefs, start, end)
    middle = (best + second) / 2
    kept = -np.inf
    for label in range(start, end):
        edges.share[label] = (beliefs[label] - middle) / max(
            touches[0, label], touches[1, label], 1.0
        )
        kept = max(kept, beliefs[label] - edges.share[label] * touches[onwards, label])
    return kept


@kernel
def sweep(problem: Problem, edges: Edges, beliefs: np.ndarray) -> tuple[float, float]:
    """A pass forwards and one backwards, and the bound after each."""
    forward = backward = problem.constant
    edges.received[1] = 0
    for node in range(len(problem.offsets) - 1):
        forward += _share_out(problem, edges, node, 0, beliefs) + _send(problem, edges, node, 1)
    edges.received[0] = 0
    for node in range(len(problem.offsets) - 2, -1, -1):
        backward += _send(problem, edges, node, 0) + _share_out(problem, edges, node, 1, beliefs)
    return forward, backward


@kernel
def round_labels(problem: Problem, edges: Edges, chosen: np.ndarray) -> float:
    """After a sweep, choose each node's label given those before it. Returns the score."""
    offsets = problem.offsets
    pairs = problem.pairs
    later = edges.received[0]
    conditional = problem.unaries + later
    total = problem.constant
    for node in range(len(offsets) - 1):
        best = best_label(conditional, offsets[node], offsets[node + 1])
        chosen[node] = problem.origin[best]
        total += conditional[best] - later[best]
        first, last = edges.edge_start[node], edges.edge_start[node + 1]
        for entry in range(edges.entry_start[first], edges.entry_start[last]):
            conditional[pairs[entry, 1]] += problem.values[entry] * (pairs[entry, 0] == best)
    return total
