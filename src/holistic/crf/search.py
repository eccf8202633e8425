"""The proven MAP labelling: TRW-S inside depth-first branch and bound.

Each search node first drops dead-end labels and folds decided nodes into their neighbours.
"""

from dataclasses import dataclass

import numpy as np

from holistic.crf.graph import Graph, owners
from holistic.crf.problem import Problem, best_label, best_two, dead_ends, restrict
from holistic.crf.trws import index_edges, round_labels, sweep
from holistic.jit import kernel

EFFORT = 20_000
_TOLERANCE = 1e-9
_MOST_SWEEPS = 40
_STALL = 0.2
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
        start, end = offsets[node], offsets[node + 1]
        (top, second), best = best_two(beliefs, start, end), best_label(beliefs, start, end)
        rival = 0.0
        for label in range(start, end):
            alive[label] = top - beliefs[label] < gap
            rival = max(rival, coupling[label] * (beliefs[label] == second))
        priority = (coupling[best] + rival + 1e-9) / (top - second + 3 * gap) * (top - second < gap)
        if priority > urgency:
            urgency, pivot, favourite = priority, node, best
    without = alive.copy()
    for label in range(offsets[pivot], offsets[pivot + 1]):
        alive[label] = label == favourite
        without[label] = label != favourite and (without[label] or urgency <= 0)
    return alive, without


@kernel
def _search(root: Problem, effort: int) -> tuple[np.ndarray, float, float]:
    """The best labels found, their score, and how far the bound lies above it."""
    scale = 0.0
    for scores in (root.unaries, root.values):
        for score in scores:
            scale = max(scale, abs(score))
    tolerance = _TOLERANCE * min(scale, 1 + 1e-4 * scale)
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
            if dead_ends(problem, alive) * 10 <= len(alive):
                break
        edges, beliefs, previous = index_edges(problem), np.empty(len(alive)), np.inf
        forward = np.inf
        for _ in range(_MOST_SWEEPS):
            forward, current = sweep(problem, edges, beliefs)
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
            # The backward sweep's beliefs were each formed under a bound of at most `forward`.
            chosen_side, other_side = _branch(problem, beliefs, forward - best_score + tolerance)
            stack.append((problem, other_side, bound))
            stack.append((problem, chosen_side, bound))
    gap = 0.0
    for _, _, bound in stack:
        gap = max(gap, bound - best_score)
    labels = np.empty(len(best), np.int64)
    for position in best:
        labels[root.owner[position]] = position - root.offsets[root.owner[position]]
    return labels, best_score, gap if gap > tolerance else 0.0


def solve(graph: Graph, effort: int = EFFORT) -> Solution:
    """The labelling of highest score.

    After `effort` search nodes it returns the best so far, with a `bound` above its `score`.
    """
    indices = graph.offsets, np.arange(len(graph.unaries)), owners(graph.offsets), graph.pairs
    offsets, origin, owner, pairs = (array.astype(np.uint32) for array in indices)
    messages, first = np.zeros(pairs.shape), offsets[:-1]
    root = Problem(offsets, graph.unaries, origin, owner, pairs, graph.values, messages, first, 0.0)
    labels, score, gap = _search(root, max(effort, 1))
    score = score + graph.constant if score + graph.constant > graph.floor else -np.inf
    return Solution(labels, score, np.inf if gap and score == -np.inf else score + gap)
