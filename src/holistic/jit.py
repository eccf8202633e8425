"""The decorators behind every numba kernel.

numba notices an edit only in the file of the cached function, so a kernel may call only kernels of
its own module. `tests/test_jit.py` holds that rule.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache


class _LockedCache(FunctionCache):
    """Two jobs that save different signatures at once would otherwise claim one data file."""

    def save_overload(self, sig: Any, data: Any) -> None:
        Path(self.cache_path).mkdir(parents=True, exist_ok=True)
        with FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(sig, data)


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _LockedCache(function)
    return dispatcher


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with strict floating point, cached on disk, releasing the GIL."""
    return _compile(function)


def vector_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `kernel`, but sums may be reordered so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})
