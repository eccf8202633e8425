"""`holistic run`: Snakemake behind a progress bar, then the scores."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from holistic.jobs.events import FOLDER_VARIABLE, read_event
from holistic.store.fingerprint import WORKFLOW

_STATE = Path(".snakemake/holistic")
_LOG = _STATE / "last_run.log"
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
_POLL_SECONDS = 0.2
_LOG_LINES = 15
_UNKNOWN_TARGET = re.compile(r"^No rule to produce (.*) \(if you use", re.MULTILINE)
_EXCEPTION = re.compile(r"^\w+(Error|Exception)\b", re.MULTILINE)
_BAR = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"


class _Watcher:
    """Follows a run through its events."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._bar: tqdm | None = None
        self._said: set[str] = set()
        self.events: dict[str, dict[str, Any]] = {}

    def update(self, show_bar: bool) -> None:
        for path in self._folder.glob("[!.]*.json"):
            if not self.events.get(path.stem, {}).get("finished"):
                self.events[path.stem] = read_event(path)
        for note in self.values("note"):
            if note not in self._said:
                self._said.add(note)
                tqdm.write(note, sys.stderr)
        if show_bar and (efforts := self.events.get("plan", {}).get("efforts")):
            self._bar = self._bar or tqdm(
                total=sum(efforts.values()) or 1, bar_format=_BAR, disable=None, leave=False
            )
            done = sum(
                effort * min(self.events.get(job, {}).get("done", 0), 1)
                for job, effort in efforts.items()
            )
            self._bar.n = max(self._bar.n, done)
            self._bar.set_description_str("; ".join(self.values("title")[:2]))

    def values(self, key: str) -> list[str]:
        return list(dict.fromkeys(e[key] for _, e in sorted(self.events.items()) if key in e))

    def close(self) -> None:
        if self._bar:
            self._bar.close()


def _follow(process: subprocess.Popen, watcher: _Watcher, show_bar: bool) -> None:
    def pass_on(number: int, _: object) -> None:
        # A terminal sends Ctrl-C to Snakemake as well.
        if number != signal.SIGINT or not os.isatty(0):
            process.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    while process.returncode is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        watcher.update(show_bar)
    watcher.close()


def _explain_failure(watcher: _Watcher, log: str) -> None:
    if causes := watcher.values("error"):
        print(*(f"Error: {cause}" for cause in causes), sep="\n", file=sys.stderr)
    elif unknown := _UNKNOWN_TARGET.search(log):
        print(f"Error: {unknown[1]} is no data set, cascade, target or result.", file=sys.stderr)
    else:
        cause = _EXCEPTION.search(log)
        lines = log[cause.start() if cause else 0 :].splitlines()
        print(*lines[-_LOG_LINES:], sep="\n", file=sys.stderr)
    if "plan" in watcher.events:
        print(f"The run stopped. Snakemake's output is in {_LOG}.", file=sys.stderr)


def run_workflow(arguments: Sequence[str], verbose: bool) -> int:
    """Run Snakemake with the arguments, and return its exit status."""
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        *(word.removesuffix("/") if word.endswith("/model/") else word for word in arguments),
    ]
    if _DRY_RUN & set(arguments):
        return subprocess.call(command)
    _STATE.mkdir(parents=True, exist_ok=True)
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(
            prefix="events-", dir=_STATE, ignore_cleanup_errors=True
        ) as folder,
        contextlib.nullcontext() if verbose else _LOG.open("w") as file,
    ):
        watcher = _Watcher(Path(folder))
        environment = os.environ | {FOLDER_VARIABLE: str(Path(folder).resolve())}
        process = subprocess.Popen(command, stderr=file, env=environment)
        _follow(process, watcher, not verbose)
    log = "" if verbose else _LOG.read_text(errors="backslashreplace")
    if process.returncode:
        if not verbose:
            _explain_failure(watcher, log)
        return abs(process.returncode)
    if plan := watcher.events.get("plan"):
        minutes, seconds = divmod(round(time.monotonic() - began), 60)
        print(f"Ran {plan['jobs']} jobs in {minutes}:{seconds:02d}.")
    elif "Nothing to be done" in log:
        print("Nothing to be done: all results are current.")
    elif not verbose:  # Such as a report, or unlocking.
        print(log, end="", file=sys.stderr)
        return 0
    for path in map(Path, watcher.values("summary")):
        if path.exists():
            print(f"\n{path.read_text(encoding='utf-8')}", end="")
    return 0
