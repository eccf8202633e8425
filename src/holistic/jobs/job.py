"""What every workflow script needs: its log, its thread limit, its settings and its files."""

import functools
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import TracebackType
from typing import Any, TextIO, TypeVar

import numpy as np

from holistic.errors import InputError
from holistic.folds import Role, members
from holistic.parallel import limit_libraries, thread_map
from holistic.sample import Category
from holistic.store import parquet

Record = TypeVar("Record")


def _log_to(path: str) -> TextIO:
    """Send all output to the log. The cause of a failure goes to the console as well."""
    console = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    with Path(path).open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("holistic").setLevel(logging.INFO)

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(kind, error, trace)
        cause = error if isinstance(error, InputError) else f"{error!r}; see {path}"
        print(f"\n{cause}\n", file=console, flush=True)

    sys.excepthook = report
    return console


class Job:
    """Inputs are named as in the rule. Records of images come sorted by id."""

    def __init__(self, snakemake: Any) -> None:
        self.console = _log_to(snakemake.log[0])
        os.environ["HOLISTIC_THREADS"] = str(snakemake.threads)
        limit_libraries()
        self.input = snakemake.input
        self.output = snakemake.output
        self.wildcards = snakemake.wildcards
        stage = json.loads(snakemake.params.stage)
        self.settings: dict[str, Any] = stage["settings"]
        parquet.provenance.update(stage, rule=snakemake.rule)
        if self.input.get("classes"):
            parquet.class_names[:] = [category.name for category in self.classes]

    def paths(self, name: str) -> list[str]:
        found = self.input.get(name) or []
        return [found] if isinstance(found, str) else list(found)

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        return [record for path in self.paths(name) for record in parquet.read_records(path, kind)]

    def record(self, name: str, kind: type[Record]) -> Record:
        """The only record or, of models by fold, the one fitted on everything."""
        return self.records(name, kind)[-1]

    def optional(self, name: str, kind: type[Record]) -> Record | None:
        return self.record(name, kind) if self.paths(name) else None

    @functools.cached_property
    def classes(self) -> list[Category]:
        return self.records("classes", Category)

    @functools.cached_property
    def roles(self) -> dict[str, Role]:
        return parquet.read_by_id(self.paths("roles"), Role)

    def images(
        self, name: str, kind: type[Record], only: Iterable[str] | None = None
    ) -> dict[str, Record]:
        """Records by image: of `only` some, or else of all that the split trains on or scores."""
        if only is None and self.input.get("roles"):
            only = members(self.roles, "train", "test")
        return parquet.read_by_id(self.paths(name), kind, only)

    def training(self, name: str, kind: type[Record]) -> list[Record]:
        return list(self.images(name, kind, members(self.roles, "train")).values())

    def scored(self, name: str, kind: type[Record]) -> dict[str, Record]:
        return self.images(name, kind, members(self.roles, "test"))

    @property
    def fold(self) -> np.ndarray:
        """The inner fold of each training image."""
        return np.array([self.roles[name].fold for name in members(self.roles, "train")])

    def held_out(self, name: str, kind: type[Record]) -> Callable[[str], Record]:
        """For each image, the model that was fitted without it."""
        models = self.records(name, kind)
        return lambda image: models[self.roles[image].fold]

    def write(self, *records: Any, to: str | None = None) -> None:
        parquet.write_records(self.output[to or 0], records)

    def write_each(
        self, images: Iterable[str], function: Callable[[str], Any], to: str | None = None
    ) -> None:
        names = list(images)
        parquet.write_by_id(
            self.output[to or 0], dict(zip(names, thread_map(function, names), strict=True))
        )
