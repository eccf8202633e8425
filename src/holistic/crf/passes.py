"""The two passes of convex message passing.

A node's scores are split among its parts (see `plan`), and messages shift them between parts. For
any messages, a pass towards the parents bounds the log-partition function from above, and a pass
back gives each part's belief. Binary nodes, which have most of the parts, work on log-odds.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.elementary import exp, log
from holistic.crf.plan import Plan
from holistic.jit import vector_kernel

_TINY = 1e-9


class _Binary(NamedTuple):
    odds: np.ndarray  # Rows: the log-odds where no entry applies, their softplus and logistic.
    given: np.ndarray  # The same for each column.
    entries: np.ndarray  # Rows: a column's scaled entry at label 0, and what it adds to the odds.
    moments: np.ndarray  # Rows: a part's belief, its mean square over parents, the node's belief.


class State(NamedTuple):
    scaled: np.ndarray  # Each entry's value over its part's temperature.
    excess: np.ndarray  # exp(scaled) - 1.
    log_local: np.ndarray  # Each part's distribution where no entry applies.
    local: np.ndarray
    joint: np.ndarray  # Each part's belief.
    log_ratio: np.ndarray  # Each column's partition function, relative to that of `local`.
    inverse: np.ndarray  # 1 / ratio, or 0 where only logarithms are accurate.
    binary: _Binary
    gradient: np.ndarray
    rates: np.ndarray  # `-rates * gradient` would match each part's belief to its node's.


@vector_kernel
def _log_slope(ratio: float) -> float:
    return 2 / (1 + ratio) if 0.9 < ratio < 1.1 else log(ratio) / (ratio - 1)


@vector_kernel
def _logistic(rows: np.ndarray, start: int, end: int) -> None:
    for index in range(start, end):
        odds = rows[0, index]
        small = exp(-abs(odds))
        rows[1, index] = max(odds, 0.0) + log(1 + small)
        rows[2, index] = (1.0 if odds > 0 else small) / (1 + small)


@vector_kernel
def _binary_up(
    plan: Plan, state: State, batch: int, shifts: np.ndarray, scores: np.ndarray
) -> float:
    """Sum out a batch of binary nodes, adding to their parents' `scores`."""
    (odds, given, entries, _), counts, total = state.binary, plan.counts, 0.0
    first, last = plan.batch_start[batch], plan.batch_start[batch + 1]
    for node in range(first, last):
        start, end, label = plan.part_start[node], plan.part_start[node + 1], plan.first_label[node]
        own, heat = shifts[plan.shift_start[start] : plan.shift_start[end]], counts[start:end]
        rest, whole, out = scores[label + 1] - scores[label], 0.0, odds[0, start:end]
        for part in range(len(own)):
            rest, whole = rest - own[part], whole + heat[part]
        for part in range(len(own)):
            out[part] = rest / whole + own[part] / heat[part]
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
def _binary_down(plan: Plan, state: State, batch: int, beliefs: np.ndarray) -> None:
    """A batch's beliefs from their parents', with the gradient and rates of their messages."""
    (odds, given, _, moments), counts = state.binary, plan.counts
    first, last = plan.batch_start[batch], plan.batch_start[batch + 1]
    start, end = plan.part_start[first], plan.part_start[last]
    for part in range(start, end):
        moments[0, part], moments[1, part] = odds[2, part], odds[2, part] ** 2
    for column in range(plan.column_start[start], plan.column_start[end]):
        part, chance = plan.column_part[column], given[2, column]
        change = beliefs[plan.column_label[column]] * (chance - odds[2, part])
        moments[0, part] += change
        moments[1, part] += change * (chance + odds[2, part])
    for node in range(first, last):
        parts, mean, whole = range(plan.part_start[node], plan.part_start[node + 1]), 0.0, 0.0
        for part in parts:
            mean, whole = mean + counts[part] * moments[0, part], whole + counts[part]
        mean = min(max(mean / whole, 0.0), 1.0)
        beliefs[plan.first_label[node]], beliefs[plan.first_label[node] + 1] = 1 - mean, mean
        for part in parts:
            moments[2, part] = mean
    shifts = slice(plan.shift_start[start], plan.shift_start[end])
    gradient, rates, heat = state.gradient[shifts], state.rates[shifts], counts[start:end]
    own, squares, means = moments[0, start:end], moments[1, start:end], moments[2, start:end]
    for part in range(len(gradient)):
        gradient[part] = own[part] - means[part]
        on, off = max(own[part], 0.0) + _TINY, max(1 - own[part], 0.0) + _TINY
        scale = off * (means[part] + _TINY)
        ratio = on * (1 - means[part] + _TINY) / scale
        # Variance that the parent leaves open answers at the part's temperature, the rest at 1.
        # Far from agreement, that share may change on the way, so the step is more cautious.
        slope, left_open = _log_slope(ratio), max(own[part] - squares[part], 0.0) / (on * off)
        share = min(left_open + 0.1 * abs(slope * (ratio - 1)), 1.0)
        rates[part] = slope / scale / (share / heat[part] + 1 - share)


