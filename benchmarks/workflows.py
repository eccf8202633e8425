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

import cv2
import psutil

from holistic.config.project import Project
from holistic.datasets.ingest import read_sample
from holistic.parallel import thread_map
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
    print(
        f"holistic {' '.join(arguments)}: {elapsed:.0f} s; "
        f"largest job {max(peak.values(), default=0):.1f} GB"
    )
    for stage, spent in seconds.most_common(12):
        print(f"  {stage}: {spent / seconds.total():.0%}, {peak[stage]:.1f} GB", flush=True)
    return elapsed


@contextlib.contextmanager
def scratch(**config):
    with tempfile.TemporaryDirectory() as name:
        Workspace(Path(name)).configure(data_dir=str(Path("data").resolve()), **config)
        yield Path(name)


def from_raw(target, *config):
    with scratch() as folder:
        watch(folder, "run", "--cores", "2", target, *(["--config", *config] if config else []))


def generated(count, cores):
    with scratch(datasets={"demo": {"count": count}}) as folder:
        return watch(folder, "run", "--cores", str(cores), "results/demo/classic/tables/gains.md")


def cores():
    print(f"two cores are {generated(300, 1) / generated(300, 2):.2f} times as fast as one")


def scale():
    print(f"ten times the images take {generated(6000, 2) / generated(600, 2):.1f} times as long")


def large_photos():
    """200 of MSRC's photos and masks, blown up to twelve megapixels."""
    catalogue = Project().catalogue("msrc")
    with scratch() as folder:
        for name in ("images", "masks"):
            (folder / "photos" / name).mkdir(parents=True)

        def write(entry):
            sample, _ = read_sample(catalogue, entry, 320)
            image = cv2.resize(sample.image[..., ::-1], (4242, 2829))
            mask = cv2.resize(sample.mask, (4242, 2829), interpolation=cv2.INTER_NEAREST)
            cv2.imwrite(str(folder / f"photos/images/{entry.id}.jpg"), image)
            cv2.imwrite(str(folder / f"photos/masks/{entry.id}.png"), mask)

        thread_map(write, catalogue.entries[::2][:200])
        lines = "".join(f"{c.name},{c.index},{c.is_object}\n" for c in catalogue.classes)
        (folder / "photos/classes.csv").write_text("name,index,object\n" + lines)
        watch(folder, "init", "photos", "--name", "mine")
        watch(folder, "run", "--cores", "2")
