"""TRW-S inside depth-first branch and bound, in floating point.

Each search node first drops dead-end labels and folds decided nodes into their neighbours.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.graph import Graph
from holistic.crf.indexing import owners
from holistic.crf.problem import Problem, best_label, best_two, dead_ends, restrict
from holistic.crf.scale import Scale
from holistic.crf.trws import index_edges, round_labels, sweep
from holistic.jit import kernel

SIZE_AN_EFFORT = 20_000
"""A sweep costs one unit of effort for each so many labels and entries, and a search node one."""
_RESTRICTIONS_A_SWEEP = 4
"""Rebuilding a problem is this many times as quick as a sweep."""
_UNLIMITED = 2**62
_RESOLUTION = 1e-9
"""Labellings whose scores differ by less than this share of the grain count as tied."""
_ROUNDING = 4e-15
"""And so do those within this share of all the scores' magnitudes, which sums may lose."""
_MOST_SWEEPS = 40
_STALL = 0.2
"""Branch once a sweep closes less than this share of the gap."""
_LARGE = 500_000
"""Deciding one node does little for a problem of more labels and entries, so it sweeps on."""
_LARGE_STALL = 0.01
_HOPELESS = 0.75
"""The search of a large problem ends if its bound cannot rule out all but this share of labels."""
_EXPANDED = 100_000
"""A graph of more labels and entries keeps half of the effort for expansion moves."""
_MOST_KEPT = 3_000_000
"""The labels and entries, of about 32 bytes each, that waiting branches may hold copies of."""
_NODES_AN_ENTRY = 8
"""A copy also has a label for each node of the whole graph. So many weigh as one entry."""
_WORTH_RESTRICTING = 0.1
"""The problem is rebuilt when more than this share of its labels are dead ends."""
_LARGE_WORTH_RESTRICTING = 0.5
"""A large one's copy takes new memory, and its Potts edges lose their regular form."""


class Found(NamedTuple):
    """The best `labels`. No labelling scores more than `gap + tolerance` above them."""

    labels: np.ndarray
    gap: float
    tolerance: float
    effort_left: int


@kernel
def _size(problem: Problem) -> int:
    return len(problem.unaries) + len(problem.values)


@kernel
def _is_as_restricted(problem: Problem, alive: np.ndarray) -> bool:
    """Whether `restrict` would only copy it, as it would most whole graphs."""
    return bool(alive.all() and (np.diff(problem.offsets) > 1).all())


