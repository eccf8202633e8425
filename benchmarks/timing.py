"""Clocks, and the built intermediates that serve as real inputs."""

import time
from pathlib import Path

from holistic.store.parquet import read_by_id


def timed(function, items):
    """Seconds an item, after one call to warm up, and the results."""
    function(items[0])
    began = time.perf_counter()
    results = [function(item) for item in items]
    return (time.perf_counter() - began) / len(items), results


def report(job, ours, peer=None, theirs=None, note=""):
    beside = f"; {peer} {1000 * theirs:.4g} ms; {theirs / ours:.1f}x" if peer else ""
    print(f"{job}: {1000 * ours:.4g} ms{beside} {note}", flush=True)


def steps(name, features="classic"):
    return Path("results", name, features, "steps")


def stored(path, kind, only=None):
    """The records of one file, or of a folder of shards."""
    return list(read_by_id(sorted(path.glob("*.parquet")) or path, kind, only).values())
