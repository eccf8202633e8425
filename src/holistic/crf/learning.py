"""Primal-dual learning of tied weights (Hazan and Urtasun).

The objective is convex in the weights and the messages together. Steps alternate between them:
messages resume from where they were, and the weights take a projected BFGS step.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from holistic.crf.examples import Example, checked, with_capped_constraints
from holistic.crf.objective import MOST_SWEEPS, Objective
from holistic.crf.plan import Counts
from holistic.crf.template import FIXED

__all__ = ["Example", "Learned", "Objective", "learn"]

_SWEEPS_A_STEP = 5
_MEMORY = 15
"""How many past steps inform the inverse Hessian."""
_LOOSEST_BELIEFS = 0.03
_DAMPING = 3
"""Where examples say nothing, a step changes a weight by at most `(1 + |weight|) / 3`."""
_LEAST_CURVATURE = 1e-6
_STEP_LENGTHS = 0.3 ** np.arange(8)
_SUFFICIENT_DECREASE = 1e-4
"""Armijo's condition: a step must gain this share of what its gradient predicts."""
_CURVATURE_CONDITION = 1e-3
"""A step informs the Hessian only if it flattened the slope by this share."""
_MANY_EXAMPLES = 1000
_PILOT_STRIDE = 8
"""With so many examples, learning starts from the weights that one in eight of them give."""
_USUAL_UNITS = (1e-4, 1e4)
"""The constants above suit weights of these sizes. Others are rescaled."""


@dataclass(frozen=True)
class Learned:
    """The `weights`, and whether they `converged`.

    `objectives`, `path` and `seconds` hold the objective, weights and time after each step on all
    the examples.
    """

    weights: np.ndarray
    converged: bool
    objectives: np.ndarray
    path: np.ndarray
    seconds: np.ndarray


