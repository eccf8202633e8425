"""Finding a data set's files, and pairing them by stem."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from holistic.datasets.walking import IMAGE_SUFFIXES, is_stray
from holistic.errors import InputError

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LABEL_ENDING = re.compile(
    r"[_.\- ](masks?|gt|labels?|seg|segmentation|depth|saliency|l|m)$", re.IGNORECASE
)


def require(path: Path, what: str) -> Path:
    if not path.exists():
        raise InputError(f"{path}: not found; it should be {what}")
    return path


def find_folder(root: Path, name: str, depth: int = 3) -> Path | None:
    """The nearest folder of that name in any letter case, since archives nest differently."""
    level = [root]
    for _ in range(depth):
        level = [
            Path(item.path)
            for folder in level
            for item in sorted(os.scandir(folder), key=lambda item: item.name)
            if item.is_dir() and not is_stray(item.name)
        ]
        for folder in level:
            if folder.name.casefold() == name.casefold():
                return folder
    return None


def require_folder(root: Path, name: str) -> Path:
    if found := find_folder(root, name):
        return found
    raise InputError(f"{root}: holds no folder named {name}")


def image_id(path: Path, root: Path) -> str:
    """The path below the root without its suffix. macOS and Linux spell accents differently."""
    return unicodedata.normalize("NFC", path.relative_to(root).with_suffix("").as_posix())


def by_id(paths: Iterable[Path], root: Path, problems: list[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (first := found.setdefault(image_id(path, root), path)) != path:
            problems.append(f"{first} and {path} have the same stem; rename or remove one")
    return found


def folders_named(root: Path, name: str) -> list[Path]:
    """`root/name`, or else that folder inside each of `train`, `valid` and `test`."""
    if (root / name).is_dir():
        return [root / name]
    return [
        p / name for p in sorted(root.iterdir()) if split_of(f"{p.name}/") and (p / name).is_dir()
    ]


def split_of(name: str) -> str | None:
    """The split that a folder on a relative path is named for, such as `valid` or `train2017`."""
    parts = (part.lower().rstrip("0123456789") for part in name.split("/")[:-1])
    return next((SPLIT_NAMES[part] for part in parts if part in SPLIT_NAMES), None)


class Matcher:
    """Finds the image that a label file, a table row or another machine's path refers to."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._by_stem: dict[str, list[str]] = {}
        self._by_number: dict[int, list[str]] = {}
        for name in sorted(self._ids):
            self._by_stem.setdefault(stem := name.rpartition("/")[2].casefold(), []).append(name)
            if stem.isdecimal():
                self._by_number.setdefault(int(stem), []).append(name)

    def find(self, reference: str) -> list[str]:
        """The ids with that stem that share most folders with it: none, one or a tie."""
        name = unicodedata.normalize("NFC", reference).replace("\\", "/")
        path = PurePosixPath(name)
        bare = name[: -len(path.suffix)] if path.suffix.lower() in IMAGE_SUFFIXES else name
        for form in (name, bare, LABEL_ENDING.sub("", bare)):
            if form in self._ids:
                return [form]
            *folders, stem = form.casefold().split("/")
            if options := self._by_stem.get(stem):
                shared = [len(set(folders) & set(o.casefold().split("/")[:-1])) for o in options]
                return [o for o, n in zip(options, shared, strict=True) if n == max(shared)]
        # A spreadsheet saves the id 007 as 7.
        return self._by_number.get(int(name), []) if name.isdecimal() else []

    def one(self, reference: str, source: object, problems: list[str]) -> str | None:
        """The one match, if any. A tie is recorded as a problem of `source`."""
        found = self.find(reference)
        if len(found) > 1:
            problems.append(f"{source}: '{reference}' could be any of {', '.join(found)}")
        return found[0] if len(found) == 1 else None

    def pair(
        self, paths: Iterable[Path], root: Path, problems: list[str], notes: list[str]
    ) -> dict[str, Path]:
        """The label file of each image that has one."""
        paired: dict[str, Path] = {}
        orphans = []
        for path in paths:
            name = self.one(image_id(path, root), path, problems)
            if name is None:
                orphans.append(path.name)
            elif paired.setdefault(name, path) != path:
                problems.append(f"{paired[name]} and {path} both label the image {name}")
        if orphans:
            notes.append(f"{root}: no image for {some(orphans)}")
        return paired


def some(names: Collection[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it with that encoding") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
