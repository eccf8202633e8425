"""Whole builds from raw data, in a scratch folder, with each stage's time and memory."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import generated
import psutil

from projects import Workspace

_POLL = 0.2


def watch(folder, *arguments):
    """Run a command, print its stages, and return its seconds."""
    began, seconds, peak = time.perf_counter(), Counter(), Counter()
    with (folder / "benchmark.log").open("w") as log:
        environment = os.environ | {"HOLISTIC_THREADS": "2"}
        run = psutil.Popen(
            [sys.executable, "-m", "holistic", *arguments],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        while run.poll() is None:
            time.sleep(_POLL)
            with contextlib.suppress(psutil.Error):
                for job in run.children(recursive=True):
                    if (line := job.cmdline())[1:] and (
                        script := re.search(r"\.(\w+)\.py$", line[1])
                    ):
                        seconds[script[1]] += _POLL
                        peak[script[1]] = max(peak[script[1]], job.memory_info().rss / 1e9)
    if run.returncode:
        raise RuntimeError((folder / "benchmark.log").read_text()[-3000:])
    elapsed = time.perf_counter() - began
    largest = "".join(f"; largest job {name}, {size:.1f} GB" for name, size in peak.most_common(1))
    print(f"holistic {' '.join(arguments)}: {elapsed:.0f} s{largest}", flush=True)
    for stage, spent in seconds.most_common(12):
        print(f"  {stage}: {spent / seconds.total():.0%}, {peak[stage]:.1f} GB", flush=True)
    return elapsed


@contextlib.contextmanager
def scratch(**config):
    with tempfile.TemporaryDirectory() as name:
        Workspace(Path(name)).configure(data_dir=str(Path("data").resolve()), **config)
        yield Path(name)


def from_raw(target, features="classic", cores=2):
    with scratch(features=features) as folder:
        return watch(folder, "run", "--cores", str(cores), target)


def cores():
    ratio = from_raw("msrc", cores=1) / from_raw("msrc")
    print(f"two cores are {ratio:.2f} times as fast as one")


def own_data(write, size, features):
    with scratch(features=features) as folder:
        write(folder / "photos", size)
        return watch(folder, "init", "photos", "--name", "mine") + watch(folder, "run", "-c", "2")


def scale():
    large, small = (own_data(generated.multiplied, times, "classic") for times in (10, 1))
    print(f"ten times the images take {large / small:.1f} times as long")


def large_photos():
    print(f"from init to a scored model: {own_data(generated.enlarged, 200, 'deep'):.0f} s")
