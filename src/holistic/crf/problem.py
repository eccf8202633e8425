"""What is left to decide at one node of the search, and how it shrinks."""

from typing import NamedTuple

import numpy as np

from holistic.jit import kernel


class Problem(NamedTuple):
    offsets: np.ndarray
    unaries: np.ndarray
    origin: np.ndarray  # Each label's position in the whole graph.
    pairs: np.ndarray
    values: np.ndarray
    carried: np.ndarray  # The message at each end of each entry, for a warm start.
    decided: np.ndarray  # Chosen labels of the whole graph; open nodes fill the front.
    constant: float


@kernel
def restrict(problem: Problem, alive: np.ndarray) -> Problem:
    """The problem over the labels that are alive, without the nodes that have only one."""
    offsets, unaries, origin, pairs, values, carried, decided, constant = problem
    dead, fixed = -1, -2
    index = np.full(len(unaries), dead)
    new_offsets = np.zeros(len(offsets), np.int64)
    new_unaries, new_origin = np.empty(len(unaries)), np.empty(len(unaries), np.int64)
    decided = decided.copy()
    nodes, labels, still_open = 0, 0, len(offsets) - 1
    for node in range(len(offsets) - 1):
        last = 0
        for label in range(offsets[node], offsets[node + 1]):
            if alive[label]:
                index[label], last = labels, label
                new_unaries[labels], new_origin[labels] = unaries[label], origin[label]
                labels += 1
        if labels - new_offsets[nodes] == 1:
            labels, still_open = labels - 1, still_open - 1
            index[last], decided[still_open] = fixed, origin[last]
            constant += unaries[last]
        else:
            nodes += 1
            new_offsets[nodes] = labels
    new_pairs, new_carried = np.empty_like(pairs), np.empty_like(carried)
    new_values, count = np.empty_like(values), 0
    for entry in range(len(values)):
        first, second = index[pairs[entry, 0]], index[pairs[entry, 1]]
        if first == dead or second == dead:
            continue
        if first == fixed and second == fixed:
            constant += values[entry]
        elif first == fixed or second == fixed:
            new_unaries[max(first, second)] += values[entry]
        else:
            new_pairs[count, 0], new_pairs[count, 1] = first, second
            new_carried[count, 0], new_carried[count, 1] = carried[entry, 0], carried[entry, 1]
            new_values[count] = values[entry]
            count += 1
    return Problem(
        new_offsets[: nodes + 1],
        new_unaries[:labels],
        new_origin[:labels],
        new_pairs[:count],
        new_values[:count],
        new_carried[:count],
        decided,
        constant,
    )


@kernel
def label_owners(offsets: np.ndarray) -> np.ndarray:
    owner = np.empty(offsets[-1], np.int64)
    for node in range(len(offsets) - 1):
        for label in range(offsets[node], offsets[node + 1]):
            owner[label] = node
    return owner


@kernel
def best_two(scores: np.ndarray, start: int, end: int) -> tuple[int, int]:
    best, second = start, -1
    for label in range(start + 1, end):
        if scores[label] > scores[best]:
            best, second = label, best
        elif second < 0 or scores[label] > scores[second]:
            second = label
    return best, second


@kernel
def dead_ends(problem: Problem, alive: np.ndarray) -> int:
    """Clear `alive` where a label at its best cannot beat another at its worst, and count them."""
    offsets, pairs, values = problem.offsets, problem.pairs, problem.values
    owner = label_owners(offsets)
    highest, lowest = problem.unaries.copy(), problem.unaries.copy()
    seen = np.full(len(owner), -1)
    top, bottom = np.zeros(len(owner)), np.zeros(len(owner))
    for entry in range(len(values)):
        value = values[entry]
        for side in range(2):
            label, neighbour = pairs[entry, side], owner[pairs[entry, 1 - side]]
            if seen[label] != neighbour:
                seen[label], top[label], bottom[label] = neighbour, 0.0, 0.0
            if value > top[label]:
                highest[label] += value - top[label]
                top[label] = value
            elif value < bottom[label]:
                lowest[label] += value - bottom[label]
                bottom[label] = value
    removed = 0
    for node in range(len(offsets) - 1):
        safest = best_two(lowest, offsets[node], offsets[node + 1])[0]
        for label in range(offsets[node], offsets[node + 1]):
            alive[label] = label == safest or highest[label] > lowest[safest]
            removed += not alive[label]
    return removed
