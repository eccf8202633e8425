"""The record of what `holistic predict` wrote into a folder.

It is a hidden file of JSON lines that only grows. A file's checksum is entered before the file
appears, so a kill at any moment leaves no file of ours unaccounted for.
"""

import contextlib
import functools
import json
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from holistic.errors import InputError
from holistic.store import unrecorded
from holistic.store.atomic import atomic
from holistic.store.fingerprint import checksum

LEDGER = ".holistic-predictions.jsonl"


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo's `name` in the tables, and the `stem` of its files.

    `source` is its path from the folder and `checksum` is its file's, where they are known.
    Once its rows are in the tables, `answered_by` is a hash of the model, code and exports.
    """

    name: str
    stem: str
    source: str | None = None
    checksum: str | None = None
    answered_by: str | None = None


@functools.lru_cache(maxsize=200_000)
def _checksum_at(path: Path, state: tuple[int, ...]) -> str:
    return checksum(path)


def _current_checksum(path: Path) -> str:
    status = path.stat()
    return _checksum_at(path, (status.st_ino, status.st_size, status.st_ctime_ns))


class Ledger:
    """The files written into a `folder`, and the `photos` that they are about, by name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.photos: dict[str, LabelledPhoto] = {}
        self._checksums: dict[str, set[str]] = {}
        self._appending = threading.Lock()
        self._path = folder / LEDGER
        self._has_unrecorded = False
        if self._path.is_file():
            for line in self._path.read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError, KeyError):  # A kill tore it.
                    self._take(json.loads(line))
        else:
            self._has_unrecorded = unrecorded.holds_predictions(folder)

    def _take(self, record: dict[str, Any]) -> None:
        if "photo" in record:
            photo = LabelledPhoto(**record["photo"])
            self.photos[photo.name] = photo
        elif "unrecorded" in record:
            self._has_unrecorded = True
        else:
            self._checksums.setdefault(record["file"], set()).add(record["sha256"])

    def _append(self, *records: dict[str, Any]) -> None:
        with self._appending:
            if self._has_unrecorded and not self._path.exists():
                records = ({"unrecorded": True}, *records)
            with self._path.open("a", encoding="utf-8") as file:
                # Each record starts a line, so a torn one spoils no other.
                file.write("".join(f"\n{json.dumps(record)}" for record in records))
            for record in records:
                self._take(record)

    @property
    def is_empty(self) -> bool:
        return not (self._checksums or self._has_unrecorded)

    def unrecorded_photos(self) -> list[str]:
        """The names in tables from version 0.2.0 that the ledger has no photo for."""
        names = unrecorded.photo_names(self.folder) if self._has_unrecorded else []
        return [name for name in names if name not in self.photos]

    def wrote(self, name: str) -> bool:
        """Whether the file at this path from the folder is there, as `predict` wrote it."""
        try:
            if name in self._checksums:
                return _current_checksum(self.folder / name) in self._checksums[name]
            return self._has_unrecorded and unrecorded.is_as_written(self.folder, name)
        except OSError:
            return False

    def is_lost(self, name: str) -> bool:
        """Whether `predict` wrote a file that is no longer there."""
        return name in self._checksums and not (self.folder / name).exists()

    def obstacle(self, name: str) -> str | None:
        """Why a file may not be written, if it may not."""
        if not os.path.lexists(self.folder / name) or self.wrote(name):
            return None
        if name in self._checksums:
            return f"{self.folder / name} was changed after `predict` wrote it"
        return f"{self.folder / name} is not a file that `predict` wrote"

    def forget_if_emptied(self) -> None:
        """Start afresh if the user has removed all that was written."""
        if self._checksums and not any((self.folder / name).exists() for name in self._checksums):
            self._path.unlink()
            self._checksums.clear()
            self.photos.clear()

    def add_photos(self, photos: Iterable[LabelledPhoto]) -> None:
        if new := [photo for photo in photos if self.photos.get(photo.name) != photo]:
            self._append(*({"photo": asdict(photo)} for photo in new))

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """As `atomic`, for a path from the folder. It replaces only a file of our own."""
        with atomic(path := self.folder / name) as partial:
            yield partial
            if obstacle := self.obstacle(name):
                raise InputError(f"{obstacle}, so it is left as it is")
            versions = {checksum(partial), *([_current_checksum(path)] if path.exists() else [])}
            if new := sorted(versions - self._checksums.get(name, set())):
                self._append(*({"file": name, "sha256": version} for version in new))

    def write_text(self, name: str, parts: Iterable[str]) -> None:
        with self.writing(name) as path, path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(parts)


class Ledgers:
    """Answers for files anywhere, from the ledgers in the folders above them."""

    def __init__(self) -> None:
        self._above = functools.cache(self._find_above)
        self._real = functools.cache(Path.resolve)

    def _find_above(self, folder: Path) -> list[tuple[Ledger, str]]:
        """Each ledger that covers a real folder, with the path from its own folder to there."""
        higher = [] if folder.parent == folder else self._above(folder.parent)
        found = [(ledger, f"{below}{folder.name}/") for ledger, below in higher]
        return found if (own := Ledger(folder)).is_empty else [*found, (own, "")]

    def is_prediction(self, path: Path) -> bool:
        """Whether `predict` wrote the file, and nobody has changed or moved it since."""
        ledgers = self._above(self._real(path.parent))
        return any(ledger.wrote(below + path.name) for ledger, below in ledgers)
