"""Threads over images, folds or graphs.

Work is split by item and BLAS stays on one thread, so results do not depend on the core count.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_WORKER = "holistic"

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`HOLISTIC_THREADS`, which each workflow job sets to its share, or else every core."""
    return int(os.environ.get("HOLISTIC_THREADS") or os.cpu_count() or 1)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. Inside another such map it starts no more threads."""
    if thread_count() == 1 or threading.current_thread().name.startswith(_WORKER):
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count(), _WORKER) as pool:
        return list(pool.map(function, items))


def limit_libraries() -> None:
    """Keep BLAS, OpenMP and OpenCV to one thread, whether they are loaded yet or not."""
    import cv2
    from threadpoolctl import threadpool_limits

    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpool_limits(1)
    cv2.setNumThreads(1)
