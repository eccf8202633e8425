"""Updates that move the parts' beliefs together, by L-BFGS. Each one lowers the bound."""

import numpy as np

from holistic.crf.passes import entry_beliefs, pass_down, pass_up
from holistic.crf.plan import Plan
from holistic.crf.state import State, initial_state
from holistic.jit import vector_kernel

_MEMORY = 8
_SUFFICIENT_DECREASE = 1e-4
"""Armijo's condition: a step must gain this share of what its gradient predicts."""
_SHORTEST_STEP = 1e-6
_LEAST_SHRINK = 0.1
"""A rejected step shrinks to the minimum of a parabola, but by no more than this factor."""


@vector_kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@vector_kernel
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@vector_kernel
def _direction(
    plan: Plan, state: State, history: np.ndarray, curvature: np.ndarray, count: int
) -> np.ndarray:
    """The L-BFGS two-loop recursion over (step, change of gradient) pairs. Subtract the result."""
    direction = state.gradient.copy()
    shares = np.empty(_MEMORY)
    rates = state.rates
    for age in range(count - 1, max(count - _MEMORY, 0) - 1, -1):
        slot = age % _MEMORY
        shares[slot] = _dot(history[slot, 0], direction) / curvature[slot]
        _add(direction, -shares[slot], history[slot, 1])
    # A label's messages must sum to zero, so the rates apply around their own weighted mean.
    sums = np.zeros((plan.shift_label.max() + 1, 2))
    for index in range(len(rates)):
        sums[plan.shift_label[index], 0] += rates[index] * direction[index]
        sums[plan.shift_label[index], 1] += rates[index]
    for index in range(len(rates)):
        mean = sums[plan.shift_label[index], 0] / sums[plan.shift_label[index], 1]
        direction[index] = rates[index] * (direction[index] - mean)
    for age in range(max(count - _MEMORY, 0), count):
        slot = age % _MEMORY
        correction = shares[slot] - _dot(history[slot, 1], direction) / curvature[slot]
        _add(direction, correction, history[slot, 0])
    return direction


@vector_kernel
def _largest(values: np.ndarray) -> float:
    top = 0.0
    for value in values:
        top = max(top, abs(value))
    return top


@vector_kernel
def pass_messages(
    plan: Plan,
    scores: np.ndarray,
    shifts: np.ndarray,
    beliefs: np.ndarray,
    tolerance: float,
    sweeps: int,
) -> tuple[float, float]:
    """Improve the messages `shifts` in place at epsilon 1, and return the bound and residual.

    `scores` and `beliefs` hold the labels, then the entries.
    """
    state = initial_state(plan, scores)
    unaries = scores[: len(scores) - len(plan.entry_slot)].copy()
    leaves = range(plan.settled)
    core = range(plan.settled, len(plan.batch_start) - 1)
    constant = pass_up(plan, state, leaves, shifts, unaries)
    bound = pass_up(plan, state, core, shifts, unaries.copy())
    pass_down(plan, state, core, beliefs)
    history = np.empty((_MEMORY, 2, len(shifts)))
    curvature = np.empty(_MEMORY)
    gradient = state.gradient
    count = np.int64(0)
    step = 1.0
    longest_move = 1 + _largest(scores[len(unaries) :])
    for _ in range(sweeps):
        if _largest(gradient) <= tolerance:
            break
        direction = _direction(plan, state, history, curvature, count)
        descent = _dot(direction, gradient)
        scale = min(1.0, longest_move / _largest(direction))
        step = min(2 * step, 1.0)
        trial = np.inf
        slot = count % _MEMORY
        while descent > 0 and step > _SHORTEST_STEP and trial == np.inf:
            tried = shifts.copy()
            predicted = step * scale * descent
            _add(tried, -step * scale, direction)
            trial = pass_up(plan, state, core, tried, unaries.copy())
            if not trial <= bound - _SUFFICIENT_DECREASE * predicted:
                step *= max(_LEAST_SHRINK, 0.5 * predicted / (trial - bound + predicted))
                trial = np.inf
        if trial == np.inf:
            pass_up(plan, state, core, shifts, unaries.copy())
            if count == 0:
                break
            count = np.int64(0)  # Forget the history, and try the plain direction.
            step = 1.0
            continue
        for index in range(len(shifts)):
            history[slot, 0, index] = tried[index] - shifts[index]
            history[slot, 1, index] = -gradient[index]
            shifts[index] = tried[index]
        bound = trial
        pass_down(plan, state, core, beliefs)
        _add(history[slot, 1], 1.0, gradient)
        curvature[slot] = _dot(history[slot, 0], history[slot, 1])
        count = (count + 1) * (curvature[slot] > 0)
    pass_down(plan, state, leaves, beliefs)
    entry_beliefs(plan, state, beliefs)
    return constant + bound, _largest(gradient)
