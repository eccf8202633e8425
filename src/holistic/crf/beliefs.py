"""Marginals by convergent convex message passing.

A node's scores are split among its parts (see `plan`), and messages shift them between parts. For
any messages, a pass towards the parents bounds the log-partition function from above, and a pass
back gives each part's belief. Updates move the parts' beliefs together, accelerated by L-BFGS, and
are accepted only if the bound falls.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from holistic.crf.graph import Graph
from holistic.crf.plan import Counts, Plan, make_plan
from holistic.jit import kernel, vector_kernel

_MEMORY = 6
_TINY = 1e-9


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


class _State(NamedTuple):
    scaled: np.ndarray  # Each entry's value over its part's temperature.
    excess: np.ndarray  # exp(scaled) - 1.
    log_local: np.ndarray  # Each part's distribution where no entry applies.
    local: np.ndarray
    log_ratio: np.ndarray  # Each column's partition function, relative to that.
    inverse: np.ndarray  # 1 / ratio, or 0 where only logarithms are accurate.
    scratch: np.ndarray


@kernel
def _pass_up(
    plan: Plan, state: _State, span: tuple[int, int], shifts: np.ndarray, scores: np.ndarray
) -> float:
    """Sum out the nodes in `span` of the order, adding to their parents' `scores`."""
    offsets, order, _, part_start, counts, shift_start, column_start = plan[:7]
    column_label, entry_start, entry_label, _ = plan[7:]
    scaled, excess, log_local, local, log_ratio, inverse, scratch = state
    total = 0.0
    for position in range(span[0], span[1]):
        start = offsets[order[position]]
        size, whole = offsets[order[position] + 1] - start, 0.0
        for part in range(part_start[position], part_start[position + 1]):
            whole += counts[part]
            for label in range(size):
                scores[start + label] -= shifts[shift_start[part] + label]
        for part in range(part_start[position], part_start[position + 1]):
            heat, base, top, mass = counts[part], shift_start[part], -np.inf, 0.0
            for label in range(size):
                value = scores[start + label] / whole + shifts[base + label] / heat
                log_local[base + label], top = value, max(top, value)
            for slot in range(base, base + size):
                local[slot] = 1.0 if log_local[slot] == top else np.exp(log_local[slot] - top)
                mass += local[slot]
            top += np.log(mass)
            total += heat * top
            for slot in range(base, base + size):
                log_local[slot] -= top
                local[slot] /= mass
            for column in range(column_start[part], column_start[part + 1]):
                ratio = 1.0
                for entry in range(entry_start[column], entry_start[column + 1]):
                    ratio += local[base + entry_label[entry]] * excess[entry]
                if 1e-5 < ratio < 1e100:
                    log_ratio[column], inverse[column] = np.log(ratio), 1 / ratio
                else:
                    for label in range(size):
                        scratch[label] = log_local[base + label]
                    for entry in range(entry_start[column], entry_start[column + 1]):
                        scratch[entry_label[entry]] += scaled[entry]
                    top, mass = -np.inf, 0.0
                    for label in range(size):
                        top = max(top, scratch[label])
                    for label in range(size):
                        mass += np.exp(scratch[label] - top)
                    log_ratio[column], inverse[column] = top + np.log(mass), 0.0
                scores[column_label[column]] += heat * log_ratio[column]
    return total


@kernel
def _pass_down(
    plan: Plan,
    state: _State,
    span: tuple[int, int],
    beliefs: np.ndarray,
    gradient: np.ndarray,
    rates: np.ndarray,
) -> float:
    """Fill `beliefs` (labels, then entries) and the messages' gradient; return its largest size.

    `-rates * gradient` is the step that would match each part's belief to its node's.
    """
    offsets, order, _, part_start, counts, shift_start, column_start = plan[:7]
    column_label, entry_start, entry_label, entry_source = plan[7:]
    scaled, excess, log_local, local, log_ratio, inverse, scratch = state
    residual = 0.0
    for position in range(span[1] - 1, span[0] - 1, -1):
        start = offsets[order[position]]
        size, whole = offsets[order[position] + 1] - start, 0.0
        for label in range(size):
            beliefs[start + label] = 0.0
        for part in range(part_start[position], part_start[position + 1]):
            base, plain = shift_start[part], 1.0
            for label in range(size):
                gradient[base + label] = 0.0
            for column in range(column_start[part], column_start[part + 1]):
                parent = beliefs[column_label[column]]
                plain += parent * (inverse[column] - 1)
                if inverse[column] > 0:
                    for entry in range(entry_start[column], entry_start[column + 1]):
                        joint = parent * inverse[column] * local[base + entry_label[entry]]
                        gradient[base + entry_label[entry]] += joint * excess[entry]
                        beliefs[offsets[-1] + entry_source[entry]] = joint * (excess[entry] + 1)
                    continue
                for label in range(size):
                    scratch[label] = log_local[base + label] - log_ratio[column]
                for entry in range(entry_start[column], entry_start[column + 1]):
                    scratch[entry_label[entry]] += scaled[entry]
                for label in range(size):
                    scratch[label] = parent * np.exp(scratch[label])
                    gradient[base + label] += scratch[label]
                for entry in range(entry_start[column], entry_start[column + 1]):
                    beliefs[offsets[-1] + entry_source[entry]] = scratch[entry_label[entry]]
            whole += counts[part]
            for label in range(size):
                belief = max(gradient[base + label] + plain * local[base + label], 0.0)
                gradient[base + label] = belief
                beliefs[start + label] += counts[part] * belief
        for label in range(size):
            beliefs[start + label] /= whole
        for part in range(part_start[position], part_start[position + 1]):
            for label in range(size):
                slot, mean = shift_start[part] + label, beliefs[start + label] + _TINY
                ratio = (gradient[slot] + _TINY) / mean
                slope = 2 / (1 + ratio) if 0.5 < ratio < 2 else np.log(ratio) / (ratio - 1)
                rates[slot] = counts[part] * slope / mean
                gradient[slot] -= beliefs[start + label]
                residual = max(residual, abs(gradient[slot]))
    return residual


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


