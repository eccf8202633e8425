"""Regularisation paths of least squares, from the Gram matrix."""

import numpy as np

from holistic.jit import vector_kernel

_MOST_SWEEPS = 1000


@vector_kernel
def _descend(
    gram: np.ndarray, slack: np.ndarray, weights: np.ndarray, penalty: float, tolerance: float
) -> None:
    """Coordinate descent on one output, in place. `slack` is `moment - gram @ weights`.

    Sweeps run on a compact copy of the columns that are in use or about to be.
    """
    for _ in range(50):
        active = np.flatnonzero((weights != 0) | (np.abs(slack) > penalty))
        count, worst = len(active), 0.0
        for k in active:
            gap = abs(slack[k] - penalty * np.sign(weights[k])) - penalty * (weights[k] == 0)
            worst = max(worst, gap)
        if worst <= tolerance * penalty:
            return
        block = np.empty((count, count), gram.dtype)
        for i in range(count):
            for j in range(count):
                block[i, j] = gram[active[i], active[j]]
        local, near = weights[active], slack[active]
        for _ in range(_MOST_SWEEPS):
            moved = 0.0
            for i in range(count):
                pull = near[i] + block[i, i] * local[i]
                step = np.sign(pull) * max(abs(pull) - penalty, 0) / block[i, i] - local[i]
                if step != 0:
                    change = near.dtype.type(step)
                    local[i] += change
                    moved = max(moved, abs(step) * block[i, i])
                    for j in range(count):
                        near[j] -= change * block[i, j]
            if moved <= 0.3 * max(tolerance * penalty, 0.3 * worst):
                break
        for i in range(count):
            change, row = local[i] - weights[active[i]], gram[active[i]]
            weights[active[i]] = local[i]
            if change != 0:
                for j in range(len(slack)):
                    slack[j] -= change * row[j]


def lasso_path(
    gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray, tolerance: float = 0.02
) -> np.ndarray:
    """Minimise `w' gram w / 2 - moments' w + penalty |w|` (Eq. 5) for falling penalties.

    Returns (penalties, inputs, outputs). Each solution starts from the one before, and meets the
    optimality conditions to within `tolerance` of its penalty.
    """
    path = np.zeros((len(penalties), *moments.shape))
    for output, moment in enumerate(moments.T):
        weights, slack = np.zeros(len(gram), gram.dtype), moment.astype(gram.dtype)
        for index, penalty in enumerate(penalties):
            _descend(gram, slack, weights, float(penalty), tolerance)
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
