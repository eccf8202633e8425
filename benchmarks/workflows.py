"""Whole builds from raw data, in a scratch folder, with each rule's time and memory."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import generated

from projects import Workspace

_USAGE = re.compile(
    r"^(\w+) took ([\d.]+) s: ([\d.]+) starting, ([\d.]+) on files\. "
    r"It held (\d+) MB of the (\d+) declared\.",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^import time: +(\d+) \|", re.MULTILINE)


@dataclass(frozen=True)
class Usage:
    """What a job's log says that it took."""

    rule: str
    seconds: float
    starting: float
    on_files: float
    peak: float
    declared: float
    later_imports: float


def usages(folder, since=0.0):
    found = []
    for path in folder.glob("results/**/*.log"):
        if path.stat().st_mtime >= since and (line := _USAGE.search(text := path.read_text())):
            imports = sum(map(int, _IMPORT.findall(text))) / 1e6
            found.append(Usage(line[1], *map(float, line.groups()[1:]), imports))
    return found


def print_rules(jobs):
    seconds = Counter()
    for job in jobs:
        seconds[job.rule] += job.seconds
    for rule, spent in seconds.most_common():
        fullest = max((job for job in jobs if job.rule == rule), key=lambda j: j.peak / j.declared)
        share = spent / seconds.total()
        print(f"  {rule}: {share:.0%}, {fullest.peak:.0f} of {fullest.declared:.0f} MB", flush=True)


def command(folder, *arguments, **variables):
    """Run `holistic`, print what its jobs took, and return its seconds and its output."""
    environment = {key: value for key, value in os.environ.items() if key != "HOLISTIC_THREADS"}
    since, began, before = time.time(), time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, "-m", "holistic", *map(str, arguments)],
        cwd=folder,
        env=environment | variables,
        text=True,
        capture_output=True,
    )
    seconds, after = time.perf_counter() - began, os.times()
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    busy = sum(after[2:4]) - sum(before[2:4])
    print(
        f"holistic {' '.join(map(str, arguments))}: {seconds:.0f} s, {busy:.0f} s of CPU",
        flush=True,
    )
    print_rules(usages(folder, since))
    return seconds, _IMPORT.sub("", done.stdout + done.stderr)


@contextlib.contextmanager
def scratch(**config):
    with tempfile.TemporaryDirectory() as name:
        Workspace(Path(name)).configure(data_dir=str(Path("data").resolve()), **config)
        yield Path(name)


def from_raw(target, features="classic", cores=2):
    with scratch(features=features) as folder:
        return command(folder, "run", "--cores", cores, target)[0]


def cores():
    ratio = from_raw("msrc", cores=1) / from_raw("msrc")
    print(f"two cores are {ratio:.2f} times as fast as one")


def own_data(write, size, features):
    with scratch(features=features) as folder:
        write(folder / "photos", size)
        seconds, _ = command(folder, "init", "photos", "--name", "mine")
        return seconds + command(folder, "run", "--cores", 2)[0]


def scale():
    large, small = (own_data(generated.multiplied, times, "classic") for times in (10, 1))
    print(f"ten times the images take {large / small:.1f} times as long")


def large_photos():
    print(f"from init to a scored model: {own_data(generated.enlarged, 200, 'deep'):.0f} s")


def own_sets():
    """From `init` to a scored model. The results stay, in `results/<name>`."""
    for name in ("crackforest", "cwfid", "dubai"):
        with scratch(features="deep", results_dir=str(Path("results").resolve())) as folder:
            seconds, _ = command(folder, "init", Path("data", name).resolve(), "--name", name)
            more, output = command(folder, "run", "--cores", 2)
        print(f"{output}{name}: {seconds + more:.0f} s from init to a scored model", flush=True)


def _overhead(source, features):
    """Jobs' time on Python's start, on every import and on Parquet, with Snakemake's own start."""
    with scratch(features=features) as folder:
        command(folder, "init", source.resolve(), "--name", "mine")
        seconds, _ = command(folder, "run", "--cores", 2, PYTHONPROFILEIMPORTTIME="1")
        jobs = usages(folder)
        planning, output = command(folder, "run", "--cores", 2)
    whole = sum(job.seconds for job in jobs) + planning
    parts = {
        "Snakemake": planning,
        "starting jobs": sum(job.starting for job in jobs),
        "files": sum(job.on_files for job in jobs),
        "later imports, such as torch": sum(job.later_imports for job in jobs),
    }
    shares = ", ".join(f"{name} {spent / whole:.1%}" for name, spent in parts.items())
    print(f"{source}, {features}: {len(jobs) + 1} jobs, {len(output.splitlines())} lines")
    print(f"  of {seconds:.0f} s: {shares}")


def overhead():
    _overhead(Path("data/cwfid"), "deep")
    for features in ("classic", "deep"):
        _overhead(Path("data/crackforest"), features)
        _overhead(Path("data/crackforest/train"), features)


def added_photos():
    """How many photos the backbone sees when 10 are added to 60."""
    masks = sorted(Path("data/crackforest/train/masks").iterdir())
    with scratch(features="deep") as folder:
        for count in (60, 70):
            for kind in ("images", "masks"):
                (folder / "photos" / kind).mkdir(parents=True, exist_ok=True)
                for mask in masks[:count]:
                    (source,) = mask.parents[1].glob(f"{kind}/{mask.stem}.*")
                    shutil.copy(source, folder / "photos" / kind)
            if count == 60:
                command(folder, "init", "photos", "--name", "mine")
            command(folder, "run", "--cores", 2, "results/mine/deep/model")
            log = (folder / "results/mine/deep/logs/describe/1of1.log").read_text()
            print(f"{count} photos:", re.search("Describing .*", log)[0])
