"""The two passes of convex message passing.

A node's scores are split among its parts (see `plan`), and messages shift them between parts. For
any messages, a pass towards the parents bounds the log-partition function from above, and a pass
back gives each part's belief. Binary nodes, which have most of the parts, work on log-odds.
`reference` computes the same in plain numpy.
"""

from typing import NamedTuple

import numpy as np

from holistic.crf.elementary import exp, log
from holistic.crf.plan import Plan
from holistic.jit import vector_kernel

_TINY = 1e-9
"""Added to beliefs before they divide."""
_ACCURATE_RATIOS = (1e-5, 1e80)
"""Outside these, a column's quick sum has cancelled or is about to overflow."""
_LARGEST_EXPONENT = 200
_OVERFLOWED = 1e250
"""Stands for a greater exponential, and sends its column to `_careful_log_ratio`."""
_CAUTION = 0.1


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
    """`log(ratio) / (ratio - 1)`, by its Pade approximant near 1."""
    return 2 / (1 + ratio) if 0.9 < ratio < 1.1 else log(ratio) / (ratio - 1)


@vector_kernel
def _logistic(rows: np.ndarray, start: int, end: int) -> None:
    """Fill rows 1 and 2 with the softplus and the logistic function of row 0."""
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
def _binary_down(plan: Plan, state: State, batch: int, beliefs: np.ndarray) -> None:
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
        on, off = max(own[part], 0.0) + _TINY, max(1 - own[part], 0.0) + _TINY
        scale = off * (means[part] + _TINY)
        ratio = on * (1 - means[part] + _TINY) / scale
        # Variance that the parent leaves open answers at the part's temperature, the rest at 1.
        # Far from agreement, that share may change on the way, so the step is more cautious.
        slope = _log_slope(ratio)
        left_open = max(own[part] - squares[part], 0.0) / (on * off)
        share = min(left_open + _CAUTION * abs(slope * (ratio - 1)), 1.0)
        rates[part] = slope / scale / (share / temperature[part] + 1 - share)


@vector_kernel
def _careful_log_ratio(plan: Plan, state: State, column: int) -> float:
    """In logarithms throughout, where the quick sum cancels or overflows."""
    part = plan.column_part[column]
    slots = range(plan.slot_start[part], plan.slot_start[part + 1])
    logs = state.joint
    top = -np.inf
    mass = 0.0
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
    first = plan.batch_start[batch]
    last = plan.batch_start[batch + 1]
    counts = plan.counts
    start = plan.part_start[first]
    end = plan.part_start[last]
    total = 0.0
    for shift in range(plan.shift_start[start], plan.shift_start[end]):
        scores[plan.shift_label[shift]] -= shifts[shift]
    for node in range(first, last):
        own = range(plan.part_start[node], plan.part_start[node + 1])
        total_count = 0.0
        for part in own:
            total_count += counts[part]
        for part in own:
            slot = plan.slot_start[part]
            shift = plan.shift_start[part]
            top = -np.inf
            for label in range(plan.size[node]):
                log_local[slot + label] = scores[plan.first_label[node] + label] / total_count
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
        slots = range(plan.slot_start[part], plan.slot_start[part + 1])
        mass = 0.0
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
        inverse[column] = (
            1 / ratio if (ratio > _ACCURATE_RATIOS[0]) & (ratio < _ACCURATE_RATIOS[1]) else 0.0
        )
    for column in range(start, end):
        if inverse[column] == 0:
            log_ratio[column] = _careful_log_ratio(plan, state, column)
        scores[plan.column_label[column]] += counts[plan.column_part[column]] * log_ratio[column]
    return total


