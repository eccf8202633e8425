"""One listing of a data set's folder, and a memory of what its files were found to hold."""

import functools
import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from holistic.datasets.names import below
from holistic.datasets.walking import IMAGE_SUFFIXES, walk
from holistic.parallel import thread_map
from holistic.store.atomic import write_text
from holistic.store.fingerprint import code_fingerprint, files_fingerprint

MASK_SUFFIXES = IMAGE_SUFFIXES | {".npy"}
TEXT_SUFFIXES = frozenset({".json", ".xml", ".txt", ".names", ".csv", ".tsv", ".yaml", ".yml"})
_OTHER_SUFFIXES = frozenset({".mat", ".zip"})
_PATIENCE = 2
"""Seconds."""


def _shown_map(summarise: Callable[[Path], Any], paths: Sequence[Path]) -> list[Any]:
    """With a progress bar, if it takes a while and there is a terminal."""
    with tqdm(total=len(paths), unit="file", disable=None, leave=False, delay=_PATIENCE) as bar:

        def counted(path: Path) -> Any:
            bar.update()
            return summarise(path)

        return thread_map(counted, paths)


class Survey:
    """The files below `root` that can be photos or labels.

    `cache` is a file in `<results>/<data set>/`. Results that lie inside the root are not listed,
    nor is what `predict` wrote, unless `predictions` are asked for.
    """

    def __init__(self, root: Path, cache: str | None = None, predictions: bool = False) -> None:
        self.root = root
        self._cache = Path(cache) if cache else None
        paths = walk(root, MASK_SUFFIXES | TEXT_SUFFIXES | _OTHER_SUFFIXES, predictions=predictions)
        results = self._cache.resolve().parents[1] if self._cache else None
        if results and root.resolve() in results.parents:
            inside = below(results, root.resolve()) + "/"
            paths = [path for path in paths if not below(path, root).startswith(inside)]
        self._paths = [(path, path.suffix.lower()) for path in paths]

    def files(self, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
        return [path for path, suffix in self._paths if suffix in suffixes]

    @functools.cached_property
    def _by_folder(self) -> dict[tuple[str, ...], list[tuple[Path, str]]]:
        found: dict[tuple[str, ...], list[tuple[Path, str]]] = {}
        for item in self._paths:
            parts = item[0].parts
            for depth in range(len(self.root.parts), len(parts)):
                found.setdefault(parts[:depth], []).append(item)
        return found

    def inside(self, folder: Path, suffixes: Collection[str]) -> list[Path]:
        """The files below a folder, which may be a link or lie outside the root."""
        if folder.parts not in self._by_folder:
            return Survey(folder).files(suffixes)
        return [path for path, suffix in self._by_folder[folder.parts] if suffix in suffixes]

    def remembered(self, summarise: Callable[[Path], Any], paths: Sequence[Path]) -> list[Any]:
        """`summarise` of each file, as JSON values. Each version of a file is read only once."""
        if not self._cache or not paths:
            return _shown_map(summarise, paths)
        store = self._cache.with_stem(summarise.__name__.strip("_"))
        code = code_fingerprint(Path(summarise.__code__.co_filename))
        known: dict[str, Any] = {}
        with suppress(OSError, ValueError, KeyError):
            known = json.loads(store.read_bytes())[code]
        keys = {path: files_fingerprint([path]) for path in paths}
        if new := [path for path in paths if keys[path] not in known]:
            known.update(zip((keys[path] for path in new), _shown_map(summarise, new), strict=True))
            write_text(store, json.dumps({code: {key: known[key] for key in keys.values()}}))
        return [known[keys[path]] for path in paths]
