"""How large a graph's scores are, and so whether floating point can add them up."""

from typing import NamedTuple

import numpy as np

from holistic.crf.graph import Graph
from holistic.jit import kernel, vector_kernel

WIDEST = 100_000
"""Scores of more than this many grains would round the ordinary ones away."""
_SAFE_GRAINS = (1e-100, 1e100)
"""Outside this range, products of scores could overflow or underflow."""
_ONE = np.float64(1).view(np.int64)
_INFINITY = np.float64(np.inf).view(np.int64)


class Scale(NamedTuple):
    """The sizes of a graph's finite scores.

    `grain` is an ordinary difference between labellings, which inference must still resolve.
    `largest` is the greatest magnitude of a term, and `total` the sum of all magnitudes.
    """

    grain: float
    largest: float
    total: float

    @property
    def is_wide(self) -> bool:
        """Whether the scores need exact arithmetic."""
        safe = _SAFE_GRAINS[0] < self.grain < _SAFE_GRAINS[1]
        return self.largest > WIDEST * self.grain or not safe

    def finite(self, scores: np.ndarray, margin: float) -> np.ndarray:
        """`scores` with a penalty for -inf that exceeds all that can be gained, by `margin`."""
        if scores.min(initial=0) > -np.inf:
            return scores
        return np.maximum(scores, -(2 * self.total + margin))


@kernel
def _leads(offsets: np.ndarray, unaries: np.ndarray) -> np.ndarray:
    """How far each node's best unary is above its next lower one, where that is finite."""
    leads = np.empty(len(offsets))
    count = 0
    for node in range(len(offsets) - 1):
        best = second = -np.inf
        for label in range(offsets[node], offsets[node + 1]):
            best = max(best, unaries[label])
        for label in range(offsets[node], offsets[node + 1]):
            second = max(second, unaries[label] if unaries[label] < best else -np.inf)
        leads[count] = best - second
        count += second > -np.inf
    return leads[:count]


@vector_kernel
def _magnitudes(scores: np.ndarray) -> tuple[float, float, float, float]:
    """Of finite magnitudes: the least above 0, the greatest up to 1, the greatest, and the sum.

    Magnitudes are compared by their bits, which have the same order and vectorise.
    """
    least = _INFINITY
    fraction = greatest = np.int64(0)
    total = 0.0
    for index in range(len(scores)):
        size = np.float64(abs(scores[index]) if scores[index] > -np.inf else 0.0)
        bits = size.view(np.int64)
        least = min(least, bits if bits > 0 else _INFINITY)
        fraction = max(fraction, bits if bits <= _ONE else np.int64(0))
        greatest = max(greatest, bits)
        total += size
    found = np.array([least, fraction, greatest]).view(np.float64)
    return found[0], found[1], found[2], total


def measure(graph: Graph) -> Scale:
    """The grain is the lower quartile of the leads of nodes' best labels, or else less.

    Penalties can make up all the leads. So it is at most the greatest magnitude up to 1 or, if
    every magnitude is above 1, the least. A few tiny scores among ordinary ones do not change it.
    """
    least, fraction, largest, total = _magnitudes(graph.terms.value)
    grain = fraction or min(least, _magnitudes(graph.values)[0])
    leads = _leads(graph.offsets, graph.unaries)
    if len(leads):
        leads.sort()
        grain = min(grain, float(leads[len(leads) // 4]))
    return Scale(grain if grain < np.inf else 1.0, largest, total)
