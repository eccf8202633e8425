"""What was computed from one photo alone, kept under a hash of the photo and of the method."""

import contextlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from holistic.store.fingerprint import digest
from holistic.store.parquet import read_record, to_table, write_arrow


class PhotoCache:
    """A Parquet file for each key. `used` collects the keys that a job has read or written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.used: set[str] = set()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.parquet"

    @staticmethod
    def key(method: str, content: str) -> str:
        return digest([method])[:8] + content[:32]

    def get[Record](self, key: str, kind: type[Record]) -> Record | None:
        with contextlib.suppress(OSError, ValueError, pa.ArrowException):
            record = read_record(self._path(key), kind)
            self.used.add(key)
            return record
        return None

    def put(self, key: str, record: Any) -> None:
        table, about = to_table([record])
        write_arrow(self._path(key), table, {"about": about})
        self.used.add(key)

    def keep_only(self, keys: Collection[str]) -> None:
        for path in self._folder.glob("[!.]*.parquet"):
            if path.stem not in keys:
                path.unlink()
