"""The working arrays of convex message passing, laid out as its `Plan` says."""

from typing import NamedTuple

import numpy as np

from holistic.crf.elementary import exp, log
from holistic.crf.plan import Plan
from holistic.jit import vector_kernel

TINY = 1e-9
"""Added to beliefs before they divide."""
_LARGEST_EXPONENT = 200
_OVERFLOWED = 1e250
"""Stands for a greater exponential, and sends its column to the sum in logarithms."""


class _Binary(NamedTuple):
    odds: np.ndarray  # Rows: the log-odds where no entry applies, their softplus and logistic.
    given: np.ndarray  # The same for each column.
    entries: np.ndarray  # Rows: a column's scaled entry at label 0, and what it adds to the odds.
    moments: np.ndarray  # Rows: a part's belief, its mean square over parents, the node's belief.


class State(NamedTuple):
    """What the passes keep of each entry, slot, column and message."""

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
def log_slope(ratio: float) -> float:
    """`log(ratio) / (ratio - 1)`, by its Pade approximant near 1."""
    return 2 / (1 + ratio) if 0.9 < ratio < 1.1 else log(ratio) / (ratio - 1)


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
