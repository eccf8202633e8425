"""Threads over images, folds or graphs.

Work is split by item and BLAS stays on one thread, so results do not depend on the core count.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`HOLISTIC_THREADS`, which each workflow job sets to its share, or else every core."""
    return int(os.environ.get("HOLISTIC_THREADS") or os.cpu_count() or 1)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order."""
    if thread_count() == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))
