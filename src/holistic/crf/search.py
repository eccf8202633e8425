"""The proven MAP labelling: TRW-S (Kolmogorov) inside depth-first branch and bound.

Each search node first drops dead-end labels and folds decided nodes into their neighbours. An edge
keeps messages only for the labels that its entries touch, in `slots`; all others count as 0. The
two ends of edge `e` are the halves `2e` (earlier node) and `2e + 1`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from holistic.crf.graph import Graph
from holistic.jit import kernel

EFFORT = 20_000
_TOLERANCE = 1e-9
_MOST_SWEEPS = 40
_STALL = 0.3
"""Branch once a sweep closes less than this share of the gap."""


@dataclass(frozen=True)
class Solution:
    """A labelling, its score, and a bound on the best score. They are equal when it is proven."""

    labels: np.ndarray
    score: float
    bound: float

    @property
    def gap(self) -> float:
        return 0.0 if self.bound == self.score else self.bound - self.score


class _Problem(NamedTuple):
    offsets: np.ndarray
    unaries: np.ndarray
    origin: np.ndarray  # Each label's position in the whole graph.
    pairs: np.ndarray
    values: np.ndarray
    carried: np.ndarray  # The message at each end of each entry, for a warm start.
    decided: np.ndarray  # Chosen labels of the whole graph; open nodes fill the front.
    constant: float


class _Edges(NamedTuple):
    entry_start: np.ndarray
    entry_slots: np.ndarray
    slot_start: np.ndarray
    slot_label: np.ndarray
    has_rest: np.ndarray  # Whether a half's node has labels without a slot.
    simple: np.ndarray  # Whether a half's entries are all positive, or one to a slot.
    first_half: np.ndarray  # Each node's halves on each side, as linked lists.
    next_half: np.ndarray
    touches: np.ndarray  # How many edges touch a label, on each side.
    messages: np.ndarray
    table: np.ndarray  # Room for the largest table that is not simple.


@kernel
def _restrict(problem: _Problem, alive: np.ndarray) -> _Problem:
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
    return _Problem(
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
def _owners(offsets: np.ndarray) -> np.ndarray:
    owner = np.empty(offsets[-1], np.int64)
    for node in range(len(offsets) - 1):
        for label in range(offsets[node], offsets[node + 1]):
            owner[label] = node
    return owner


@kernel
def _best_two(scores: np.ndarray, start: int, end: int) -> tuple[int, int]:
    best, second = start, -1
    for label in range(start + 1, end):
        if scores[label] > scores[best]:
            best, second = label, best
        elif second < 0 or scores[label] > scores[second]:
            second = label
    return best, second


@kernel
def _dead_ends(problem: _Problem, alive: np.ndarray) -> int:
    """Clear `alive` where a label at its best cannot beat another at its worst, and count them."""
    offsets, pairs, values = problem.offsets, problem.pairs, problem.values
    owner = _owners(offsets)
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
        safest = _best_two(lowest, offsets[node], offsets[node + 1])[0]
        for label in range(offsets[node], offsets[node + 1]):
            alive[label] = label == safest or highest[label] > lowest[safest]
            removed += not alive[label]
    return removed


@kernel
def _index_edges(problem: _Problem) -> _Edges:
    offsets, pairs, count = problem.offsets, problem.pairs, len(problem.values)
    owner = _owners(offsets)
    entry_start, entry_slots = np.zeros(count + 1, np.int64), np.empty_like(pairs)
    slot_start, slot_label = np.zeros(2 * count + 1, np.int64), np.empty(2 * count, np.int64)
    has_rest, simple = np.empty(2 * count, np.bool_), np.empty(2 * count, np.bool_)
    first_half, next_half = np.full((len(offsets), 2), -1), np.empty(2 * count, np.int64)
    touches, messages = np.zeros((len(owner), 2), np.int64), np.empty(2 * count)
    slot_of = np.full(len(owner), -1)
    edge, slots, end, largest = 0, 0, 0, 0
    while end < count:
        start, positive = end, True
        first, second = owner[pairs[start, 0]], owner[pairs[start, 1]]
        while end < count and owner[pairs[end, 0]] == first and owner[pairs[end, 1]] == second:
            positive &= problem.values[end] >= 0
            end += 1
        for side in range(2):
            half, node = 2 * edge + side, second if side else first
            for entry in range(start, end):
                label = pairs[entry, side]
                if slot_of[label] < slot_start[half]:
                    slot_of[label], slot_label[slots] = slots, label
                    messages[slots] = problem.carried[entry, side]
                    touches[label, side] += 1
                    slots += 1
                entry_slots[entry, side] = slot_of[label]
            slot_start[half + 1] = slots
            has_rest[half] = slots - slot_start[half] < offsets[node + 1] - offsets[node]
            next_half[half], first_half[node, side] = first_half[node, side], half
            simple[half] = positive or slots - slot_start[half] == end - start
        if not (simple[2 * edge] and simple[2 * edge + 1]):
            rows = slot_start[2 * edge + 1] - slot_start[2 * edge]
            largest = max(largest, rows * (slots - slot_start[2 * edge + 1]))
        edge += 1
        entry_start[edge] = end
    return _Edges(
        entry_start,
        entry_slots,
        slot_start,
        slot_label,
        has_rest,
        simple,
        first_half,
        next_half,
        touches,
        messages,
        np.empty(largest),
    )


@kernel
def _sweep(problem: _Problem, edges: _Edges, incoming: int, beliefs: np.ndarray) -> float:
    """One pass of TRW-S, forwards if `incoming` is 1 and backwards if 0. Returns the bound."""
    offsets, values, unaries = problem.offsets, problem.values, problem.unaries
    entry_start, entry_slots, slot_start, slot_label, has_rest, simple = edges[:6]
    first_half, next_half, touches, messages, table = edges[6:]
    nodes, bound = len(offsets) - 1, problem.constant
    for step in range(nodes):
        node = step if incoming else nodes - 1 - step
        for label in range(offsets[node], offsets[node + 1]):
            beliefs[label] = unaries[label]
        for side in range(2):
            half = first_half[node, side]
            while half >= 0:
                if side == incoming:
                    top, runner_up, top_slot = 0.0 if has_rest[half ^ 1] else -np.inf, -np.inf, -1
                    for slot in range(slot_start[half ^ 1], slot_start[(half ^ 1) + 1]):
                        runner_up = max(runner_up, min(top, -messages[slot]))
                        if -messages[slot] > top:
                            top, top_slot = -messages[slot], slot
                    bound += top
                    if simple[half]:
                        for slot in range(slot_start[half], slot_start[half + 1]):
                            messages[slot] = 0.0
                        for entry in range(entry_start[half >> 1], entry_start[(half >> 1) + 1]):
                            slot, source = entry_slots[entry, side], entry_slots[entry, 1 - side]
                            blocked = source == top_slot and values[entry] < 0
                            without = runner_up - top if blocked else messages[slot]
                            messages[slot] = max(without, values[entry] - messages[source] - top)
                    else:
                        # Through the table written out. No pair of slots has two entries.
                        first, other = slot_start[half], slot_start[half ^ 1]
                        rows, width = (
                            slot_start[half + 1] - first,
                            slot_start[(half ^ 1) + 1] - other,
                        )
                        for cell in range(rows * width):
                            table[cell] = 0.0
                        for entry in range(entry_start[half >> 1], entry_start[(half >> 1) + 1]):
                            slot, source = entry_slots[entry, side], entry_slots[entry, 1 - side]
                            table[(slot - first) * width + source - other] = values[entry]
                        for row in range(rows):
                            most = 0.0 if has_rest[half ^ 1] else -np.inf
                            for column in range(width):
                                most = max(
                                    most, table[row * width + column] - messages[other + column]
                                )
                            messages[first + row] = most - top
                for slot in range(slot_start[half], slot_start[half + 1]):
                    beliefs[slot_label[slot]] += messages[slot]
                half = next_half[half]
        best, second = _best_two(beliefs, offsets[node], offsets[node + 1])
        # Measured from midway, the best label's lead and the others' deficits both travel on.
        middle = (beliefs[best] + beliefs[second]) / 2
        bound += beliefs[best]
        half = first_half[node, 1 - incoming]
        while half >= 0:
            for slot in range(slot_start[half], slot_start[half + 1]):
                label = slot_label[slot]
                share = (beliefs[label] - middle) / max(touches[label, 0], touches[label, 1])
                messages[slot] -= share
                bound -= share * (label == best)
            half = next_half[half]
    return bound


@kernel
def _round(problem: _Problem, edges: _Edges, chosen: np.ndarray) -> float:
    """After a backward sweep, choose each node's label given those before it. Returns the score."""
    offsets, pairs = problem.offsets, problem.pairs
    earned, hoped = problem.unaries.copy(), np.zeros(len(problem.unaries))
    total, entry = problem.constant, 0
    for node in range(len(offsets) - 1):
        half = edges.first_half[node, 0]
        while half >= 0:
            for slot in range(edges.slot_start[half], edges.slot_start[half + 1]):
                hoped[edges.slot_label[slot]] += edges.messages[slot]
            half = edges.next_half[half]
        for label in range(offsets[node], offsets[node + 1]):
            hoped[label] += earned[label]
        best = _best_two(hoped, offsets[node], offsets[node + 1])[0]
        chosen[node] = problem.origin[best]
        total += earned[best]
        while entry < len(pairs) and pairs[entry, 0] < offsets[node + 1]:
            if pairs[entry, 0] == best:
                earned[pairs[entry, 1]] += problem.values[entry]
            entry += 1
    return total


