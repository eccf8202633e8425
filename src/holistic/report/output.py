"""A folder of predictions. Each call adds to it, and replaces nothing but its own files."""

import contextlib
import errno
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from holistic.datasets.photos import MAX_PIXELS
from holistic.errors import InputError, refuse
from holistic.pipeline.model import Model
from holistic.prediction import Prediction
from holistic.report import predictions
from holistic.report.exports.export import Export, PreLabels
from holistic.report.naming import name_photos
from holistic.report.rasters import raster_of
from holistic.store.fingerprint import checksum
from holistic.store.ledger import LEDGER, Ledger
from holistic.store.sheets import csv_text, updated_sheet
from holistic.store.streams import Spool, write_rows

_CLASSES = "classes.csv"
_COUNTS = "counts.csv"
_LOCK = ".holistic-predictions.lock"
_OBSTACLES_SHOWN = 10


@dataclass(frozen=True)
class Answer:
    """The `rows` of the photo with this `name`, by table, and its `entries`, one an export."""

    name: str
    rows: predictions.Rows
    entries: list[Any]


class Output:
    """What one call writes into a `folder` for the `wanted` photos. Nothing is written yet.

    Raises:
        InputError: if that would replace somebody's file, or mix two lists of classes.
    """

    def __init__(
        self,
        folder: Path,
        model: Model,
        exports: Sequence[Export],
        wanted: dict[Path, PurePosixPath],
        spool: Spool,
    ) -> None:
        self._ledger = Ledger(folder)
        self._ledger.forget_if_emptied()
        self._photos = name_photos(wanted, self._ledger)
        self._rasters = {path: raster_of(path) for path in wanted if model.kind == "joint"}
        self._classes = model.classes
        self._class_list = csv_text(
            [("index", "name"), *((c.index, c.name) for c in self._classes)]
        )
        self._exports = exports
        self._spool = spool
        self._done: set[str] = set()
        self._is_joint = model.kind == "joint"
        self._tables = predictions.JOINT_TABLES if self._is_joint else predictions.CASCADE_TABLES
        self._check()

    def _files(self) -> Iterator[str]:
        yield from [_CLASSES, _COUNTS] if self._is_joint else []
        yield from (f"{table}.parquet" for table in self._tables)
        yield from (name for export in self._exports for name in export.shared_files)
        endings = predictions.JOINT_ENDINGS if self._is_joint else predictions.CASCADE_ENDINGS
        for path, photo in self._photos.items():
            more = predictions.RASTER_ENDINGS if self._rasters.get(path) else ()
            yield from (photo.stem + ending for ending in (*endings, *more))
            yield from filter(None, (export.photo_file(photo.stem) for export in self._exports))

    def _check(self) -> None:
        folder = self._ledger.folder
        obstacles = list(filter(None, map(self._ledger.obstacle, self._files())))
        if (more := len(obstacles) - _OBSTACLES_SHOWN) > 0:
            obstacles[_OBSTACLES_SHOWN:] = [f"and {more} more"]
        refuse("Nothing was written; move these files away, or choose another --out", obstacles)
        if self._exports:
            huge = [
                str(path) for path, raster in self._rasters.items() if raster and raster.is_huge
            ]
            refuse(f"Exports are for photos of up to {MAX_PIXELS:,} pixels, unlike", huge)
        listed = folder / _CLASSES
        if self._is_joint and listed.exists() and listed.read_bytes() != self._class_list.encode():
            raise InputError(
                f"{listed}: the predictions there are of other classes than this model's; "
                "choose another --out, or empty that folder"
            )

    def save(self, path: Path, image: np.ndarray, found: Prediction) -> Answer:
        """Write one photo's own files. Any number of threads may do so at once."""
        ledger, photo = self._ledger, self._photos[path]
        ledger.add_photo(replace(photo, checksum=checksum(path)))

        def writing(ending: str) -> contextlib.AbstractContextManager[Path]:
            return ledger.writing(photo.stem + ending)

        if found.pixels is None:
            return Answer(photo.name, predictions.save_cascade(writing, image, found), [])
        if not (ledger.folder / _CLASSES).exists():
            ledger.write_text(_CLASSES, [self._class_list])
        predictions.save_pixels(writing, found, self._classes, self._rasters[path])
        rows = predictions.save_joint(writing, image, found, self._classes)
        labels = PreLabels(photo.name, path, found, self._classes)
        entries = []
        for export in self._exports:
            if name := export.photo_file(photo.stem):
                ledger.write_text(name, [export.photo_text(labels, ledger.folder / name)])
            entries.append(export.entry(labels))
        return Answer(photo.name, rows, entries)

    def add(self, answer: Answer) -> None:
        self._spool.add(vars(answer))
        self._done.add(answer.name)

    def _answers(self) -> Iterator[Answer]:
        return (Answer(**fields) for fields in self._spool)

    def finish(self) -> None:
        """Add the answers to the tables and exports, in place of earlier ones for their photos."""
        if not self._done:
            return
        folder = self._ledger.folder
        for table, own in self._tables.items():
            rows = ({"image": a.name, **row} for a in self._answers() for row in a.rows[table])
            columns, about = {"image": pa.string(), **own}, predictions.ABOUT[table]
            with self._ledger.writing(name := f"{table}.parquet") as path:
                write_rows(path, columns, about, rows, folder / name, self._done)
        if self._is_joint:
            rows = ({"image": a.name, **row} for a in self._answers() for row in a.rows["counts"])
            self._ledger.write_text(_COUNTS, updated_sheet(folder / _COUNTS, rows, self._done))
        for position, export in enumerate(self._exports):
            entries = (answer.entries[position] for answer in self._answers())
            texts = export.shared_texts(entries, folder, self._done)
            for name, parts in zip(export.shared_files, texts, strict=True):
                self._ledger.write_text(name, parts)


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Calls into one folder take turns, or each would drop the other's rows."""
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another `predict` into {folder}", file=sys.stderr)
        lock.acquire()
    except OSError as error:
        if error.errno != errno.ENOLCK:  # Some network drives have no locks.
            raise
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def adding_to(
    folder: Path, model: Model, exports: Sequence[Export], wanted: dict[Path, PurePosixPath]
) -> Iterator[Output]:
    """An `Output` whose answers reach the tables even if an error or the user stops the rest."""
    with tempfile.TemporaryFile() as file:
        if not (folder / LEDGER).exists():  # A refusal leaves not even a lock in a user's folder.
            Output(folder, model, exports, wanted, Spool(file))
        folder.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder):
            output = Output(folder, model, exports, wanted, Spool(file))
            try:
                yield output
            finally:
                output.finish()
