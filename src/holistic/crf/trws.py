"""Upper bounds on the best score by TRW-S (Kolmogorov), and labellings from its messages.

An edge keeps messages only for the labels that its entries touch, in `slots`; all others count as
0. The two ends of edge `e` are the halves `2e` (earlier node) and `2e + 1`.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.problem import Problem, best_two, label_owners
from holistic.jit import kernel


class Edges(NamedTuple):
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
def index_edges(problem: Problem) -> Edges:
    offsets, pairs, count = problem.offsets, problem.pairs, len(problem.values)
    owner = label_owners(offsets)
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
    return Edges(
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
def sweep(problem: Problem, edges: Edges, incoming: int, beliefs: np.ndarray) -> float:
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
        best, second = best_two(beliefs, offsets[node], offsets[node + 1])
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
def round_labels(problem: Problem, edges: Edges, chosen: np.ndarray) -> float:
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
        best = best_two(hoped, offsets[node], offsets[node + 1])[0]
        chosen[node] = problem.origin[best]
        total += earned[best]
        while entry < len(pairs) and pairs[entry, 0] < offsets[node + 1]:
            if pairs[entry, 0] == best:
                earned[pairs[entry, 1]] += problem.values[entry]
            entry += 1
    return total
