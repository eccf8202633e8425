"""The decorators behind every numba kernel.

numba notices an edit only in the file of the cached function. Here the cache is named after all
files of its package, so a kernel may call that package's kernels, but no others. This uses numba's
internal cache classes, so each new release of numba needs tests/test_jit.py run on it.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_LOCK_SECONDS = 30
_CUT_SHORT = (EOFError, pickle.UnpicklingError)
_UNUSABLE = (OSError, *_CUT_SHORT)


@functools.cache
def _package_hash(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("[!.]*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _package_hash(Path(inspect.getfile(function)).parent)
        name = f"{self._impl.filename_base}.{stamp}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """A cache that cannot be read, or whose files a crash cut short, holds nothing.

        numba would first import all that it needs to compile. Compiled code needs only its runtime.
        """
        rtsys.initialize(target_context)
        with contextlib.suppress(*_UNUSABLE):
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Save under a lock, or not at all: the kernel is compiled, so the job can go on.

        Unlocked, two jobs that save different signatures at once would claim one data file.
        """
        with contextlib.suppress(OSError, NotImplementedError):
            Path(self.cache_path).mkdir(parents=True, exist_ok=True)
            with FileLock(Path(self.cache_path, "kernels.lock"), timeout=_LOCK_SECONDS):
                try:
                    super().save_overload(sig, data)
                except _CUT_SHORT:
                    self.flush()
                    super().save_overload(sig, data)


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where no folder is writable, each process compiles.
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(function)
    return dispatcher


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with strict floating point, cached on disk, releasing the GIL."""
    return _compile(function)


def vector_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `kernel`, but sums may be reordered so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inlined_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `kernel`, but copied into its callers, where passing it many arrays then costs nothing."""
    return _compile(function, forceinline=True)
