"""The two passes for binary nodes, which have most of the parts, on log-odds."""

import numpy as np

from holistic.crf.elementary import exp, log
from holistic.crf.plan import Plan
from holistic.crf.state import TINY, State, log_slope
from holistic.jit import vector_kernel

_CAUTION = 0.1
"""How fast a step shortens as a part's log-odds move away from its node's."""


@vector_kernel
def _logistic(rows: np.ndarray, start: int, end: int) -> None:
    """Fill rows 1 and 2 with the softplus and the logistic function of row 0."""
    for index in range(start, end):
        odds = rows[0, index]
        small = exp(-abs(odds))
        rows[1, index] = max(odds, 0.0) + log(1 + small)
        rows[2, index] = (1.0 if odds > 0 else small) / (1 + small)


@vector_kernel
def binary_up(
    plan: Plan, state: State, batch: int, shifts: np.ndarray, scores: np.ndarray
) -> float:
    """Sum out a batch of binary nodes, adding to their parents' `scores`."""
    odds, given, entries, _ = state.binary
    counts = plan.counts
    total = 0.0
    first, last = plan.batch_start[batch], plan.batch_start[batch + 1]
    for node in range(first, last):
        start, end = plan.part_start[node], plan.part_start[node + 1]
        label = plan.first_label[node]
        own = shifts[plan.shift_start[start] : plan.shift_start[end]]
        temperature = counts[start:end]
        out = odds[0, start:end]
        rest = scores[label + 1] - scores[label]
        total_count = 0.0
        for part in range(len(own)):
            rest -= own[part]
            total_count += temperature[part]
        for part in range(len(own)):
            out[part] = rest / total_count + own[part] / temperature[part]
        total += scores[label]
    start, end = plan.part_start[first], plan.part_start[last]
    _logistic(odds, start, end)
    for part in range(start, end):
        total += counts[part] * odds[1, part]
    start, end = plan.column_start[start], plan.column_start[end]
    for column in range(start, end):
        given[0, column] = odds[0, plan.column_part[column]] + entries[1, column]
    _logistic(given, start, end)
    for column in range(start, end):
        part = plan.column_part[column]
        log_ratio = entries[0, column] + given[1, column] - odds[1, part]
        scores[plan.column_label[column]] += counts[part] * log_ratio
    return total


@vector_kernel
def binary_down(plan: Plan, state: State, batch: int, beliefs: np.ndarray) -> None:
    """A batch's beliefs from their parents', with the gradient and rates of their messages."""
    odds, given, _, moments = state.binary
    counts = plan.counts
    first, last = plan.batch_start[batch], plan.batch_start[batch + 1]
    start, end = plan.part_start[first], plan.part_start[last]
    for part in range(start, end):
        moments[0, part] = odds[2, part]
        moments[1, part] = odds[2, part] ** 2
    for column in range(plan.column_start[start], plan.column_start[end]):
        part = plan.column_part[column]
        chance = given[2, column]
        change = beliefs[plan.column_label[column]] * (chance - odds[2, part])
        moments[0, part] += change
        moments[1, part] += change * (chance + odds[2, part])
    for node in range(first, last):
        parts = range(plan.part_start[node], plan.part_start[node + 1])
        mean = total_count = 0.0
        for part in parts:
            mean += counts[part] * moments[0, part]
            total_count += counts[part]
        mean = min(max(mean / total_count, 0.0), 1.0)
        beliefs[plan.first_label[node]] = 1 - mean
        beliefs[plan.first_label[node] + 1] = mean
        for part in parts:
            moments[2, part] = mean
    shifts = slice(plan.shift_start[start], plan.shift_start[end])
    gradient = state.gradient[shifts]
    rates = state.rates[shifts]
    temperature = counts[start:end]
    own = moments[0, start:end]
    squares = moments[1, start:end]
    means = moments[2, start:end]
    for part in range(len(gradient)):
        gradient[part] = own[part] - means[part]
        on, off = max(own[part], 0.0) + TINY, max(1 - own[part], 0.0) + TINY
        scale = off * (means[part] + TINY)
        ratio = on * (1 - means[part] + TINY) / scale
        # Variance that the parent leaves open answers at the part's temperature, the rest at 1.
        # Far from agreement, that share may change on the way, so the step is more cautious.
        slope = log_slope(ratio)
        left_open = max(own[part] - squares[part], 0.0) / (on * off)
        share = min(left_open + _CAUTION * abs(slope * (ratio - 1)), 1.0)
        rates[part] = slope / scale / (share / temperature[part] + 1 - share)