@vector_kernel
def _careful_log_ratio(plan: Plan, state: State, column: int) -> float:
    """In logarithms throughout, where the quick sum cancels or overflows."""
    part = plan.column_part[column]
    slots = range(plan.slot_start[part], plan.slot_start[part + 1])
    logs, top, mass = state.joint, -np.inf, 0.0
    for slot in slots:
        logs[slot] = state.log_local[slot]
    for entry in range(plan.entry_start[column], plan.entry_start[column + 1]):
        logs[plan.entry_slot[entry]] += state.scaled[entry]
    for slot in slots:
        top = max(top, logs[slot])
    for slot in slots:
        mass += exp(logs[slot] - top)
    return top + log(mass)


@vector_kernel
def _up(plan: Plan, state: State, batch: int, shifts: np.ndarray, scores: np.ndarray) -> float:
    """As `_binary_up`, for nodes of any size."""
    _, excess, log_local, local, _, log_ratio, inverse = state[:7]
    first, last, counts = plan.batch_start[batch], plan.batch_start[batch + 1], plan.counts
    start, end, total = plan.part_start[first], plan.part_start[last], 0.0
    for shift in range(plan.shift_start[start], plan.shift_start[end]):
        scores[plan.shift_label[shift]] -= shifts[shift]
    for node in range(first, last):
        own, whole = range(plan.part_start[node], plan.part_start[node + 1]), 0.0
        for part in own:
            whole += counts[part]
        for part in own:
            slot, shift, top = plan.slot_start[part], plan.shift_start[part], -np.inf
            for label in range(plan.size[node]):
                log_local[slot + label] = scores[plan.first_label[node] + label] / whole
            for label in range(plan.shift_start[part + 1] - shift):
                log_local[slot + label] += shifts[shift + label] / counts[part]
            for label in range(plan.size[node]):
                top = max(top, log_local[slot + label])
            for label in range(plan.size[node]):
                log_local[slot + label] -= top
            total += counts[part] * top
    for slot in range(plan.slot_start[start], plan.slot_start[end]):
        local[slot] = exp(log_local[slot])
    for part in range(start, end):
        slots, mass = range(plan.slot_start[part], plan.slot_start[part + 1]), 0.0
        for slot in slots:
            mass += local[slot]
        log_mass = log(mass)
        total += counts[part] * log_mass
        for slot in slots:
            local[slot] /= mass
            log_local[slot] -= log_mass
    start, end = plan.column_start[start], plan.column_start[end]
    for column in range(start, end):
        inverse[column] = 1.0
    for entry in range(plan.entry_start[start], plan.entry_start[end]):
        inverse[plan.entry_column[entry]] += local[plan.entry_slot[entry]] * excess[entry]
    for column in range(start, end):
        ratio = inverse[column]
        log_ratio[column] = log(ratio)
        inverse[column] = 1 / ratio if (ratio > 1e-5) & (ratio < 1e80) else 0.0
    for column in range(start, end):
        if inverse[column] == 0:
            log_ratio[column] = _careful_log_ratio(plan, state, column)
        scores[plan.column_label[column]] += counts[plan.column_part[column]] * log_ratio[column]
    return total


