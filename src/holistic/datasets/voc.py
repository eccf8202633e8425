"""PASCAL VOC, 2007 to 2012."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from holistic.boxes import Boxes
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import (
    find_folder,
    parsing,
    read_text,
    read_xml,
    require,
    require_folder,
    some,
)
from holistic.datasets.frames import fit_to_photo
from holistic.datasets.label_images import read_label_image
from holistic.datasets.legend import Legend
from holistic.datasets.looks import spread
from holistic.datasets.mask_values import numbered
from holistic.datasets.masks import Shades, class_key, palette_colour
from holistic.datasets.photos import Photo
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import flat
from holistic.datasets.walking import walk
from holistic.errors import InputError
from holistic.sample import VOID, Category

# fmt: off
NAMES = (
    "background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair",
    "cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa",
    "train", "tvmonitor",
)
# fmt: on
CLASSES = [Category(i, name, palette_colour(i), i > 0, i == 0) for i, name in enumerate(NAMES)]
_OBJECT_MASKS = "SegmentationObject"
_POSITIONS = {name: position for position, name in enumerate(NAMES)}
_LEGEND = Legend(CLASSES, {value: value for value in (*range(len(NAMES)), VOID)})


def catalogue(root: Path, options: Options) -> Catalogue:
    """Scores on `test` where its masks are public (2007), and else on `val`."""
    root = find_folder(root, f"VOC{options.get('year')}") or root
    base = require_folder(root, "ImageSets").parent
    lists = base / "ImageSets" / "Segmentation"

    def listed(name: str) -> list[str]:
        return read_text(require(lists / f"{name}.txt", "a list of image ids")).split()

    def mask(name: str) -> Path:
        return base / "SegmentationClass" / f"{name}.png"

    has_test = (lists / "test.txt").exists() and any(mask(n).exists() for n in listed("test"))
    if options.get("test_on", "test" if has_test else "val") == "test":
        parts = {"train": "train", "val": "val", "test": "test"}
    else:
        parts = {"train": "train", "val": "test"}
    splits = {name: split for part, split in parts.items() for name in listed(part)}
    if (boxed := base / "ImageSets" / "Main" / "trainval.txt").exists():
        splits = dict.fromkeys(read_text(boxed).split(), "boxes") | splits
    entries = []
    for name, split in splits.items():
        files = {
            "image": base / "JPEGImages" / f"{name}.jpg",
            "objects": base / "Annotations" / f"{name}.xml",
        }
        if split != "boxes":
            files["mask"] = mask(name)
            if (numbers := base / _OBJECT_MASKS / f"{name}.png").exists():
                files["instances"] = numbers
        entries.append(Entry(name, files, split))
    return Catalogue(entries, CLASSES, _annotate, caption="Boxes are VOC's own.")


def _objects(path: Path) -> list[tuple[float, float, float, float, str, bool]]:
    rows = []
    for item in read_xml(path).findall("object"):
        with parsing(path, "as a VOC annotation"):
            sides = ("xmin", "ymin", "xmax", "ymax")
            left, top, right, bottom = flat([item.findtext(f"bndbox/{s}", "") for s in sides])
        name = class_key(item.findtext("name", "").strip())
        difficult = item.findtext("difficult", "0").strip() == "1"
        # VOC counts pixels from 1 and includes the last.
        rows.append((left - 1, top - 1, right, bottom, name, difficult))
    return rows


def read_objects(path: Path, position: Mapping[str, int]) -> Boxes:
    """The boxes in an XML file. `position` knows each class by its `class_key`."""
    rows = _objects(path)
    if unknown := [row[4] for row in rows if row[4] not in position]:
        raise InputError(f"{path}: '{unknown[0]}' is not one of the classes")
    return Boxes.from_rows([(*row[:4], position[row[4]], row[5]) for row in rows])


def _annotate(entry: Entry, photo: Photo) -> Annotation:
    boxes = read_objects(entry.files["objects"], _POSITIONS)
    if (path := entry.files.get("mask")) is None:
        return Annotation(boxes=boxes)
    return with_object_mask(replace(_LEGEND.read(path, photo), boxes=boxes), entry, photo)


def with_object_mask(
    labels: Annotation, entry: Entry, photo: Photo, frame: str | None = None
) -> Annotation:
    """With the numbers of the entry's file in `SegmentationObject`, if it has one."""
    if (path := entry.files.get("instances")) is None:
        return labels
    numbers = numbered(Shades.of(*read_label_image(path)))
    return replace(labels, instances=fit_to_photo(numbers, photo, path, frame))


def with_own_object_masks(entries: list[Entry]) -> list[Entry]:
    """Tools that export in VOC's layout put them beside `SegmentationClass`."""

    def completed(entry: Entry) -> Entry:
        if not (mask := entry.files.get("mask")) or mask.parent.name != "SegmentationClass":
            return entry
        path = mask.parent.with_name(_OBJECT_MASKS) / mask.name
        return replace(entry, files=entry.files | {"instances": path}) if path.exists() else entry

    return list(map(completed, entries))


def is_official(root: Path) -> bool:
    """Whether it has VOC's folders, and masks whose values mean what they do in VOC."""
    masks = find_folder(root, "SegmentationClass")
    if not masks or not (masks.parent / "ImageSets" / "Segmentation" / "train.txt").exists():
        return False
    named = False
    for path in spread(walk(masks, {".png"})):
        if not (objects := masks.parent / "Annotations" / f"{path.stem}.xml").exists():
            return False
        with suppress(InputError):  # The reader reports a damaged file.
            names = {row[4] for row in _objects(objects)}
            values = set(np.unique(read_label_image(path)[0]).tolist()) - {0, VOID}
            if not names <= set(NAMES) or not values <= {_POSITIONS[name] for name in names}:
                return False
            named = True
    return named


def _object_names(path: Path) -> list[str]:
    try:
        return sorted({row[4] for row in _objects(path)})
    except InputError:
        return []


def with_own_objects(
    entries: list[Entry], classes: list[Category], survey: Survey, notes: list[str]
) -> tuple[list[Entry], list[Category]]:
    """Masks of one's own classes, with the boxes in `Annotations` if they have those classes."""
    files = {p.stem: p for p in survey.files({".xml"}) if p.parent.name == "Annotations"}
    paths = {e.id: path for e in entries if (path := files.get(e.files["image"].stem))}
    names = set().union(*survey.remembered(_object_names, list(paths.values())))
    if unknown := sorted(names - {class_key(category.name) for category in classes}):
        notes.append(f"the boxes in Annotations are not used: no class list names {some(unknown)}")
    if unknown or not names:
        return entries, classes
    return (
        [
            replace(e, files=e.files | {"objects": paths[e.id]}) if e.id in paths else e
            for e in entries
        ],
        [replace(c, is_object=c.is_object or class_key(c.name) in names) for c in classes],
    )
