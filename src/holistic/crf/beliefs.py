"""Marginals by convergent convex message passing."""

from dataclasses import dataclass

import numpy as np

from holistic.crf.graph import Graph
from holistic.crf.messages import pass_messages
from holistic.crf.plan import Counts, make_plan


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


def marginals(
    graph: Graph,
    epsilon: float = 1.0,
    *,
    counts: Counts = None,
    tolerance: float = 1e-4,
    sweeps: int = 2000,
) -> Marginals:
    """Beliefs about each node, under probabilities proportional to `exp(score / epsilon)`.

    With the default `counts` they are exact on forests. Updates stop when beliefs agree to within
    `tolerance`, or after `sweeps`.
    """
    if not epsilon > 0:
        raise ValueError("epsilon must be positive; `solve` answers for epsilon = 0")
    plan = make_plan(graph.offsets, graph.pairs, counts)
    scores = np.concatenate([graph.unaries, graph.values]) / epsilon
    shifts, beliefs = np.zeros(plan.shift_start[-1]), np.empty(len(scores))
    bound, residual = pass_messages(plan, scores, shifts, beliefs, float(tolerance), sweeps)
    ends = graph.offsets.tolist()
    by_node = [beliefs[ends[node] : ends[node + 1]] for node in range(len(ends) - 1)]
    return Marginals(by_node, graph.constant + epsilon * bound, residual)
