"""Threads over images, folds or graphs.

Work is split by item and BLAS stays on one thread, so results do not depend on the core count.
"""

import contextvars
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from holistic import progress
from holistic.errors import InputError

_WORKER = "holistic"


def thread_count() -> int:
    """`HOLISTIC_THREADS`, which each job sets to its share, or else the cores that we may use."""
    if given := os.environ.get("HOLISTIC_THREADS"):
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"HOLISTIC_THREADS is '{given}', not a whole number from 1")
        return int(given)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def has_accelerator() -> bool:
    """Whether torch may find a GPU here. Asking it would take seconds."""
    return bool(shutil.which("nvidia-smi")) or sys.platform == "darwin"


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """`function` of each item, in order. Inside another such map it starts no more threads."""
    items = list(items)
    is_nested = threading.current_thread().name.startswith(_WORKER)
    if thread_count() == 1 or len(items) == 1 or is_nested:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count(), _WORKER) as pool:
        return list(pool.map(function, items))


def streamed_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """As `thread_map`, for a long stream: only a few items and results are held at once."""
    if thread_count() == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(thread_count(), _WORKER)
    try:
        yield from pool.map(function, items, buffersize=2 * thread_count())
    finally:
        pool.shutdown(cancel_futures=True)


def tracked_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """As `thread_map`, for the main loop of a step: each item is an equal part of its progress."""
    listed, context = list(items), contextvars.copy_context()

    def counted(item: Item) -> Result:
        with progress.step(1 / len(listed)):
            return function(item)

    return thread_map(lambda item: context.copy().run(counted, item), listed)


def limit_libraries() -> None:
    """Keep BLAS, OpenMP and OpenCV to one thread, whether they are loaded yet or not."""
    import cv2
    from threadpoolctl import threadpool_limits

    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpool_limits(1)
    cv2.setNumThreads(1)


@contextmanager
def limited_libraries() -> Iterator[None]:
    """As `limit_libraries`, for a call in someone else's program, which gets its limits back."""
    import cv2
    import sklearn.cluster  # noqa: F401  # Only libraries that are loaded can be limited.
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
