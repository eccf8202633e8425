"""Writes that either finish or leave nothing under the final name."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ABANDONED_SECONDS = 600
"""A newer partial file may belong to another run that is still going."""


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a hidden sibling of `path` to write a file or folder to; rename it on success."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{uuid.uuid4().hex}{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """As `atomic`, for a folder that may exist. It stays as it is until the new one is whole."""
    previous = path.with_name(f".previous-{uuid.uuid4().hex}")
    try:
        with atomic(path) as partial:
            yield partial
            if path.exists():
                path.rename(previous)
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
    shutil.rmtree(previous, ignore_errors=True)


def remove_abandoned(folder: Path) -> None:
    """Remove what killed processes were writing below a folder."""
    for path in list(folder.rglob(".partial-*")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
