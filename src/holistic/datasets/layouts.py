"""Recognising which format a folder is in."""

from pathlib import Path
from typing import Any

from holistic.datasets.coco import is_coco
from holistic.datasets.files import LABEL_ENDING, find_folder, read_json, split_of
from holistic.datasets.labelme import is_labelme
from holistic.datasets.walking import walk
from holistic.errors import InputError

_FOLDERS = {
    "images": ("images", "image", "imgs", "img", "photos", "pictures", "jpegimages", "rgb"),
    "masks": (
        "masks",
        "mask",
        "labels",
        "label",
        "annotations",
        "gt",
        "groundtruth",
        "segmentationclass",
    ),
    "depth": ("depth", "depths"),
    "saliency": ("saliency", "salient", "binarymasks"),
}
_SHEETS = {
    "classes": ("classes", "classdict", "labels"),
    "splits": ("splits", "split", "folds"),
    "scenes": ("scenes",),
    "boxes": ("boxes",),
}


def _named(paths: list[Path], names: dict[str, tuple[str, ...]]) -> dict[str, str]:
    plain = {path.stem.casefold().replace("_", "").replace(" ", ""): path.name for path in paths}
    return {
        key: found[0]
        for key, options in names.items()
        if (found := [plain[o] for o in options if o in plain])
    }


def _format(root: Path) -> dict[str, Any]:
    photos = walk(root)
    if not photos:
        raise InputError(f"{root}: holds no images")
    if find_folder(root, "GroundTruth") and find_folder(root, "TextonBoostSplits"):
        return {"format": "msrc"}
    if find_folder(root, "ImageSets") and find_folder(root, "SegmentationClass"):
        return {"format": "voc"}
    for path in walk(root, {".json"})[:20]:
        if is_coco(content := read_json(path)) or is_labelme(content):
            return {"format": "coco" if is_coco(content) else "labelme"}
    if {path.stem for path in walk(root, {".txt"})} & {path.stem for path in photos}:
        return {"format": "yolo"}
    parents = [
        root,
        *(path for path in root.iterdir() if path.is_dir() and split_of(f"{path.name}/")),
    ]
    folders = _named(
        [p for parent in parents for p in sorted(parent.iterdir()) if p.is_dir() and walk(p)],
        _FOLDERS,
    )
    if "images" in folders and len(folders) > 1:
        return {"format": "folders", **folders}
    if any(LABEL_ENDING.search(path.stem) for path in photos):
        return {
            "format": "folders",
            "images": folders.get("images", "."),
            "masks": folders.get("images", "."),
        }
    if walk(root, {".xml"}) or _named(walk(root, {".csv"}), _SHEETS).get("boxes"):
        raise InputError(f"{root}: has boxes but no masks; segmentation is learned from masks")
    if not folders and len({path.parent for path in photos} - {root}) > 1:
        return {"format": "class_folders"}
    raise InputError(
        f"{root}: has images but no labels that were recognised. Put photos in `images` and masks "
        "in `masks`, or export COCO, LabelMe or YOLO polygons."
    )


def recognise(root: Path, chosen: str | None = None) -> dict[str, Any]:
    """The config entry for a folder, in the format that it seems to have or the `chosen` one."""
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder")
    entry = _format(root) if chosen in (None, "folders") else {"format": chosen}
    sheets = _named([path for path in walk(root, {".csv", ".tsv"}) if path.parent == root], _SHEETS)
    if entry["format"] != "folders":
        sheets.pop("classes", None)
    return {"format": entry["format"], "path": root.as_posix()} | entry | sheets
