"""What learning minimises, with its gradient (Hazan and Urtasun).

For each example, it is the soft maximum of score plus loss over all labellings, less the truth's
score. With hidden nodes, that is the soft maximum over the labellings that agree with the truth.
"""

from collections.abc import Iterable

import numpy as np

from holistic.crf.examples import HIDDEN, Example, checked, given_truth
from holistic.crf.messages import pass_messages
from holistic.crf.plan import Counts, make_plan
from holistic.crf.template import Template
from holistic.jit import kernel
from holistic.parallel import thread_map

MOST_SWEEPS = 500
_GRAPHS_A_TASK = 16


@kernel
def _scatter(
    vector: np.ndarray, source: np.ndarray, feature: np.ndarray, target: np.ndarray, size: int
) -> np.ndarray:
    """A sparse matrix times `vector`: `out[target] += feature * vector[source]`."""
    out = np.zeros(size)
    for term in range(len(feature)):
        out[target[term]] += feature[term] * vector[source[term]]
    return out


class _SoftMaximum:
    """`epsilon * log sum exp(score / epsilon)` over one template, with its messages.

    Weights come with a 1 at their end, for the fixed scores.
    """

    def __init__(self, template: Template, counts: Counts, weights: int, epsilon: float) -> None:
        self._plan = make_plan(template.offsets, template.pairs, counts)
        self._target = template.target.astype(np.uint32)
        self._weight = (template.weight % (weights + 1)).astype(np.uint32)
        self._feature = template.feature
        self._weights = weights + 1
        self._epsilon = epsilon
        self._size = int(template.offsets[-1]) + len(template.pairs)
        self._shifts = self._tried = np.zeros(self._plan.shift_start[-1])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Of the labels, then of the pairs."""
        return _scatter(weights, self._weight, self._feature, self._target, self._size)

    def expected_features(self, beliefs: np.ndarray) -> np.ndarray:
        return _scatter(beliefs, self._target, self._feature, self._weight, self._weights)

    def __call__(
        self, scores: np.ndarray, tolerance: float, sweeps: int
    ) -> tuple[float, np.ndarray]:
        """An upper bound on it and the beliefs, after improving a copy of the messages."""
        beliefs = np.empty_like(scores)
        self._tried = self._shifts.copy()
        scaled = scores / self._epsilon
        bound, _ = pass_messages(self._plan, scaled, self._tried, beliefs, tolerance, sweeps)
        return self._epsilon * bound, beliefs

    def keep_messages(self) -> None:
        self._shifts = self._tried


class _Summand:
    """One example's share of the objective."""

    def __init__(self, example: Example, counts: Counts, weights: int, epsilon: float) -> None:
        template = example.template
        self._free = _SoftMaximum(template, counts, weights, epsilon)
        self._clamped = None
        if (example.truth == HIDDEN).any():
            self._clamped = _SoftMaximum(given_truth(example), counts, weights, epsilon)
        chosen = example.possible
        self._observed = np.concatenate([chosen, chosen[template.pairs].all(axis=1)]).astype(float)
        self._loss = np.concatenate([example.loss, np.zeros(len(template.pairs))], axis=None)

    def __call__(self, weights: np.ndarray, tolerance: float, sweeps: int) -> np.ndarray:
        """The gradient in the weights, with the value in place of the fixed scores' one."""
        scores = self._free.scores(weights)
        soft_maximum, beliefs = self._free(scores + self._loss, tolerance, sweeps)
        if self._clamped is None:
            row = self._free.expected_features(beliefs - self._observed)
            row[-1] = soft_maximum - scores @ self._observed
            return row
        # This bound is subtracted, so its messages may not lag: they run until they agree.
        truth_score, posterior = self._clamped(
            self._clamped.scores(weights), tolerance, MOST_SWEEPS
        )
        row = self._free.expected_features(beliefs) - self._clamped.expected_features(posterior)
        row[-1] = soft_maximum - truth_score
        return row

    def keep_messages(self) -> None:
        self._free.keep_messages()
        if self._clamped is not None:
            self._clamped.keep_messages()


class Objective:
    """The sum over `examples`, as a function of so many `weights`, at temperature `epsilon`."""

    def __init__(
        self, examples: Iterable[Example], weights: int, epsilon: float, counts: Counts
    ) -> None:
        self._summands = [
            _Summand(checked(example, weights), counts, weights, epsilon) for example in examples
        ]

    def __call__(
        self, weights: np.ndarray, tolerance: float, sweeps: int
    ) -> tuple[float, np.ndarray]:
        """The value, and each example's gradient (examples, weights), after some `sweeps`."""
        padded = np.append(weights, 1.0)

        def evaluate(start: int) -> list[np.ndarray]:
            batch = self._summands[start : start + _GRAPHS_A_TASK]
            return [summand(padded, tolerance, sweeps) for summand in batch]

        batches = thread_map(evaluate, range(0, len(self._summands), _GRAPHS_A_TASK))
        rows = np.array([row for batch in batches for row in batch]).reshape(-1, len(padded))
        return float(rows[:, -1].sum()), rows[:, :-1]

    def keep_messages(self) -> None:
        """Resume from those of the last call. Those of a rejected step would mislead."""
        for summand in self._summands:
            summand.keep_messages()