@kernel
def _branch(problem: Problem, beliefs: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Two masks of labels: with and without the best label of the node that matters most.

    That node has the greatest `coupling of its two best labels / (their difference + 3 * gap)`.
    Labels that trail by the whole gap cannot improve on the incumbent, and are in neither mask.
    """
    offsets = problem.offsets
    coupling = np.zeros(len(beliefs))
    alive = np.empty(len(beliefs), np.bool_)
    for entry in range(len(problem.values)):
        for side in range(2):
            coupling[problem.pairs[entry, side]] += abs(problem.values[entry])
    highest_priority = -1.0
    pivot = pivot_label = 0
    for node in range(len(offsets) - 1):
        start, end = offsets[node], offsets[node + 1]
        top, second = best_two(beliefs, start, end)
        best = best_label(beliefs, start, end)
        rival = 0.0
        for label in range(start, end):
            alive[label] = top - beliefs[label] < gap
            rival = max(rival, coupling[label] * (beliefs[label] == second))
        lead = top - second
        priority = (coupling[best] + rival + _RESOLUTION * gap) / (lead + 3 * gap) * (lead < gap)
        if priority > highest_priority:
            highest_priority = priority
            pivot, pivot_label = node, best
    without = alive.copy()
    for label in range(offsets[pivot], offsets[pivot + 1]):
        alive[label] = label == pivot_label
        without[label] = label != pivot_label and (without[label] or highest_priority <= 0)
    return alive, without


@kernel
def _mask_of(ancestor: Problem, root: Problem, problem: Problem, alive: np.ndarray) -> np.ndarray:
    """A mask of `problem`'s labels as one of an ancestor's, which stands for it without a copy."""
    mask = np.zeros(len(root.unaries), np.bool_)
    for node in range(len(problem.offsets) - 1, len(problem.decided)):
        mask[problem.decided[node]] = True
    for label in range(len(alive)):
        mask[problem.origin[label]] = alive[label]
    return mask[ancestor.origin]


@kernel
def _search(
    root: Problem, allowed: np.ndarray, tolerance: float, effort: int, most_kept: int
) -> tuple[np.ndarray, float, float, int]:
    """The best `allowed` labels found, their score, their gap, and the effort left."""
    best = root.decided
    best_score = -np.inf
    open_bound = -np.inf  # Of a branch that was given up.
    # A waiting branch: a problem, the labels alive in it and their bound; then the last problem
    # that was kept on the way to it, and the size of all those.
    stack = [(root, allowed, np.inf, root, 0)]
    while len(stack) and effort > 0:
        problem, alive, bound, ancestor, kept = stack.pop()
        if bound <= best_score + tolerance:
            continue
        effort -= 1
        while True:
            effort -= _size(problem) // (_RESTRICTIONS_A_SWEEP * SIZE_AN_EFFORT)
            if not _is_as_restricted(problem, alive):
                problem = restrict(problem, alive)
            alive = np.empty(len(problem.unaries), np.bool_)
            worth = _LARGE_WORTH_RESTRICTING if _size(problem) > _LARGE else _WORTH_RESTRICTING
            if dead_ends(problem, alive) <= worth * len(alive):
                break
        edges = index_edges(problem)
        beliefs = np.empty(len(alive))
        is_large = _size(problem) > _LARGE
        sweep_effort = _size(problem) // SIZE_AN_EFFORT
        stall = _LARGE_STALL if is_large else _STALL
        previous = forward = np.inf
        for _ in range(max(effort, 1) if is_large else _MOST_SWEEPS):
            forward, current = sweep(problem, edges, beliefs)
            effort -= sweep_effort
            bound = min(bound, current)
            if bound > best_score + tolerance:
                chosen = problem.decided.copy()
                score = round_labels(problem, edges, chosen)
                if score > best_score:
                    best, best_score = chosen, score
            gap = bound - best_score
            if gap <= tolerance or previous - current < stall * gap:
                break
            if sweep_effort and effort <= 0:
                break
            previous = current
        if bound > best_score + tolerance and len(alive):
            # The backward sweep's beliefs were each formed under a bound of at most `forward`.
            chosen_side, other_side = _branch(problem, beliefs, forward - best_score + tolerance)
            if is_large and np.count_nonzero(chosen_side) > _HOPELESS * len(alive):
                open_bound = max(open_bound, bound)
                break
            # A problem of half its ancestor's size is always kept, so that masks stay short.
            copy_size = _size(problem) + len(problem.decided) // _NODES_AN_ENTRY
            if kept + copy_size <= most_kept or 2 * _size(problem) <= _size(ancestor):
                ancestor = problem
                kept += copy_size
            else:
                other_side = _mask_of(ancestor, root, problem, other_side)
            stack.append((ancestor, other_side, bound, ancestor, kept))
            stack.append((problem, chosen_side, bound, ancestor, kept))
    gap = max(open_bound - best_score, 0.0)
    for _, _, bound, _, _ in stack:
        gap = max(gap, bound - best_score)
    labels = np.empty(len(best), np.int64)
    for position in best:
        labels[root.owner[position]] = position - root.offsets[root.owner[position]]
    return labels, best_score, gap if gap > tolerance else 0.0, effort


def root_problem(graph: Graph, scale: Scale) -> Problem:
    """The whole graph, without its constant, before any message has been sent."""
    offsets = graph.offsets.astype(np.uint32)
    return Problem(
        offsets=offsets,
        unaries=scale.finite(graph.unaries, scale.grain),
        origin=np.arange(len(graph.unaries), dtype=np.uint32),
        owner=owners(graph.offsets).astype(np.uint32),
        pairs=graph.pairs.astype(np.uint32),
        values=scale.finite(graph.values, scale.grain),
        messages=np.zeros(graph.pairs.shape),
        decided=offsets[:-1],
        constant=0.0,
    )


def _expand(
    root: Problem, labels: np.ndarray, score: float, tolerance: float, effort: int
) -> tuple[np.ndarray, float, int]:
    """Expansion moves (Boykov, Veksler and Zabih): nodes keep their label or take one other.

    Each move is a brief search over two labels a node. Returns labels, their score and effort left.
    """
    starts = root.offsets[:-1].astype(np.int64)
    sizes = np.diff(root.offsets)
    effort_a_move = 1 + _size(root) // SIZE_AN_EFFORT
    other = failures = 0
    while effort > 0 and failures < sizes.max():
        allowed = np.zeros(len(root.unaries), bool)
        allowed[starts + labels] = allowed[starts[other < sizes] + other] = True
        moved, new_score, _, left = _search(root, allowed, tolerance, effort_a_move, _MOST_KEPT)
        effort -= effort_a_move - left
        failures += 1
        if new_score > score + tolerance:
            labels, score, failures = moved, new_score, 0
        other = (other + 1) % sizes.max()
    return labels, score, effort


def branch_and_bound(graph: Graph, scale: Scale, effort: int) -> Found:
    """Search a graph whose scores floating point can add up. It does one sweep at least."""
    root = root_problem(graph, scale)
    tolerance = _RESOLUTION * scale.grain + _ROUNDING * scale.total
    effort = int(min(max(effort, 1), _UNLIMITED))
    reserve = effort // 2 if len(graph.unaries) + len(graph.values) > _EXPANDED else 0
    everything = np.ones(len(graph.unaries), bool)
    labels, score, gap, left = _search(root, everything, tolerance, effort - reserve, _MOST_KEPT)
    left += reserve
    if gap and reserve:
        labels, better, left = _expand(root, labels, score, tolerance, left)
        gap -= better - score
    return Found(labels, gap if gap > tolerance else 0.0, tolerance, left)
