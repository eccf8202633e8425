"""Listing the files below a folder."""

import os
from collections.abc import Collection
from pathlib import Path

from holistic.datasets.suffixes import READ_SUFFIXES, UNREAD_KINDS
from holistic.errors import InputError
from holistic.store.ledger import Ledgers

IMAGE_SUFFIXES = READ_SUFFIXES.union(UNREAD_KINDS)
"""Pictures that cannot be read are listed too, so that they are refused and not overlooked."""
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "lost+found", "System Volume Information", "$RECYCLE.BIN")
_CLASS_NAMES = "data.yaml"
"""It holds no labels, and a YOLO file that is corrected in place means nothing without it."""


def is_stray(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _refuse_unlisted(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise InputError(f"{error.filename}: cannot be listed ({error.strerror})")


def _without_originals(paths: list[Path]) -> list[Path]:
    """Cameras keep a raw file beside its JPEG. They are one photo, which the JPEG stands for."""
    developed = {path.stem for path in paths if path.suffix.lower() in READ_SUFFIXES}
    return [p for p in paths if not (p.suffix.lower() in UNREAD_KINDS and p.stem in developed)]


def walk(
    folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES, *, predictions: bool = False
) -> list[Path]:
    """Files below the folder with one of the suffixes in any letter case, less hidden ones.

    What `holistic predict` wrote is not truth, so it is listed only with `predictions`. A file
    that somebody has since changed, or put elsewhere, is theirs.
    """
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_unlisted, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_stray(name))
        paths = (Path(parent, name) for name in sorted(names) if not is_stray(name))
        found.extend(_without_originals([p for p in paths if p.suffix.lower() in suffixes]))
    if predictions:
        return found
    ledgers = Ledgers()
    return [path for path in found if path.name == _CLASS_NAMES or not ledgers.is_prediction(path)]
