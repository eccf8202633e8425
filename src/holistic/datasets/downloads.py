"""Fetching a public data set into its folder."""

import fnmatch
import logging
import math
import shutil
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TextIO
from urllib.parse import unquote, urlparse

import pooch
from tqdm import tqdm

from holistic.errors import InputError
from holistic.progress import advance, step
from holistic.store.atomic import atomic

_RETRIES = 2

log = logging.getLogger(__name__)


class _Bar(tqdm):
    """It moves the job's own progress too."""

    def update(self, n: Any = 1) -> bool | None:
        advance(n / (self.total or math.inf))
        return super().update(n)


def _archive(source: Mapping[str, str], folder: Path, progress: TextIO | None) -> Path:
    url, checksum = source["url"], source.get("checksum")
    path = folder / PurePosixPath(unquote(urlparse(url).path)).name
    if path.exists():
        return path
    fetcher = pooch.create(
        folder, "", registry={path.name: checksum}, urls={path.name: url}, retry_if_failed=_RETRIES
    )
    bar = _Bar(
        desc=path.name, total=1, unit="B", unit_scale=True, file=progress, disable=not progress
    )
    try:
        fetcher.fetch(path.name, downloader=pooch.HTTPDownloader(progressbar=bar, timeout=60))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url}: could not be fetched ({error}). "
            f"Get {path.name} another way, put it in {folder}, and run this again."
        ) from None
    return path


def _extract(archive: Path, target: Path, pattern: str) -> None:
    """Only plain files, and only below `target`. A folder named like the target is not doubled."""

    def place(name: str) -> Path | None:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or ".." in parts or parts[0] == "/" or ":" in parts[0]:
            raise ValueError(f"it has a file outside its own folder, {name}")
        if not fnmatch.fnmatch(parts[-1].lower(), pattern):
            return None
        path = target.joinpath(*parts[len(parts) > 1 and parts[0] == target.name :])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def copy(source: Any, path: Path) -> None:
        with source, path.open("wb") as file:
            shutil.copyfileobj(source, file)

    if zipfile.is_zipfile(archive) and archive.suffix.lower() != ".tar":
        with zipfile.ZipFile(archive) as zipped:
            for item in zipped.infolist():
                if not item.is_dir() and (path := place(item.filename)):
                    copy(zipped.open(item), path)
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (path := place(member.name)):
                    copy(tar.extractfile(member), path)


def download(
    name: str, folder: Path, sources: Sequence[Mapping[str, str]], progress: TextIO | None = None
) -> None:
    """Archives are kept in `archives/<name>` beside the folder. What is there is used."""
    if folder.is_dir() and any(folder.iterdir()):
        log.info("%s is already in place", folder)
        return
    if not sources:
        raise InputError(f"{name} has no public source; put its files in {folder}")
    archives = []
    for source in sources:
        with step(1 / len(sources), f"downloading {name}"):
            archives.append(_archive(source, folder.parent / "archives" / name, progress))
    with atomic(folder) as partial:
        for source, archive in zip(sources, archives, strict=True):
            try:
                _extract(archive, partial / source.get("into", ""), source.get("only", "*"))
            except (ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
                raise InputError(
                    f"{archive}: cannot be unpacked as a zip or tar file "
                    f"({str(error).splitlines()[0]}). "
                    f"Replace it, or unpack the archives yourself into {folder}."
                ) from None
