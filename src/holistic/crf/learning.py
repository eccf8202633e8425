"""Primal-dual learning of tied weights (Hazan and Urtasun).

The objective is convex in the weights and the messages together. Steps alternate between them:
messages resume from where they were, and the weights take a projected BFGS step.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.beliefs import pass_messages
from holistic.crf.graph import offsets_of, owners
from holistic.crf.plan import Counts, make_plan
from holistic.crf.template import Template
from holistic.jit import kernel
from holistic.parallel import thread_map

_GRAPHS_A_TASK = 16
_SWEEPS_A_STEP = 5
_MEMORY = 15
_MOST_SWEEPS = 500


@dataclass(frozen=True)
class Example:
    """A template, each node's true label, and optionally the loss of each label in one array.

    A node whose truth is -1 is left out, with its edges.
    """

    template: Template
    truth: np.ndarray
    loss: np.ndarray | None = None


@dataclass(frozen=True)
class Learned:
    """The `weights`, and whether they `converged`.

    `objectives`, `path` and `seconds` hold the objective, weights and time after each step.
    """

    weights: np.ndarray
    converged: bool
    objectives: np.ndarray
    path: np.ndarray
    seconds: np.ndarray


@kernel
def _scatter(
    vector: np.ndarray, source: np.ndarray, feature: np.ndarray, target: np.ndarray, size: int
) -> np.ndarray:
    out = np.zeros(size)
    for term in range(len(feature)):
        out[target[term]] += feature[term] * vector[source[term]]
    return out


class _Summand:
    """One example's share of the objective, with its messages."""

    def __init__(self, example: Example, counts: Counts, weights: int) -> None:
        template, truth = example.template, np.asarray(example.truth)
        sizes = np.diff(template.offsets)
        if truth.shape != sizes.shape or (truth >= sizes).any():
            raise ValueError("an example's truth must give each node one of its labels, or -1")
        if template.weight.max(initial=-1) >= weights:
            raise ValueError(f"a potential uses weight {template.weight.max()} of only {weights}")
        known = (truth >= 0)[owners(template.offsets)]
        linked = known[template.pairs].all(axis=1)
        kept = np.concatenate([known, linked])
        renumbered, used = np.cumsum(kept) - 1, kept[template.target]
        offsets, pairs = offsets_of(sizes[truth >= 0]), renumbered[template.pairs[linked]]
        self.plan = make_plan(offsets, pairs, counts)
        self.target = renumbered[template.target[used]].astype(np.uint32)
        self.weight = (template.weight[used] % (weights + 1)).astype(np.uint32)
        self.feature = template.feature[used]
        chosen = np.zeros(offsets[-1], bool)
        chosen[offsets[:-1] + truth[truth >= 0]] = True
        self.observed = np.concatenate([chosen, chosen[pairs].all(axis=1)]).astype(float)
        self.loss = np.zeros(len(self.observed))
        if example.loss is not None:
            self.loss[: offsets[-1]] = np.asarray(example.loss)[known]
        self.shifts = self.tried = np.zeros(self.plan.shift_start[-1])


class Objective:
    """The soft maximum of score plus loss, less the truth's score, summed over examples."""

    def __init__(
        self, examples: Sequence[Example], weights: int, epsilon: float, counts: Counts
    ) -> None:
        if not epsilon > 0:
            raise ValueError("epsilon must be positive")
        self._summands = [_Summand(example, counts, weights) for example in examples]
        self._epsilon = epsilon

    def __call__(
        self, weights: np.ndarray, tolerance: float, sweeps: int
    ) -> tuple[float, np.ndarray]:
        """The value, and each example's gradient, after improving a copy of the messages."""
        padded = np.append(weights, 1.0)

        def evaluate(item: _Summand) -> np.ndarray:
            scores = _scatter(padded, item.weight, item.feature, item.target, len(item.loss))
            beliefs, augmented = np.empty_like(scores), (scores + item.loss) / self._epsilon
            item.tried = item.shifts.copy()
            bound, _ = pass_messages(item.plan, augmented, item.tried, beliefs, tolerance, sweeps)
            row = _scatter(
                beliefs - item.observed, item.target, item.feature, item.weight, len(padded)
            )
            row[-1] = self._epsilon * bound - scores @ item.observed
            return row

        tasks = thread_map(
            lambda start: [evaluate(s) for s in self._summands[start : start + _GRAPHS_A_TASK]],
            range(0, len(self._summands), _GRAPHS_A_TASK),
        )
        rows = np.array([row for task in tasks for row in task]).reshape(-1, len(padded))
        return float(rows[:, -1].sum()), rows[:, :-1]

    def keep_messages(self) -> None:
        """Resume from those of the last call. Those of a rejected step would mislead."""
        for item in self._summands:
            item.shifts = item.tried


