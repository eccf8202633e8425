"""Marginals by convergent convex message passing."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from holistic.crf.exact import ExactScores
from holistic.crf.graph import Graph
from holistic.crf.messages import pass_messages
from holistic.crf.plan import Counts, make_plan
from holistic.crf.scale import WIDEST, Scale, measure
from holistic.crf.search import solve

_IMPOSSIBLE = 1000
"""A labelling that trails by this many times epsilon has a probability that underflows to 0."""
_MOST_EPSILONS = 10**10
"""Sums of scores beyond this many times epsilon are rounded by enough to change a belief."""
_SEARCH_EFFORT = 2000


@dataclass(frozen=True)
class Marginals:
    """A belief for each node, which indexing and iteration also give.

    `bound` is at least epsilon times the log-partition function. `residual` is the largest
    disagreement left between two beliefs about one label.
    """

    beliefs: list[np.ndarray]
    bound: float
    residual: float

    def __getitem__(self, node: int) -> np.ndarray:
        return self.beliefs[node]

    def __len__(self) -> int:
        return len(self.beliefs)


def _propagate(
    graph: Graph, scale: Scale, epsilon: float, counts: Counts, tolerance: float, sweeps: int
) -> tuple[np.ndarray, float, float]:
    """The belief in each label, the bound and the residual."""
    # A lower temperature than this would only tell apart what floating point cannot.
    epsilon = max(epsilon, scale.largest / _MOST_EPSILONS)
    plan = make_plan(graph.offsets, graph.pairs, counts)
    scores = scale.finite(np.concatenate([graph.unaries, graph.values]), _IMPOSSIBLE * epsilon)
    shifts = np.zeros(plan.shift_start[-1])
    beliefs = np.empty(len(scores))
    bound, residual = pass_messages(plan, scores / epsilon, shifts, beliefs, tolerance, sweeps)
    return beliefs[: len(graph.unaries)], graph.constant + epsilon * bound, residual


def _propagate_capped(
    graph: Graph, scale: Scale, epsilon: float, counts: Counts, tolerance: float, sweeps: int
) -> tuple[np.ndarray, float, float]:
    """As `_propagate`, for a wide graph. Costs that no likely labelling pays are capped."""
    best = solve(graph, _SEARCH_EFFORT).labels + graph.offsets[:-1]
    scores = ExactScores(graph)
    temperature = scores.in_units(epsilon)
    alive = np.ones(len(graph.unaries), bool)
    while True:
        costs = scores.costs(alive)
        paid, greatest, _ = costs.paid((np.cumsum(alive) - 1)[best] - costs.offsets[:-1])
        cap = 2 * paid + _IMPOSSIBLE * temperature
        likely = costs.label_cost < cap
        if likely.all():
            break
        alive[alive] = likely
    if greatest > max(_MOST_EPSILONS * temperature, WIDEST * scores.in_units(scale.grain)):
        raise ValueError(
            "the best labelling that was found breaks a constraint, or pays a penalty so large "
            "that the other scores are lost beside it; its marginals cannot be computed"
        )
    capped = costs.capped(cap)
    beliefs = np.zeros(len(alive))
    in_caps = float(Fraction(epsilon) / (cap * scores.unit))
    beliefs[alive], bound, residual = _propagate(
        capped, measure(capped), in_caps, counts, tolerance, sweeps
    )
    return beliefs, scores.as_float(costs.ceiling + math.ceil(cap * Fraction(bound))), residual


def marginals(
    graph: Graph,
    epsilon: float = 1.0,
    *,
    counts: Counts = None,
    tolerance: float = 1e-4,
    sweeps: int = 2000,
) -> Marginals:
    """Beliefs about each node, under probabilities proportional to `exp(score / epsilon)`.

    Args:
        graph: the scores.
        epsilon: the temperature, in the units of the scores.
        counts: counting numbers of (nodes, edges). The default is exact on forests.
        tolerance: updates stop when beliefs about a label agree to within this probability.
        sweeps: or else after so many.

    Returns:
        For each node, a probability for each of its labels.
    """
    if not 0 < epsilon < np.inf:
        raise ValueError("epsilon must be positive; `solve` answers for epsilon = 0")
    scale = measure(graph)
    too_large = scale.is_wide and scale.largest > WIDEST * epsilon
    propagate = _propagate_capped if too_large else _propagate
    beliefs, bound, residual = propagate(graph, scale, epsilon, counts, float(tolerance), sweeps)
    ends = graph.offsets.tolist()
    return Marginals([beliefs[start:end] for start, end in pairwise(ends)], bound, residual)
