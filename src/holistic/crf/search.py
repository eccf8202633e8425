"""The proven MAP labelling: TRW-S inside depth-first branch and bound.

Each search node first drops dead-end labels and folds decided nodes into their neighbours.
"""

from dataclasses import dataclass

import numpy as np

from holistic.crf.graph import Graph
from holistic.crf.problem import Problem, best_two, dead_ends, label_owners, restrict
from holistic.crf.trws import index_edges, round_labels, sweep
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


@kernel
def _branch(problem: Problem, beliefs: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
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
        best, second = best_two(beliefs, offsets[node], offsets[node + 1])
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
    root = Problem(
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
            problem = restrict(problem, alive)
            alive = np.empty(len(problem.unaries), np.bool_)
            if dead_ends(problem, alive) * 30 <= len(alive):
                break
        edges, beliefs, previous = index_edges(problem), np.empty(len(alive)), np.inf
        forward = np.inf
        for _ in range(_MOST_SWEEPS):
            forward = sweep(problem, edges, np.int64(1), beliefs)
            current = sweep(problem, edges, np.int64(0), beliefs)
            bound = min(bound, current)
            if bound > best_score + tolerance:
                chosen = problem.decided.copy()
                score = round_labels(problem, edges, chosen)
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
    labels, owner = np.empty_like(best), label_owners(offsets)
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