@vector_kernel
def _down(plan: Plan, state: State, batch: int, beliefs: np.ndarray) -> None:
    """As `_binary_down`, for nodes of any size."""
    scaled, excess, log_local, local, joint, log_ratio, inverse = state[:7]
    first, last, counts = plan.batch_start[batch], plan.batch_start[batch + 1], plan.counts
    start, end, careful = plan.part_start[first], plan.part_start[last], False
    for part in range(start, end):
        plain = 1.0
        for column in range(plan.column_start[part], plan.column_start[part + 1]):
            plain += beliefs[plan.column_label[column]] * (inverse[column] - 1)
            careful |= inverse[column] == 0
        for slot in range(plan.slot_start[part], plan.slot_start[part + 1]):
            joint[slot] = plain
    low, high = plan.column_start[start], plan.column_start[end]
    for entry in range(plan.entry_start[low], plan.entry_start[high]):
        column = plan.entry_column[entry]
        parent = beliefs[plan.column_label[column]]
        joint[plan.entry_slot[entry]] += parent * inverse[column] * excess[entry]
    for slot in range(plan.slot_start[start], plan.slot_start[end]):
        joint[slot] = max(joint[slot] * local[slot], 0.0)
    for column in range(low, high if careful else low):
        if inverse[column] == 0:
            part, entry = plan.column_part[column], plan.entry_start[column]
            for slot in range(plan.slot_start[part], plan.slot_start[part + 1]):
                power = log_local[slot] - log_ratio[column]
                if entry < plan.entry_start[column + 1] and plan.entry_slot[entry] == slot:
                    power, entry = power + scaled[entry], entry + 1
                joint[slot] += beliefs[plan.column_label[column]] * exp(power)
    for node in range(first, last):
        own, whole = range(plan.part_start[node], plan.part_start[node + 1]), 0.0
        for part in own:
            whole += counts[part]
        at = plan.first_label[node]
        for label in range(plan.size[node]):
            beliefs[at + label] = 0.0
        for part in own:
            for label in range(plan.size[node]):
                beliefs[at + label] += counts[part] / whole * joint[plan.slot_start[part] + label]
        for part in own:
            slot, shift = plan.slot_start[part], plan.shift_start[part]
            for label in range(plan.shift_start[part + 1] - shift):
                mean = beliefs[at + label] + _TINY
                slope = _log_slope((joint[slot + label] + _TINY) / mean)
                state.rates[shift + label] = counts[part] * slope / mean
                state.gradient[shift + label] = joint[slot + label] - beliefs[at + label]


@vector_kernel
def pass_up(
    plan: Plan, state: State, batches: range, shifts: np.ndarray, scores: np.ndarray
) -> float:
    total = 0.0
    for batch in batches:
        if plan.size[plan.batch_start[batch]] == 2:
            total += _binary_up(plan, state, batch, shifts, scores)
        else:
            total += _up(plan, state, batch, shifts, scores)
    return total


@vector_kernel
def pass_down(plan: Plan, state: State, batches: range, beliefs: np.ndarray) -> None:
    for batch in range(batches.stop - 1, batches.start - 1, -1):
        if plan.size[plan.batch_start[batch]] == 2:
            _binary_down(plan, state, batch, beliefs)
        else:
            _down(plan, state, batch, beliefs)


@vector_kernel
def initial_state(plan: Plan, scores: np.ndarray) -> State:
    scaled, excess = np.empty(len(plan.entry_slot)), np.empty(len(plan.entry_slot))
    columns, parts = np.zeros((7, len(plan.column_part))), np.empty((6, len(plan.counts)))
    binary = _Binary(parts[:3], columns[:3], columns[3:5], parts[3:])
    for entry in range(len(scaled)):
        column = plan.entry_column[entry]
        part = plan.column_part[column]
        scaled[entry] = value = scores[plan.entry_source[entry]] / plan.counts[part]
        is_first = plan.entry_slot[entry] == plan.slot_start[part]
        binary.entries[0, column] += value * is_first
        binary.entries[1, column] += -value if is_first else value
    for entry in range(len(scaled)):
        excess[entry] = exp(scaled[entry]) - 1 if scaled[entry] < 200 else 1e250
    slots, shifts = np.empty((3, plan.slot_start[-1])), plan.shift_start[-1]
    log_local = slots[0]
    local = slots[1]
    joint = slots[2]
    log_ratio = columns[5]
    inverse = columns[6]
    gradient, rates = np.zeros(shifts), np.ones(shifts)
    return State(
        scaled, excess, log_local, local, joint, log_ratio, inverse, binary, gradient, rates
    )


@vector_kernel
def entry_beliefs(plan: Plan, state: State, beliefs: np.ndarray) -> None:
    logs, given = np.empty(len(plan.entry_slot)), state.binary.given
    for entry in range(len(logs)):
        column, slot = plan.entry_column[entry], plan.entry_slot[entry]
        part = plan.column_part[column]
        if plan.slot_start[part + 1] - plan.slot_start[part] == 2:
            logs[entry] = given[0, column] * (slot != plan.slot_start[part]) - given[1, column]
        else:
            logs[entry] = state.log_local[slot] + state.scaled[entry] - state.log_ratio[column]
    for entry in range(len(logs)):
        logs[entry] = exp(logs[entry])
    for entry in range(len(logs)):
        parent = beliefs[plan.column_label[plan.entry_column[entry]]]
        beliefs[plan.entry_source[entry]] = parent * logs[entry]
