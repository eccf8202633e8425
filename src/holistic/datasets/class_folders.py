"""Whole-image labels: a folder for each class (UIUC Sports), or a class in each name (Scene8)."""

from collections.abc import Callable
from pathlib import Path

from holistic.datasets.catalogue import Catalogue, Entry, Options
from holistic.datasets.names import by_id, clean, split_of
from holistic.datasets.walking import walk


def _labelled(root: Path, label: Callable[[Path], str], expected: str) -> Catalogue:
    problems: list[str] = []
    images = by_id(walk(root), root, problems)
    problems += [f"{path}: {expected}" for path in images.values() if not label(path)]
    # The innermost folder is a class, even if it is called `train`.
    entries = [
        Entry(n, {"image": p}, split_of(n.rpartition("/")[0]), scene=clean(label(p)))
        for n, p in images.items()
    ]
    return Catalogue(entries, problems=problems)


def catalogue(root: Path, options: Options) -> Catalogue:
    def label(path: Path) -> str:
        return "" if path.parent == root else path.parent.name

    return _labelled(root, label, "should lie in a folder named for its class")


def scene8_catalogue(root: Path, options: Options) -> Catalogue:
    def label(path: Path) -> str:
        return path.stem.partition("_")[0] if "_" in path.stem else ""

    return _labelled(root, label, "should be named <class>_<name>")