def _bounded_step(inverse: np.ndarray, gradient: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """The minimum of the quadratic model among steps of at least `lowest`, through its dual."""
    from scipy.optimize import nnls  # Slow to import, and inference does not need it.

    step = -inverse @ gradient
    bounded = np.isfinite(lowest)
    if (step >= lowest).all():
        return step
    root = np.linalg.cholesky(inverse[bounded][:, bounded])
    multipliers, _ = nnls(root.T, np.linalg.solve(root, (lowest - step)[bounded]))
    return step + inverse[:, bounded] @ multipliers


def _inverse_hessian(
    rows: np.ndarray, diagonal: np.ndarray, history: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """BFGS updates of a first guess that costs nothing: the spread of the examples' gradients.

    Their mean counts as one more, since a single example has no spread. `history` holds pairs of a
    step and its change of the gradient.
    """
    count = max(len(rows), 1)
    spread = rows - rows.sum(axis=0) / count * (1 - count**-0.5)
    inverse = np.linalg.inv(spread.T @ spread + np.diag(diagonal))
    for moved, change in history:
        predicted = inverse @ change
        curvature = moved @ change
        half = ((1 + change @ predicted / curvature) * moved / 2 - predicted) / curvature
        inverse += np.outer(half, moved) + np.outer(moved, half)
    return inverse


def _units(examples: Sequence[Example], weights: int, epsilon: float) -> np.ndarray:
    """The size at which each weight's largest feature scores `epsilon`, or 1 if that is usual."""
    largest = np.zeros(weights)
    for example in examples:
        template = example.template
        learned = (template.weight != FIXED) & (template.weight < weights)
        np.maximum.at(largest, template.weight[learned], np.abs(template.feature[learned]))
    units = epsilon / np.where(largest > 0, largest, epsilon)
    return np.where((units < _USUAL_UNITS[0]) | (units > _USUAL_UNITS[1]), units, 1.0)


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
    """Minimise `Objective` plus `l2 / 2 * (weights - initial)**2` (Hazan and Urtasun).

    Args:
        examples: with hidden nodes the objective is not convex, so `initial` may matter.
        initial: where the weights start and what they are pulled towards, (weights,).
        l2: the strength of that pull, for all weights or for each.
        lower: the least value, for all weights or for each.
        epsilon: the temperature: 1 is a CRF's likelihood, and towards 0 a structured SVM.
        counts: the counting numbers, as for `marginals`.
        tolerance: it has converged when the last step gained, and the next is predicted to gain,
            about this share of the objective or less.
        steps: the most steps.
    """
    began = time.perf_counter()
    start = np.array(initial, float)
    if not 0 < epsilon < np.inf:
        raise ValueError("epsilon must be positive")
    if start.ndim != 1 or not np.isfinite(start).all() or not (np.asarray(l2) >= 0).all():
        raise ValueError("initial must be a 1-D array of finite weights, and l2 not negative")
    prepared = (with_capped_constraints(checked(e, len(start)), start, epsilon) for e in examples)
    objective = Objective(prepared, len(start), epsilon, counts)
    # From here on, each weight is measured in its unit.
    units = _units(examples, len(start), epsilon)
    centre = start / units
    penalty = np.asarray(l2, float) * units**2
    floor = np.asarray(lower, float) / units
    belief_tolerance = min(_LOOSEST_BELIEFS, 3 * tolerance**0.5)
    sweeps = _SWEEPS_A_STEP

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, rows = objective(weights * units, belief_tolerance, sweeps)
        rows = rows * units
        pull = penalty * (weights - centre)
        return value + pull @ (weights - centre) / 2, rows.sum(axis=0) + pull, rows

    weights = np.maximum(centre, floor)
    if len(examples) >= _MANY_EXAMPLES:
        drawn = np.random.default_rng(0).permutation(len(examples))[::_PILOT_STRIDE]
        pilot = learn(
            [examples[index] for index in drawn],
            start,
            l2=np.asarray(l2) / _PILOT_STRIDE,
            lower=lower,
            epsilon=epsilon,
            counts=counts,
            tolerance=_PILOT_STRIDE * tolerance,
            steps=steps,
        )
        weights = np.maximum(pilot.weights / units, floor)
    value, gradient, rows = evaluate(weights)
    history: list[tuple[np.ndarray, np.ndarray]] = []
    trace = [(value, weights * units, time.perf_counter() - began)]
    converged = False
    gain = np.inf
    for _ in range(steps):
        objective.keep_messages()
        # Few examples leave directions without spread. Damping keeps steps in them short.
        damping = _DAMPING * np.abs(gradient) / (1 + np.abs(weights))
        diagonal = penalty + damping + _LEAST_CURVATURE * min(epsilon, 1)
        inverse = _inverse_hessian(rows / epsilon**0.5, diagonal, history[-_MEMORY:])
        step = _bounded_step(inverse, gradient, floor - weights)
        predicted_gain = -gradient @ step
        negligible = tolerance * abs(value)
        if converged := bool(predicted_gain <= negligible and gain <= 3 * negligible):
            break
        longest = 1 / max(1, np.abs(step).max() / (1 + np.abs(weights).max()))
        for length in longest * _STEP_LENGTHS:
            trial = np.maximum(weights + length * step, floor)
            new_value, new_gradient, rows = evaluate(trial)
            if new_value < value - _SUFFICIENT_DECREASE * length * predicted_gain:
                break
        else:
            converged = bool(predicted_gain <= 10 * negligible)
            break
        moved = trial - weights
        change = new_gradient - gradient
        gain = value - new_value
        if length < longest / 10 or gain > 2 * length * predicted_gain:
            # The messages lag so far behind that the gradient misleads.
            sweeps = min(2 * sweeps, MOST_SWEEPS)
        elif moved @ change > -_CURVATURE_CONDITION * moved @ gradient:
            history.append((moved, change))
        weights = trial
        value = new_value
        gradient = new_gradient
        trace.append((value, weights * units, time.perf_counter() - began))
    objectives, path, seconds = map(np.array, zip(*trace, strict=True))
    return Learned(weights * units, converged, objectives, path, seconds)
