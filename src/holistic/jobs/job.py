"""What every workflow script needs: its log, its thread limit, its settings and its files."""

import atexit
import functools
import json
import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from holistic import progress
from holistic.errors import InputError
from holistic.folds import Role
from holistic.jobs.events import announce, job_name
from holistic.parallel import limit_libraries
from holistic.sample import Category
from holistic.store import parquet
from holistic.store.fingerprint import digest, folder_fingerprint

if TYPE_CHECKING:
    from pydantic import BaseModel


_SECONDS_BETWEEN_EVENTS = 0.3

log = logging.getLogger(__name__)


class _Reporter:
    """Passes a job's progress on to `holistic run`."""

    def __init__(self, name: str, subject: str) -> None:
        self.name = name
        self._subject = subject
        self._done = 0.0
        self._last = ("", 0.0)
        self._lock = threading.Lock()

    def __call__(self, title: str, share: float) -> None:
        with self._lock:
            self._done += share
            if title != self._last[0] or time.monotonic() > self._last[1] + _SECONDS_BETWEEN_EVENTS:
                self._last = (title, time.monotonic())
                announce(self.name, title=f"{self._subject}: {title}".lstrip(": "), done=self._done)


class Job:
    """Inputs and outputs are named as in the rule. Records of images come sorted by id."""

    def __init__(self, snakemake: Any) -> None:
        self.input = snakemake.input
        self.output = snakemake.output
        self.wildcards = snakemake.wildcards
        self._log = snakemake.log[0]
        self._started = time.perf_counter()
        self._seconds_starting = time.process_time()  # Python and its imports wait for nothing.
        self._seconds_on_files = 0.0
        self._failed = False
        self.console = os.fdopen(os.dup(2), "w", errors="backslashreplace")
        with Path(self._log).open("w") as file:
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)
        logging.basicConfig(format="%(message)s")
        logging.getLogger("holistic").setLevel(logging.INFO)
        os.environ["HOLISTIC_THREADS"] = str(snakemake.threads)
        limit_libraries()

        recipe = json.loads(snakemake.params.recipe)
        self.settings: dict[str, Any] = recipe["settings"]
        parquet.provenance.update(
            recipe, rule=snakemake.rule, recipe=digest([snakemake.params.recipe])
        )
        subject = " ".join(filter(None, map(self.wildcards.get, ("name", "task", "split"))))
        self._reporter = _Reporter(job_name(snakemake.rule, self._log), subject)
        progress.listen(self._reporter, snakemake.rule.replace("_", " "))
        self._reporter(snakemake.rule.replace("_", " "), 0.0)
        sys.excepthook = self._report_failure
        atexit.register(self._report_end, snakemake.rule, snakemake.resources.get("mem_mb"))
        if self.input.get("classes"):
            parquet.class_names[:] = [category.name for category in self.classes]

    def _report_failure(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """The traceback goes to the log, and the cause to the console as well."""
        self._failed = True
        cause = str(error) if isinstance(error, InputError) else f"{error!r}; see {self._log}"
        announce(self._reporter.name, error=cause)
        print(f"\n{cause}\n", file=self.console, flush=True)
        traceback.print_exception(kind, error, trace)

    def _report_end(self, rule: str, declared: int | None) -> None:
        if self._failed:
            return
        announce(self._reporter.name, done=1.0, finished=True)
        log.info(
            "%s took %.2f s: %.2f starting, %.2f on files. It held %d MB of the %s declared.",
            rule,
            self._seconds_starting + time.perf_counter() - self._started,
            self._seconds_starting,
            self._seconds_on_files,
            _peak_megabytes(),
            declared,
        )
        # Every output is closed, and taking torch or numba apart would cost up to a second.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    @contextmanager
    def _on_files(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._seconds_on_files += time.perf_counter() - began

    @contextmanager
    def logging_to(self, path: str) -> Iterator[None]:
        """Copy what the library logs meanwhile into a log of its own."""
        handler = logging.FileHandler(path, "w", "utf-8", errors="backslashreplace")
        logging.getLogger("holistic").addHandler(handler)
        yield
        logging.getLogger("holistic").removeHandler(handler)

    def note(self, text: str) -> None:
        """Tell the user of something that does not stop the job."""
        log.warning(text)
        announce(f"note-{digest([text])}", note=text)

    def typed[Typed: BaseModel](self, kind: type[Typed]) -> Typed:
        """The job's settings that are fields of `kind`."""
        return kind(
            **{key: self.settings[key] for key in kind.model_fields if key in self.settings}
        )

    def paths(self, name: str) -> list[str]:
        found = self.input.get(name) or []
        return [found] if isinstance(found, str) else list(found)

    def by_file[Record](self, name: str, kind: type[Record]) -> list[list[Record]]:
        with self._on_files():
            return [parquet.read_records(path, kind) for path in self.paths(name)]

    def records[Record](self, name: str, kind: type[Record]) -> list[Record]:
        return [record for records in self.by_file(name, kind) for record in records]

    def record[Record](self, name: str, kind: type[Record]) -> Record:
        """The only record or, of models by fold, the one fitted on everything."""
        return self.records(name, kind)[-1]

    def optional[Record](self, name: str, kind: type[Record]) -> Record | None:
        """As `record`, of a file that may be empty or not be an input."""
        return next(reversed(self.records(name, kind)), None)

    @functools.cached_property
    def classes(self) -> list[Category]:
        return self.records("classes", Category)

    @functools.cached_property
    def roles(self) -> dict[str, Role]:
        return self.images("roles", Role)

    def images[Record](
        self,
        name: str,
        kind: type[Record],
        only: Iterable[str] | None = None,
        wanted_fields: Iterable[str] | None = None,
    ) -> dict[str, Record]:
        """Records by image, of all or of `only` some."""
        with self._on_files():
            return parquet.read_by_id(self.paths(name), kind, only, wanted_fields)

    def ids(self, name: str) -> list[list[str]]:
        """The images of each file."""
        return [parquet.read_arrow(path, ["id"])["id"].to_pylist() for path in self.paths(name)]

    def write(self, name: str, *records: Any) -> None:
        with self._on_files():
            parquet.write_records(self.output[name], records)

    def write_images(self, name: str, records: Mapping[str, Any], **metadata: Any) -> None:
        with self._on_files():
            parquet.write_by_id(self.output[name], records, **metadata)

    def write_receipt(self, about: str, folder: str | Path | None = None) -> None:
        """Record the recipe of outputs that are not Parquet, and the files of any `folder`."""
        files = {"folder": str(folder), "files": folder_fingerprint(Path(folder))} if folder else {}
        parquet.write_receipt(self.output.receipt, about, **files)


def _peak_megabytes() -> float:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20
