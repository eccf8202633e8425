"""Scores of very different sizes, in Python's integers, which never round.

Taking each node's and each edge's best score out leaves costs that are never negative. Offsets then
vanish, a huge reward becomes a huge cost of missing it, and huge costs can be capped. A capped
graph scores every labelling at least as high, and fits in floating point.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from holistic.crf.graph import Graph, Terms
from holistic.crf.indexing import offsets_of, owners, run_starts

_MANTISSA_BITS = 53


@dataclass(frozen=True)
class Costs:
    """A labelling's score as a `ceiling` less the costs of its labels and of its label pairs.

    `offsets`, `label_cost` and `pairs` cover the labels that are `alive` in the whole graph. Each
    pair has an `entry_cost` and an `edge`; any other pair of that edge costs its `other_cost`.
    """

    alive: np.ndarray
    offsets: np.ndarray
    label_cost: np.ndarray
    pairs: np.ndarray
    entry_cost: np.ndarray
    edge: np.ndarray
    other_cost: np.ndarray
    ceiling: int

    def capped(self, cap: int) -> Graph:
        """The graph of `-min(cost, cap) / cap`."""
        label, entry, other = (
            (np.minimum(costs, np.array(cap, object)) / cap).astype(float)
            for costs in (self.label_cost, self.entry_cost, self.other_cost)
        )
        scores = np.concatenate([-label, other[self.edge] - entry])
        return Graph.from_terms(
            self.offsets, Terms(self.pairs, np.arange(len(scores)), scores, -other)
        )

    def largest_up_to(self, limit: int) -> int:
        """The greatest cost that is at most `limit`."""
        kinds = self.label_cost, self.entry_cost, self.other_cost
        return max(costs[costs <= limit].max(initial=0) for costs in kinds)

    def paid(self, labels: np.ndarray) -> tuple[int, int, int]:
        """What a label for each node costs in all, its greatest cost, and a node that pays it."""
        chosen = np.zeros(len(self.label_cost), bool)
        chosen[self.offsets[:-1] + labels] = True
        taken = chosen[self.pairs].all(axis=1)
        edge_cost = self.other_cost.copy()
        edge_cost[self.edge[taken]] = self.entry_cost[taken]
        costs = np.concatenate([self.label_cost[chosen], edge_cost])
        first_ends = owners(self.offsets)[self.pairs[run_starts(self.edge), 0]]
        payers = np.concatenate([np.arange(len(labels)), first_ends])
        return costs.sum(), costs.max(), int(payers[costs.argmax()])


class ExactScores:
    """A graph's scores as whole multiples of one `unit`.

    A labelling scores at least `floor` unless it is forbidden, which costs `margin` at least.
    """

    def __init__(self, graph: Graph, margin: float = 0.0) -> None:
        terms = graph.terms
        values = np.concatenate([terms.value, terms.constants])
        forbidden = values == -np.inf
        mantissa, exponent = np.frexp(np.where(forbidden, 0, values))
        lowest = int(exponent.min(initial=0))
        whole = np.ldexp(mantissa, _MANTISSA_BITS).astype(np.int64).astype(object)
        whole <<= exponent - lowest
        self.unit = Fraction(2) ** (lowest - _MANTISSA_BITS)
        self.floor = -sum(map(abs, whole))
        whole[forbidden] = 4 * self.floor - 1 - self.in_units(margin)
        labels = len(graph.unaries)
        sums = np.zeros(labels + len(terms.pairs), object)
        np.add.at(sums, terms.target, whole[: len(terms.value)])
        self._offsets = graph.offsets
        self._unaries = sums[:labels]
        self._pairs = terms.pairs
        self._values = sums[labels:]
        self._constant = sum(whole[len(terms.value) :])

    def in_units(self, score: float) -> int:
        """A score in units, rounded up."""
        return math.ceil(Fraction(score) / self.unit)

    def as_float(self, units: int) -> float:
        """So many units as a score, which is infinite if it overflows."""
        try:
            return float(units * self.unit)
        except OverflowError:
            return math.inf if units > 0 else -math.inf

    def costs(self, alive: np.ndarray) -> Costs:
        """Over the labels that are `alive`. The edges of a node with only one become unaries."""
        sizes = np.add.reduceat(alive, self._offsets[:-1], dtype=np.int64)
        fixed = (sizes == 1)[owners(self._offsets)]
        first, second = self._pairs.T
        possible = alive[first] & alive[second]
        to_first = possible & fixed[second]
        to_second = possible & fixed[first] & ~fixed[second]
        unaries = self._unaries.copy()
        np.add.at(unaries, first[to_first], self._values[to_first])
        np.add.at(unaries, second[to_second], self._values[to_second])
        unaries = unaries[alive]
        offsets = offsets_of(sizes)
        owner = owners(offsets)
        best_label = np.maximum.reduceat(unaries, offsets[:-1])

        kept = possible & ~to_first & ~to_second
        pairs = (np.cumsum(alive) - 1)[self._pairs[kept]]
        values = self._values[kept]
        ends = owner[pairs]
        starts = np.append(run_starts(ends[:, 0], ends[:, 1]), len(pairs))
        edge = owners(starts)
        # Pairs without an entry score 0, unless the edge has an entry for every pair.
        complete = np.diff(starts) == sizes[ends[starts[:-1]]].prod(axis=1)
        best_pair = np.maximum.reduceat(values, starts[:-1])
        best_pair[~complete & (best_pair < 0)] = 0
        return Costs(
            alive=alive,
            offsets=offsets,
            label_cost=best_label[owner] - unaries,
            pairs=pairs,
            entry_cost=best_pair[edge] - values,
            edge=edge,
            other_cost=np.where(complete, 0, best_pair),
            ceiling=self._constant + best_label.sum() + best_pair.sum(),
        )
