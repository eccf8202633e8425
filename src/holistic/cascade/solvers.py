"""Regularisation paths of least squares, from the Gram matrix."""

import numpy as np

from holistic.jit import vector_kernel

_MOST_SWEEPS = 1000
_MOST_ACTIVE_SETS = 50
_INNER_SHARE = 0.3
"""An active set is solved to this share of its violation, since the set may yet change."""


@vector_kernel
def _descend(
    gram: np.ndarray, correlation: np.ndarray, weights: np.ndarray, penalty: float, tolerance: float
) -> None:
    """Coordinate descent on one output, in place. `correlation` is `moment - gram @ weights`.

    Sweeps run on a compact copy of the columns that are in use or about to be.
    """
    for _ in range(_MOST_ACTIVE_SETS):
        active = np.flatnonzero((weights != 0) | (np.abs(correlation) > penalty))
        count = len(active)
        worst = 0.0  # The greatest violation of the optimality conditions.
        for k in active:
            gap = abs(correlation[k] - penalty * np.sign(weights[k])) - penalty * (weights[k] == 0)
            worst = max(worst, gap)
        if worst <= tolerance * penalty:
            return
        block = np.empty((count, count), gram.dtype)
        for i in range(count):
            for j in range(count):
                block[i, j] = gram[active[i], active[j]]
        local = weights[active]
        local_correlation = correlation[active]
        for _ in range(_MOST_SWEEPS):
            moved = 0.0
            for i in range(count):
                partial = local_correlation[i] + block[i, i] * local[i]
                step = np.sign(partial) * max(abs(partial) - penalty, 0) / block[i, i] - local[i]
                if step != 0:
                    change = local_correlation.dtype.type(step)
                    local[i] += change
                    moved = max(moved, abs(step) * block[i, i])
                    for j in range(count):
                        local_correlation[j] -= change * block[i, j]
            if moved <= _INNER_SHARE * max(tolerance * penalty, _INNER_SHARE * worst):
                break
        for i in range(count):
            change = local[i] - weights[active[i]]
            row = gram[active[i]]
            weights[active[i]] = local[i]
            if change != 0:
                for j in range(len(correlation)):
                    correlation[j] -= change * row[j]


def lasso_path(
    gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray, tolerance: float = 0.02
) -> np.ndarray:
    """Minimise `w' gram w / 2 - moments' w + penalty |w|` (Eq. 5) for falling penalties.

    Returns (penalties, inputs, outputs). Each solution starts from the one before, and meets the
    optimality conditions to within `tolerance` of its penalty.
    """
    path = np.zeros((len(penalties), *moments.shape))
    for output, moment in enumerate(moments.T):
        weights = np.zeros(len(gram), gram.dtype)
        correlation = moment.astype(gram.dtype)
        for index, penalty in enumerate(penalties):
            _descend(gram, correlation, weights, float(penalty), tolerance)
            path[index, :, output] = weights
    return path


def ridge_path(gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """As `lasso_path`, with `penalty |w|^2 / 2`."""
    from scipy.linalg import cho_factor, cho_solve

    identity = np.eye(len(gram), dtype=gram.dtype)
    factors = (cho_factor(gram + float(p) * identity, check_finite=False) for p in penalties)
    return np.array(
        [cho_solve(factor, moments.astype(gram.dtype), check_finite=False) for factor in factors]
    )
