"""The two passes of convex message passing.

A node's scores are split among its parts (see `plan`), and messages shift them between parts. For
any messages, a pass towards the parents bounds the log-partition function from above, and a pass
back gives each part's belief. `reference` computes the same in plain numpy.
"""

import numpy as np

from holistic.crf.binary_passes import binary_down, binary_up
from holistic.crf.elementary import exp, log
from holistic.crf.plan import Plan
from holistic.crf.state import TINY, State, log_slope
from holistic.jit import vector_kernel

_ACCURATE_RATIOS = (1e-5, 1e80)
"""Outside these, a column's quick sum has cancelled or is about to overflow."""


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
    """As `binary_up`, for nodes of any size."""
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
    """As `binary_down`, for nodes of any size."""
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
                mean = beliefs[at + label] + TINY
                slope = log_slope((joint[slot + label] + TINY) / mean)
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
            total += binary_up(plan, state, batch, shifts, scores)
        else:
            total += _up(plan, state, batch, shifts, scores)
    return total


@vector_kernel
def pass_down(plan: Plan, state: State, batches: range, beliefs: np.ndarray) -> None:
    """After `pass_up`, fill in the labels' `beliefs` and the gradient, parents first."""
    for batch in range(batches.stop - 1, batches.start - 1, -1):
        if plan.size[plan.batch_start[batch]] == 2:
            binary_down(plan, state, batch, beliefs)
        else:
            _down(plan, state, batch, beliefs)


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
