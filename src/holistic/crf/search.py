"""The labelling of highest score, with a proof or a bound."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from holistic.crf.branching import SIZE_AN_EFFORT, Found, branch_and_bound
from holistic.crf.exact import Costs, ExactScores
from holistic.crf.graph import Graph
from holistic.crf.scale import WIDEST, Scale, measure

EFFORT = 20_000
_FIRST_CAP = 100
"""Huge costs are first capped at this many times the greatest ordinary one."""
_TIGHTER = 1000
"""A search is repeated if its result allows a cap that is smaller by this factor."""
_EXACT_SIZE_AN_EFFORT = SIZE_AN_EFFORT // 20
"""Exact costs take about as long as 20 sweeps."""


@dataclass(frozen=True)
class Solution:
    """A labelling, its score, and a bound on the best score. They are equal when it is proven."""

    labels: np.ndarray
    score: float
    bound: float

    @property
    def gap(self) -> float:
        """How much better another labelling may be."""
        return 0.0 if self.bound == self.score else self.bound - self.score


class _ExactSearch:
    """Branch and bound for a wide graph, in which floating point only ever sees capped costs.

    A branch is settled if the best labelling under a small cap pays no capped cost. Otherwise the
    node that pays most is decided, which moves that cost into the branch's ceiling.
    """

    def __init__(self, graph: Graph, scale: Scale, effort: int) -> None:
        self._graph = graph
        self._scores = ExactScores(graph)
        self._grain = self._scores.in_units(scale.grain)
        self._effort = effort
        self.labels = np.zeros(0, np.int64)
        self._best: int | None = None

    @property
    def _to_beat(self) -> int:
        forbidden = self._scores.floor - 1
        return forbidden if self._best is None else max(self._best, forbidden)

    def _search(self, costs: Costs, cap: int, effort: int) -> tuple[Found, int]:
        """Search under a cap and keep any better labelling. Returns also an exact bound."""
        graph = costs.capped(cap)
        scale = measure(graph)._replace(grain=min(self._grain, cap) / cap)
        found = branch_and_bound(graph, scale, effort)
        self._effort -= effort - found.effort_left
        score = costs.ceiling - costs.paid(found.labels)[0]
        if self._best is None or score > self._best:
            self._best = score
            chosen = np.flatnonzero(costs.alive)[costs.offsets[:-1] + found.labels]
            self.labels = chosen - self._graph.offsets[:-1]
        capped_bound = Fraction(graph.score(found.labels) + found.gap + 2 * found.tolerance)
        return found, costs.ceiling + min(math.floor(cap * capped_bound), 0)

    def _explore(self, costs: Costs) -> list[tuple[np.ndarray, int]]:
        """What remains of one branch: masks of labels, each with its bound."""
        cap = _FIRST_CAP * max(costs.largest_up_to(WIDEST * self._grain), self._grain)
        found, bound = self._search(costs, cap, max(self._effort // 2, 1))
        if found.gap == 0 and costs.paid(found.labels)[1] <= cap:
            return []
        # No better labelling pays more than the best so far does, so that is cap enough.
        previous_cap = None
        while bound > self._to_beat:
            cap = 2 * (costs.ceiling - self._to_beat)
            if previous_cap is not None and (self._effort <= 0 or _TIGHTER * cap > previous_cap):
                break
            found, new_bound = self._search(costs, cap, max(self._effort, 1))
            if found.gap:
                self._effort = 0  # Deciding nodes one by one would not close that gap either.
            bound = min(bound, new_bound)
            previous_cap = cap
        if self._effort <= 0 or bound <= self._to_beat:
            return [(costs.alive, bound)]
        node = costs.paid(found.labels)[2]
        own = np.flatnonzero(costs.alive)[costs.offsets[node] : costs.offsets[node + 1]]
        with_label = costs.alive.copy()
        with_label[own] = own == own[found.labels[node]]
        without_label = costs.alive.copy()
        without_label[own[found.labels[node]]] = False
        return [(without_label, bound), (with_label, bound)]

    def run(self) -> float:
        """Find the `labels`, and return their gap."""
        size = len(self._graph.terms.value)
        stack = self._explore(self._scores.costs(np.ones(len(self._graph.unaries), bool)))
        while stack and self._effort > 0:
            alive, bound = stack.pop()
            if bound > self._to_beat:
                self._effort -= 1 + size // _EXACT_SIZE_AN_EFFORT
                costs = self._scores.costs(alive)
                if costs.ceiling > self._to_beat:
                    stack += self._explore(costs)
        gap = max((bound - self._to_beat for _, bound in stack), default=0)
        return max(self._scores.as_float(gap), math.ulp(0)) if gap > 0 else 0.0


def solve(graph: Graph, effort: int = EFFORT) -> Solution:
    """The labelling of highest score (MAP), by TRW-S (Kolmogorov) inside branch and bound.

    Args:
        graph: scores of any sizes. Where they are far apart, they are summed exactly.
        effort: the most search nodes. On a large graph, each sweep also counts as one for every
            20,000 labels and table entries.

    Returns:
        A label for each node. If the search ended without a proof, `bound` is above `score`.
    """
    scale = measure(graph)
    if scale.is_wide:
        search = _ExactSearch(graph, scale, effort)
        gap = search.run()
        labels = search.labels
    else:
        labels, gap, _, _ = branch_and_bound(graph, scale, effort)
    score = graph.score(labels)
    if gap == 0:
        return Solution(labels, score, score)
    # Rounded up, or a large score would absorb a small gap.
    bound = math.nextafter(score + gap, math.inf) if score > -math.inf else math.inf
    return Solution(labels, score, bound)
