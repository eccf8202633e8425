"""Image ids, and what the names of files and folders say."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LABEL_ENDING = re.compile(
    r"[_.\- ](masks?|gt|labels?|seg|segmentation|depth|saliency|l|m)$", re.IGNORECASE
)
SIDE_PRODUCT = re.compile(
    r"inst(ance|\b|_)|object|colou?r|rgb|vis\b|vi[sz]ual|viz|overlay|preview|trainids|npy|edge"
    r"|boundar|predict|panoptic|confidence",
    re.IGNORECASE,
)
"""Names of the pictures that tools write beside the masks of classes."""
# fmt: off
PHOTO_WORDS = frozenset({
    "images", "image", "imgs", "img", "photos", "photo", "pictures", "jpegimages",
})
MASK_WORDS = frozenset({
    "masks", "mask", "labels", "label", "annotations", "annotation", "annot", "ann", "gt",
    "groundtruth", "segmentationclass",
})
# fmt: on
_FILLERS = PHOTO_WORDS | MASK_WORDS | {"set", "data", "dataset", "dir", "obj", "list", "split"}
_SPLIT_FOLDER = re.compile(
    "(?:{0}|[^a-z])*({1})(?:{0}|[^a-z])*".format("|".join(sorted(_FILLERS)), "|".join(SPLIT_NAMES))
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: object) -> str:
    """Text that Parquet and CSV can hold. A byte that is not UTF-8 is written as `%E9`.

    Accents are composed, since macOS and Linux spell them differently.
    """
    encodable = _SURROGATE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", str(text))
    return unicodedata.normalize("NFC", encodable)


def below(path: Path, root: Path) -> str:
    """The path from the root, with forward slashes."""
    return "/".join(path.parts[len(root.parts) :])


def image_id(path: Path, root: Path) -> str:
    """The path below the root without its suffix."""
    return clean(below(path, root).removesuffix(path.suffix))


def by_id(paths: Iterable[Path], root: Path, problems: list[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (first := found.setdefault(image_id(path, root), path)) != path:
            problems.append(f"{first} and {path} have the same stem; rename or remove one")
    return found


def as_list(names: str | list[str]) -> list[str]:
    """The value of a config key that takes one path or several."""
    return [names] if isinstance(names, str) else names


def words(name: str) -> list[str]:
    """The runs of letters in a name, in lower case."""
    return re.findall(r"[^\W\d_]+", name.casefold())


@functools.lru_cache(4096)
def split_named(name: str) -> str | None:
    """The split that a folder or a list is named for, as `valid`, `train2017` or `test_images`."""
    found = _SPLIT_FOLDER.fullmatch(name.lower())
    return SPLIT_NAMES[found[1]] if found else None


def split_of(name: str) -> str | None:
    """The split of the innermost folder on a relative path that is named for one."""
    return next(filter(None, map(split_named, reversed(name.split("/")[:-1]))), None)


def split_among(name: str) -> str | None:
    """The split that one of a name's words is, as in `instances_val2017`."""
    return next((SPLIT_NAMES[word] for word in words(name) if word in SPLIT_NAMES), None)


@functools.lru_cache(4096)
def place_of(folders: str) -> frozenset[str]:
    """The folders that tell photos apart: `valid/images` and `labels/val` are the same place."""
    parts = (part for part in folders.casefold().split("/") if part not in ("", ".", ".."))
    return frozenset(_place_name(part) for part in parts if part not in _FILLERS)


def _place_name(folder: str) -> str:
    split = split_named(folder)
    return split + "".join(re.findall(r"\d+", folder)) if split else folder
