"""What is left to decide at one node of the search, and how it shrinks.

These loops multiply by conditions instead of testing them, since no processor could predict them.
"""

from typing import NamedTuple

import numpy as np

from holistic.jit import kernel


class Problem(NamedTuple):
    """A graph over the nodes that are still open, with the decided ones folded into it."""

    offsets: np.ndarray
    unaries: np.ndarray
    origin: np.ndarray  # Each label's position in the whole graph.
    owner: np.ndarray  # Each label's node in the whole graph.
    pairs: np.ndarray
    values: np.ndarray
    messages: np.ndarray  # To each end of each entry. A smaller problem starts from them.
    decided: np.ndarray  # Chosen labels of the whole graph; open nodes fill the front.
    constant: float


@kernel
def restrict(problem: Problem, alive: np.ndarray) -> Problem:
    """The problem over the labels that are alive, without the nodes that have only one."""
    offsets, unaries, origin, owner, pairs, values, messages, decided, constant = problem
    index = np.empty(len(alive), np.uint32)
    fixed = np.zeros(len(alive), np.bool_)
    kept = np.empty(len(alive) + 1, np.uint32)
    new_offsets = np.zeros(len(offsets), np.uint32)
    decided = decided.copy()
    folded = unaries.copy()
    stays = alive.copy()
    nodes = 0
    labels = 0
    still_open = len(offsets) - 1
    for node in range(len(offsets) - 1):
        for label in range(offsets[node], offsets[node + 1]):
            index[label], kept[np.uint32(labels)] = labels, label
            labels += alive[label]
        if labels - new_offsets[nodes] == 1:
            labels, still_open, last = labels - 1, still_open - 1, kept[labels - 1]
            fixed[last] = True
            stays[last] = False
            decided[still_open] = origin[last]
        else:
            nodes += 1
            new_offsets[nodes] = labels
    linked = np.empty(len(values) + 1, np.uint32)
    count = 0
    for entry in range(len(values)):
        first, second = pairs[entry, 0], pairs[entry, 1]
        linked[np.uint32(count)] = entry
        count += stays[first] & stays[second]
        if fixed[second]:
            folded[first] += values[entry]
        elif fixed[first]:
            folded[second] += values[entry]
    for label in range(len(alive)):
        if fixed[label]:
            constant += folded[label]
    new_pairs = np.empty((count, 2), np.uint32)
    new_messages = np.empty((count, 2))
    for entry in range(count):
        for side in range(2):
            new_pairs[entry, side] = index[pairs[linked[entry], side]]
            new_messages[entry, side] = messages[linked[entry], side]
    return Problem(
        new_offsets[: nodes + 1],
        folded[kept[:labels]],
        origin[kept[:labels]],
        owner[kept[:labels]],
        new_pairs,
        values[linked[:count]],
        new_messages,
        decided,
        constant,
    )


@kernel
def best_two(scores: np.ndarray, start: int, end: int) -> tuple[float, float]:
    """The two highest of `scores[start:end]`."""
    best = second = -np.inf
    for label in range(start, end):
        best, second = max(best, scores[label]), max(second, min(best, scores[label]))
    return best, second


@kernel
def best_label(scores: np.ndarray, start: int, end: int) -> np.uint32:
    """The position of the first highest of `scores[start:end]`."""
    best = np.uint32(start)
    top = scores[start]
    for label in range(start, end):
        best = np.uint32(label) if scores[label] > top else best
        top = max(top, scores[label])
    return best


@kernel
def dead_ends(problem: Problem, alive: np.ndarray) -> int:
    """Clear `alive` where a label at its best cannot beat another at its worst, and count them."""
    offsets = problem.offsets
    pairs = problem.pairs
    values = problem.values
    owner = problem.owner
    highest = problem.unaries.copy()
    lowest = problem.unaries.copy()
    seen = np.full(len(owner), -1, np.int32)
    extremes = np.zeros((len(owner), 2))
    for entry in range(len(values)):
        for side in range(2):
            label = pairs[entry, side]
            neighbour = owner[pairs[entry, 1 - side]]
            same = seen[label] == neighbour
            seen[label] = neighbour
            top, bottom = extremes[label, 0] * same, extremes[label, 1] * same
            extremes[label, 0] = max(top, values[entry])
            extremes[label, 1] = min(bottom, values[entry])
            highest[label] += extremes[label, 0] - top
            lowest[label] += extremes[label, 1] - bottom
    for node in range(len(offsets) - 1):
        safest = best_label(lowest, offsets[node], offsets[node + 1])
        for label in range(offsets[node], offsets[node + 1]):
            alive[label] = highest[label] > lowest[safest]
        alive[safest] = True
    return len(alive) - int(np.count_nonzero(alive))
