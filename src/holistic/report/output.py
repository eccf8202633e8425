"""A folder of predictions. Each call adds to it, and replaces nothing but its own files."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from holistic.datasets.photos import MAX_PIXELS
from holistic.datasets.suffixes import is_video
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
_SPOOL = ".holistic-answers.jsonl"
_OBSTACLES_SHOWN = 10


@dataclass(frozen=True)
class Answer:
    """The `rows` of the photo with this `name`, by table, and its `entries`, one an export.

    It was given by a `job` for a file with that `checksum`. A video has no rows.
    """

    name: str
    rows: predictions.Rows
    entries: list[Any]
    job: str
    checksum: str | None


class Output:
    """What one call writes into a `folder` for the `wanted` photos. Nothing is written yet.

    A photo is done already if the same `job`, a hash of model, code and exports, answered it.

    Raises:
        InputError: if that would replace somebody's file, or mix two lists of classes.
    """

    def __init__(
        self,
        folder: Path,
        model: Model,
        exports: Sequence[Export],
        wanted: dict[Path, PurePosixPath],
        job: str,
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
        self._job = job
        self._spool = Spool(folder / _SPOOL)
        self._done: dict[str, str | None] = {}
        self._is_joint = model.kind == "joint"
        self._tables = predictions.JOINT_TABLES if self._is_joint else predictions.CASCADE_TABLES
        self._check()
        self._unlisted = {(a["name"], a["checksum"]) for a in self._spool if a["job"] == job}
        self._has_lost_rows = any(map(self._ledger.is_lost, self._shared_files()))

    def _shared_files(self) -> Iterator[str]:
        yield from [_CLASSES, _COUNTS] if self._is_joint else []
        yield from (f"{table}.parquet" for table in self._tables)
        yield from (name for export in self._exports for name in export.shared_files)

    def _files_of(self, path: Path) -> Iterator[str]:
        stem = self._photos[path].stem
        if is_video(path):
            yield from (stem + ending for ending in predictions.VIDEO_ENDINGS)
            return
        endings = predictions.JOINT_ENDINGS if self._is_joint else predictions.CASCADE_ENDINGS
        more = predictions.RASTER_ENDINGS if self._rasters.get(path) else ()
        yield from (stem + ending for ending in (*endings, *more))
        yield from filter(None, (export.photo_file(stem) for export in self._exports))

    def _check(self) -> None:
        folder = self._ledger.folder
        files = [*self._shared_files(), *(f for path in self._photos for f in self._files_of(path))]
        obstacles = list(filter(None, map(self._ledger.obstacle, files)))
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

    def is_done(self, path: Path) -> bool:
        """Whether its files are there, and its rows in the tables or left by a killed call."""
        photo = self._photos[path]
        if not (photo.checksum and path.is_file() and os.access(path, os.R_OK)):
            return False
        if checksum(path) != photo.checksum or any(map(self._ledger.is_lost, self._files_of(path))):
            return False
        if (photo.name, photo.checksum) in self._unlisted:
            self._done[photo.name] = photo.checksum
            return True
        return photo.answered_by == self._job and not self._has_lost_rows

    def writing_for(self, path: Path) -> predictions.Writing:
        """For the files of a photo or video, whose earlier answer then no longer counts."""
        if not path.is_file():
            raise InputError(f"{path}: is not a file")
        photo = replace(self._photos[path], checksum=checksum(path), answered_by=None)
        self._ledger.add_photos([photo])
        return lambda ending: self._ledger.writing(photo.stem + ending)

    def answer(self, path: Path, rows: predictions.Rows, entries: list[Any]) -> Answer:
        photo = self._ledger.photos[self._photos[path].name]
        return Answer(photo.name, rows, entries, self._job, photo.checksum)

    def save(self, path: Path, image: np.ndarray, found: Prediction) -> Answer:
        """Write one photo's own files. Any number of threads may do so at once."""
        ledger, photo, writing = self._ledger, self._photos[path], self.writing_for(path)
        if found.pixels is None:
            return self.answer(path, predictions.save_cascade(writing, image, found), [])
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
        return self.answer(path, rows, entries)

    def add(self, answer: Answer) -> None:
        self._spool.add(vars(answer))
        self._done[answer.name] = answer.checksum

    def _answers(self) -> Iterator[Answer]:
        """Those with rows that are to be listed, each once."""
        waiting = dict(self._done)
        for answer in (Answer(**fields) for fields in self._spool):
            if answer.job == self._job and waiting.get(answer.name, "") == answer.checksum:
                del waiting[answer.name]
                yield from [answer] if answer.rows else []

    def finish(self) -> None:
        """Add the answers to the tables and exports, in place of earlier ones for their photos."""
        ledger = self._ledger
        if next(self._answers(), None):
            if self._has_lost_rows:
                ledger.add_photos([replace(p, answered_by=None) for p in ledger.photos.values()])
            self._write_shared_files()
        ledger.add_photos(replace(ledger.photos[n], answered_by=self._job) for n in self._done)
        if self._done:
            self._spool.path.unlink()

    def _write_shared_files(self) -> None:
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
    folder: Path,
    model: Model,
    exports: Sequence[Export],
    wanted: dict[Path, PurePosixPath],
    job: str,
) -> Iterator[Output]:
    """An `Output` whose answers reach the tables even if an error or the user stops the rest."""
    if not (folder / LEDGER).exists():  # A refusal leaves not even a lock in a user's folder.
        Output(folder, model, exports, wanted, job)
    folder.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder):
        output = Output(folder, model, exports, wanted, job)
        try:
            yield output
        finally:
            output.finish()
