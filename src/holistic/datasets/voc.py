"""PASCAL VOC, 2007 to 2012."""

from pathlib import Path
from xml.etree import ElementTree

from holistic.boxes import Boxes
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import find_folder, read_text, require, require_folder
from holistic.datasets.label_images import fit_to_photo, read_label_image
from holistic.datasets.masks import palette_colour, translate
from holistic.datasets.photos import Photo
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
_VALUES = {value: value for value in (*range(len(NAMES)), VOID)}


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
        entries.append(
            Entry(name, files | ({} if split == "boxes" else {"mask": mask(name)}), split)
        )
    return Catalogue(entries, CLASSES, _annotate, caption="Boxes are VOC's own.")


def _read_objects(path: Path) -> Boxes:
    rows = []
    try:
        for item in ElementTree.parse(path).getroot().findall("object"):
            left, top, right, bottom = (
                float(item.findtext(f"bndbox/{side}", ""))
                for side in ("xmin", "ymin", "xmax", "ymax")
            )
            name = item.findtext("name", "").strip().lower()
            if name not in NAMES:
                raise ValueError(f"'{name}' is not a VOC class")
            difficult = item.findtext("difficult", "0").strip() == "1"
            # VOC counts pixels from 1 and includes the last.
            rows.append((left - 1, top - 1, right, bottom, NAMES.index(name), difficult))
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: is not a usable VOC annotation ({error})") from None
    return Boxes.from_rows(rows)


def _annotate(entry: Entry, photo: Photo) -> Annotation:
    boxes = _read_objects(entry.files["objects"])
    if (path := entry.files.get("mask")) is None:
        return Annotation(boxes=boxes)
    values = read_label_image(path)[0]
    if values.ndim == 3:
        raise InputError(f"{path}: is a colour image, but VOC masks are palette images")
    return Annotation(fit_to_photo(translate(values, _VALUES, path), photo, path), boxes)