@kernel
def _branch(problem: _Problem, beliefs: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Two masks of labels: with and without the best label of the node that matters most.

    Labels that trail by the whole gap cannot improve on the incumbent, and are in neither.
    """
    offsets = problem.offsets
    coupling, alive = np.zeros(len(beliefs)), np.empty(len(beliefs), np.bool_)
    for entry in range(len(problem.values)):
        for side in range(2):
            coupling[problem.pairs[entry, side]] += abs(problem.values[entry])
    urgency, pivot, favourite = -1.0, 0, 0
    for node in range(len(offsets) - 1):
        best, second = _best_two(beliefs, offsets[node], offsets[node + 1])
        for label in range(offsets[node], offsets[node + 1]):
            alive[label] = beliefs[best] - beliefs[label] < gap
        margin = beliefs[best] - beliefs[second]
        priority = (coupling[best] + coupling[second] + 1e-9) / (margin + gap) * alive[second]
        if priority > urgency:
            urgency, pivot, favourite = priority, node, best
    without = alive.copy()
    for label in range(offsets[pivot], offsets[pivot + 1]):
        alive[label] = label == favourite
        without[label] = label != favourite and (without[label] or urgency <= 0)
    return alive, without


@kernel
def _search(
    offsets: np.ndarray, unaries: np.ndarray, pairs: np.ndarray, values: np.ndarray, effort: int
) -> tuple[np.ndarray, float, float]:
    """The best labels found, their score, and how far the bound lies above it."""
    scale = 0.0
    for scores in (unaries, values):
        for score in scores:
            scale = max(scale, abs(score))
    tolerance, carried = _TOLERANCE * min(scale, 1 + 1e-4 * scale), np.zeros((len(values), 2))
    root = _Problem(
        offsets, unaries, np.arange(len(unaries)), pairs, values, carried, offsets[:-1].copy(), 0.0
    )
    best, best_score = root.decided, -np.inf
    stack = [(root, np.ones(len(root.unaries), np.bool_), np.inf)]
    while len(stack) and effort > 0:
        problem, alive, bound = stack.pop()
        if bound <= best_score + tolerance:
            continue
        effort -= 1
        while True:
            problem = _restrict(problem, alive)
            alive = np.empty(len(problem.unaries), np.bool_)
            if _dead_ends(problem, alive) * 30 <= len(alive):
                break
        edges, beliefs, previous = _index_edges(problem), np.empty(len(alive)), np.inf
        forward = np.inf
        for _ in range(_MOST_SWEEPS):
            forward = _sweep(problem, edges, np.int64(1), beliefs)
            current = _sweep(problem, edges, np.int64(0), beliefs)
            bound = min(bound, current)
            if bound > best_score + tolerance:
                chosen = problem.decided.copy()
                score = _round(problem, edges, chosen)
                if score > best_score:
                    best, best_score = chosen, score
            gap = bound - best_score
            if gap <= tolerance or previous - current < _STALL * gap:
                break
            previous = current
        if bound > best_score + tolerance and len(alive):
            for entry in range(len(problem.values)):
                for side in range(2):
                    problem.carried[entry, side] = edges.messages[edges.entry_slots[entry, side]]
            # The backward sweep's beliefs were each formed under a bound of at most `forward`.
            chosen_side, other_side = _branch(problem, beliefs, forward - best_score + tolerance)
            stack.append((problem, other_side, bound))
            stack.append((problem, chosen_side, bound))
    gap = 0.0
    for _, _, bound in stack:
        gap = max(gap, bound - best_score)
    labels, owner = np.empty_like(best), _owners(offsets)
    for position in best:
        labels[owner[position]] = position - offsets[owner[position]]
    return labels, best_score, gap if gap > tolerance else 0.0


def solve(graph: Graph, effort: int = EFFORT) -> Solution:
    """The labelling of highest score.

    After `effort` search nodes it returns the best so far, with a `bound` above its `score`.
    """
    labels, score, gap = _search(
        graph.offsets, graph.unaries, graph.pairs, graph.values, max(effort, 1)
    )
    score = score + graph.constant if score + graph.constant > graph.floor else -np.inf
    return Solution(labels, score, np.inf if gap and score == -np.inf else score + gap)
