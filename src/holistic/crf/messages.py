"""Updates that move the parts' beliefs together, by L-BFGS. Each one lowers the bound."""

import numpy as np

from holistic.crf.passes import State, entry_beliefs, initial_state, pass_down, pass_up
from holistic.crf.plan import Plan
from holistic.jit import vector_kernel

_MEMORY = 8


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
    direction, shares, rates = state.gradient.copy(), np.empty(_MEMORY), state.rates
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
    leaves, core = range(plan.settled), range(plan.settled, len(plan.batch_start) - 1)
    constant = pass_up(plan, state, leaves, shifts, unaries)
    bound = pass_up(plan, state, core, shifts, unaries.copy())
    pass_down(plan, state, core, beliefs)
    history, curvature = np.empty((_MEMORY, 2, len(shifts))), np.empty(_MEMORY)
    slopes, count, step = state.gradient, np.int64(0), 1.0
    reach = 1 + _largest(scores[len(unaries) :])  # No message needs to move further at once.
    for _ in range(sweeps):
        if _largest(slopes) <= tolerance:
            break
        direction = _direction(plan, state, history, curvature, count)
        descent, scale = _dot(direction, slopes), min(1.0, reach / _largest(direction))
        step, trial, slot = min(2 * step, 1.0), np.inf, count % _MEMORY
        while descent > 0 and step > 1e-6 and trial == np.inf:
            tried, fall = shifts.copy(), step * scale * descent
            _add(tried, -step * scale, direction)
            trial = pass_up(plan, state, core, tried, unaries.copy())
            if not trial <= bound - 1e-4 * fall:
                step, trial = step * max(0.1, 0.5 * fall / (trial - bound + fall)), np.inf
        if trial == np.inf:
            pass_up(plan, state, core, shifts, unaries.copy())
            if count == 0:
                break
            count, step = 0 * count, 1.0
            continue
        for index in range(len(shifts)):
            history[slot, 0, index] = tried[index] - shifts[index]
            history[slot, 1, index], shifts[index] = -slopes[index], tried[index]
        bound = trial
        pass_down(plan, state, core, beliefs)
        _add(history[slot, 1], 1.0, slopes)
        curvature[slot] = _dot(history[slot, 0], history[slot, 1])
        count = (count + 1) * (curvature[slot] > 0)
    pass_down(plan, state, leaves, beliefs)
    entry_beliefs(plan, state, beliefs)
    return constant + bound, _largest(slopes)