@kernel
def _direction(
    gradient: np.ndarray, rates: np.ndarray, history: np.ndarray, curvature: np.ndarray, count: int
) -> np.ndarray:
    """The L-BFGS two-loop recursion over (step, change of gradient) pairs. Subtract the result."""
    direction, shares = gradient.copy(), np.empty(_MEMORY)
    for age in range(count - 1, max(count - _MEMORY, 0) - 1, -1):
        slot = age % _MEMORY
        shares[slot] = _dot(history[slot, 0], direction) / curvature[slot]
        _add(direction, -shares[slot], history[slot, 1])
    for index in range(len(direction)):
        direction[index] *= rates[index]
    for age in range(max(count - _MEMORY, 0), count):
        slot = age % _MEMORY
        correction = shares[slot] - _dot(history[slot, 1], direction) / curvature[slot]
        _add(direction, correction, history[slot, 0])
    return direction


@kernel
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
    labels, columns = plan.offsets[-1], len(plan.column_label)
    scaled, excess = np.empty(len(plan.entry_label)), np.empty(len(plan.entry_label))
    for part in range(len(plan.counts)):
        first, last = plan.column_start[part], plan.column_start[part + 1]
        for entry in range(plan.entry_start[first], plan.entry_start[last]):
            scaled[entry] = scores[labels + plan.entry_source[entry]] / plan.counts[part]
            repeated = entry > 0 and scaled[entry] == scaled[entry - 1]
            excess[entry] = excess[entry - 1] if repeated else np.exp(scaled[entry]) - 1
    log_local, local, gradient, rates = np.zeros((4, len(shifts)))
    state = _State(
        scaled, excess, log_local, local, np.empty(columns), np.empty(columns), np.empty(labels)
    )
    leaves, core = (np.int64(0), plan.settled), (plan.settled, len(plan.order))
    unaries = scores[:labels].copy()
    constant = _pass_up(plan, state, leaves, shifts, unaries)
    bound = _pass_up(plan, state, core, shifts, unaries.copy())
    residual = _pass_down(plan, state, core, beliefs, gradient, rates)

    free = plan.shift_start[plan.part_start[plan.settled]]
    moving, slopes = shifts[free:], gradient[free:]
    history, curvature = np.empty((_MEMORY, 2, len(moving))), np.empty(_MEMORY)
    count = np.int64(0)
    for _ in range(sweeps):
        if residual < tolerance:
            break
        direction = _direction(slopes, rates[free:], history, curvature, count)
        descent, step, trial = _dot(direction, slopes), 1.0, np.inf
        while descent > 0 and step > 1e-6:
            _add(moving, -step, direction)
            trial = _pass_up(plan, state, core, shifts, unaries.copy())
            if trial <= bound - 1e-4 * step * descent:
                break
            _add(moving, step, direction)
            step *= max(0.1, 0.5 * step * descent / (trial - bound + step * descent))
            trial = np.inf
        if trial == np.inf:
            if count == 0:
                break
            count *= 0
            continue
        slot, bound = count % _MEMORY, trial
        for index in range(len(moving)):
            history[slot, 0, index] = -step * direction[index]
            history[slot, 1, index] = -slopes[index]
        residual = _pass_down(plan, state, core, beliefs, gradient, rates)
        _add(history[slot, 1], 1.0, slopes)
        curvature[slot] = _dot(history[slot, 0], history[slot, 1])
        count = (count + 1) * (curvature[slot] > 0)
    _pass_down(plan, state, leaves, beliefs, gradient, rates)
    return constant + bound, residual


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
