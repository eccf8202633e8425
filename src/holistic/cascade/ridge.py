"""Kernel ridge regression in Nystrom's approximation, fitted without any chosen inner folds."""

from collections.abc import Collection

import numpy as np

from holistic.folds import ALL, FOLDS

_JITTER = 1e-4
"""Keeps the landmarks' kernel positive definite when two of them coincide."""


def whitening(kernel: np.ndarray, most: int | None = None) -> np.ndarray:
    """From the landmarks' own `kernel`, the map from kernel values to features whose products are
    kernel values. With `most`, it keeps only so many leading components.
    """
    from scipy.linalg import cholesky, lapack

    kernel = kernel.astype(float) + _JITTER * np.eye(len(kernel))
    if most is None:
        return lapack.dtrtri(cholesky(kernel, check_finite=False))[0].astype(np.float32)
    values, vectors = np.linalg.eigh(kernel)
    return (vectors[:, -most:] / np.sqrt(values[-most:])).astype(np.float32)


class FoldRidge:
    """Ridge regression on a `design` (rows, columns), each of whose rows has a `fold`."""

    def __init__(self, design: np.ndarray, fold: np.ndarray) -> None:
        parts = (design[fold == k] for k in FOLDS[:ALL])
        self._grams = [part.T @ part for part in parts]

    def factor(self, ridge: float, without: Collection[int]) -> tuple[np.ndarray, bool]:
        """The normal equations without some folds, as SciPy's `cho_solve` takes them."""
        from scipy.linalg import cho_factor

        gram = np.zeros_like(self._grams[0])
        for k in set(FOLDS[:ALL]) - set(without):
            gram += self._grams[k]
        gram.flat[:: len(gram) + 1] += ridge
        return cho_factor(gram.T, overwrite_a=True, check_finite=False)