def _bounded_step(inverse: np.ndarray, gradient: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """The minimum of the quadratic model among steps of at least `lowest`, through its dual."""
    from scipy.optimize import nnls  # Slow to import, and inference does not need it.

    step, bounded = -inverse @ gradient, np.isfinite(lowest)
    if (step >= lowest).all():
        return step
    root = np.linalg.cholesky(inverse[bounded][:, bounded])
    pushes, _ = nnls(root.T, np.linalg.solve(root, (lowest - step)[bounded]))
    return step + inverse[:, bounded] @ pushes


def _inverse_hessian(
    rows: np.ndarray, penalty: np.ndarray, history: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """BFGS updates of a first guess that costs nothing: the spread of the examples' gradients.

    Their mean counts as one more, since a single example has no spread.
    """
    count = max(len(rows), 1)
    spread = rows - rows.sum(axis=0) / count * (1 - count**-0.5)
    inverse = np.linalg.inv(spread.T @ spread + np.diag(penalty + 1e-6))
    for moved, change in history:
        pushed, curvature = inverse @ change, moved @ change
        half = ((1 + change @ pushed / curvature) * moved / 2 - pushed) / curvature
        inverse += np.outer(half, moved) + np.outer(moved, half)
    return inverse


def learn(
    examples: Sequence[Example],
    initial: ArrayLike,
    *,
    l2: ArrayLike = 1.0,
    lower: ArrayLike = -np.inf,
    epsilon: float = 1.0,
    counts: Counts = None,
    tolerance: float = 1e-4,
    steps: int = 100,
) -> Learned:
    """Minimise `Objective` plus `l2 / 2 * (weights - initial)**2`, with weights from `lower` up.

    It has converged when the last step gained, and the next promises, about `tolerance` of the
    objective or less.
    """
    began, centre = time.perf_counter(), np.array(initial, float)
    penalty = np.broadcast_to(np.asarray(l2, float), centre.shape)
    floor = np.broadcast_to(np.asarray(lower, float), centre.shape)
    objective = Objective(examples, len(centre), epsilon, counts)
    sweeps = _SWEEPS_A_STEP

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, rows = objective(weights, min(0.03, 3 * tolerance**0.5), sweeps)
        pull = penalty * (weights - centre)
        return value + pull @ (weights - centre) / 2, rows.sum(axis=0) + pull, rows

    weights = np.maximum(centre, floor)
    value, gradient, rows = evaluate(weights)
    history: list[tuple[np.ndarray, np.ndarray]] = []
    trace, converged, gain = [(value, weights, time.perf_counter() - began)], False, np.inf
    for _ in range(steps):
        objective.keep_messages()
        # Few examples leave directions without spread. Damping keeps steps in them short.
        damping = 3 * np.abs(gradient) / (1 + np.abs(weights))
        inverse = _inverse_hessian(rows / epsilon**0.5, penalty + damping, history[-_MEMORY:])
        step = _bounded_step(inverse, gradient, floor - weights)
        promise, enough = -gradient @ step, tolerance * abs(value)
        if converged := bool(promise <= enough and gain <= 3 * enough):
            break
        longest = 1 / max(1, np.abs(step).max() / (1 + np.abs(weights).max()))
        for length in longest * 0.3 ** np.arange(8):
            trial = np.maximum(weights + length * step, floor)
            new_value, new_gradient, rows = evaluate(trial)
            if new_value < value - 1e-4 * length * promise:
                break
        else:
            converged = bool(promise <= 10 * enough)
            break
        moved, change, gain = trial - weights, new_gradient - gradient, value - new_value
        if length < 0.1 * longest or gain > 2 * length * promise:
            # The messages lag so far behind that the gradient misleads.
            sweeps = min(2 * sweeps, _MOST_SWEEPS)
        elif moved @ change > -1e-3 * moved @ gradient:
            history.append((moved, change))
        weights, value, gradient = trial, new_value, new_gradient
        trace.append((value, weights, time.perf_counter() - began))
    objectives, path, seconds = map(np.array, zip(*trace, strict=True))
    return Learned(weights, converged, objectives, path, seconds)