@vector_kernel
def _down(plan: Plan, state: State, batch: int, beliefs: np.ndarray) -> None:
    """As `_binary_down`, for nodes of any size."""
    scaled, excess, log_local, local, joint, log_ratio, inverse = state[:7]
    first = plan.batch_start[batch]
    last = plan.batch_start[batch + 1]
    counts = plan.counts
    start = plan.part_start[first]
    end = plan.part_start[last]
    careful = False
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
            part = plan.column_part[column]
            entry = plan.entry_start[column]
            for slot in range(plan.slot_start[part], plan.slot_start[part + 1]):
                power = log_local[slot] - log_ratio[column]
                if entry < plan.entry_start[column + 1] and plan.entry_slot[entry] == slot:
                    power = power + scaled[entry]
                    entry = entry + 1
                joint[slot] += beliefs[plan.column_label[column]] * exp(power)
    for node in range(first, last):
        own = range(plan.part_start[node], plan.part_start[node + 1])
        total_count = 0.0
        for part in own:
            total_count += counts[part]
        at = plan.first_label[node]
        for label in range(plan.size[node]):
            beliefs[at + label] = 0.0
        for part in own:
            for label in range(plan.size[node]):
                beliefs[at + label] += (
                    counts[part] / total_count * joint[plan.slot_start[part] + label]
                )
        for part in own:
            slot = plan.slot_start[part]
            shift = plan.shift_start[part]
            for label in range(plan.shift_start[part + 1] - shift):
                mean = beliefs[at + label] + _TINY
                slope = _log_slope((joint[slot + label] + _TINY) / mean)
                state.rates[shift + label] = counts[part] * slope / mean
                state.gradient[shift + label] = joint[slot + label] - beliefs[at + label]


@vector_kernel
def pass_up(
    plan: Plan, state: State, batches: range, shifts: np.ndarray, scores: np.ndarray
) -> float:
    """Sum out some batches, children first, and return their share of the bound."""
    total = 0.0
    for batch in batches:
        if plan.size[plan.batch_start[batch]] == 2:
            total += _binary_up(plan, state, batch, shifts, scores)
        else:
            total += _up(plan, state, batch, shifts, scores)
    return total


@vector_kernel
def pass_down(plan: Plan, state: State, batches: range, beliefs: np.ndarray) -> None:
    """After `pass_up`, fill in the labels' `beliefs` and the gradient, parents first."""
    for batch in range(batches.stop - 1, batches.start - 1, -1):
        if plan.size[plan.batch_start[batch]] == 2:
            _binary_down(plan, state, batch, beliefs)
        else:
            _down(plan, state, batch, beliefs)


@vector_kernel
def initial_state(plan: Plan, scores: np.ndarray) -> State:
    """The working arrays for `scores` of the labels, then of the entries."""
    scaled = np.empty(len(plan.entry_slot))
    excess = np.empty(len(plan.entry_slot))
    columns = np.zeros((7, len(plan.column_part)))
    parts = np.empty((6, len(plan.counts)))
    binary = _Binary(parts[:3], columns[:3], columns[3:5], parts[3:])
    for entry in range(len(scaled)):
        column = plan.entry_column[entry]
        part = plan.column_part[column]
        scaled[entry] = value = scores[plan.entry_source[entry]] / plan.counts[part]
        is_first = plan.entry_slot[entry] == plan.slot_start[part]
        binary.entries[0, column] += value * is_first
        binary.entries[1, column] += -value if is_first else value
    for entry in range(len(scaled)):
        excess[entry] = exp(scaled[entry]) - 1 if scaled[entry] < _LARGEST_EXPONENT else _OVERFLOWED
    slots = np.empty((3, plan.slot_start[-1]))
    shifts = plan.shift_start[-1]
    log_local = slots[0]
    local = slots[1]
    joint = slots[2]
    log_ratio = columns[5]
    inverse = columns[6]
    gradient = np.zeros(shifts)
    rates = np.ones(shifts)
    return State(
        scaled, excess, log_local, local, joint, log_ratio, inverse, binary, gradient, rates
    )


@vector_kernel
def entry_beliefs(plan: Plan, state: State, beliefs: np.ndarray) -> None:
    """After `pass_down`, fill in each entry's belief: its parent's times its conditional."""
    logs = np.empty(len(plan.entry_slot))
    given = state.binary.given
    for entry in range(len(logs)):
        column = plan.entry_column[entry]
        slot = plan.entry_slot[entry]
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
