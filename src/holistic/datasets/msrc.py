"""MSRC-21, with its original or its clean ground truth (Malisiewicz and Efros)."""

import functools
from pathlib import Path

import numpy as np

from holistic.boxes import Boxes, extent
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import find_folder, read_text, require, require_folder
from holistic.datasets.frames import fit_to_photo
from holistic.datasets.legend import Legend
from holistic.datasets.matlab import read_matlab
from holistic.datasets.photos import Photo
from holistic.errors import InputError
from holistic.sample import CROWD, VOID, Category, object_positions

# fmt: off
LEGEND = {
    "building": "#800000", "grass": "#008000", "tree": "#808000", "cow": "#000080",
    "horse": "#800080", "sheep": "#008080", "sky": "#808080", "mountain": "#400000",
    "aeroplane": "#c00000", "water": "#408000", "face": "#c08000", "car": "#400080",
    "bicycle": "#c00080", "flower": "#408080", "sign": "#c08080", "bird": "#004000",
    "book": "#804000", "chair": "#00c000", "road": "#804080", "cat": "#00c080",
    "dog": "#80c080", "body": "#404000", "boat": "#c04000",
}
THEMES = (
    "pasture", "tree", "building", "aeroplane", "cow", "face", "car", "bicycle", "sheep", "flower",
    "sign", "bird", "book", "chair", "cat", "dog", "street", "water", "people", "boat",
)
# fmt: on
STUFF = ("building", "grass", "tree", "sky", "water", "road")
_NAMES = [name for name in LEGEND if name not in ("horse", "mountain")]
CLASSES = [Category(i, name, LEGEND[name], name not in STUFF) for i, name in enumerate(_NAMES)]
_POSITIONS = [VOID] + [_NAMES.index(name) if name in _NAMES else VOID for name in LEGEND]
_BY_COLOUR = dict(zip([0] + [int(c[1:], 16) for c in LEGEND.values()], _POSITIONS, strict=True))
_SPLIT_FILES = {"train": "Train.txt", "val": "Validation.txt", "test": "Test.txt"}


def catalogue(root: Path, options: Options) -> Catalogue:
    images = require_folder(root, "Images")
    masks = require_folder(root, "GroundTruth")
    splits = find_folder(root, "TextonBoostSplits") or root
    use_clean = options.get("ground_truth") == "clean"
    clean = (require_folder if use_clean else find_folder)(root, "newsegmentations_mats")
    entries = []
    for split, name in _SPLIT_FILES.items():
        for line in read_text(require(splits / name, "a list from TextonBoostSplits.zip")).split():
            stem = Path(line).stem
            theme = stem.partition("_")[0]
            if not theme.isdigit() or not 1 <= int(theme) <= len(THEMES):
                raise InputError(f"{splits / name}: '{line}' is not the name of an MSRC image")
            files = {"image": images / f"{stem}.bmp", "mask": masks / f"{stem}_GT.bmp"}
            if clean:
                files["mask" if use_clean else "objects"] = clean / f"{stem}_GT.mat"
            entries.append(Entry(stem, files, split, scene=THEMES[int(theme) - 1]))
    source = "segments of the clean ground truth" if clean else "pieces of the original masks"
    return Catalogue(
        entries,
        CLASSES,
        functools.partial(_annotate, use_clean),
        caption=f"Boxes are the {source}, and scenes are MSRC's 20 themes.",
    )


def _read_clean(path: Path, photo: Photo) -> Annotation:
    segments, labels = (a.astype(int) for a in read_matlab(path, "newseg", "newlabels"))
    segments = fit_to_photo(segments, photo, path)
    lookup = np.full(max(segments.max(), labels.size) + 1, VOID, np.uint8)
    lookup[1 : labels.size + 1] = np.array(_POSITIONS)[labels.ravel()]
    objects = object_positions(CLASSES)
    rows = [
        (*extent(segments == segment), int(lookup[segment]), False)
        for segment in np.unique(segments)
        if lookup[segment] in objects
    ]
    return Annotation(lookup[segments], Boxes.from_rows(rows), instances=segments)


def _annotate(use_clean: bool, entry: Entry, photo: Photo) -> Annotation:
    path = entry.files["mask"]
    if use_clean:
        return _read_clean(path, photo)
    mask = Legend(CLASSES, by_colour=_BY_COLOUR).read(path, photo).mask
    if "objects" in entry.files:
        clean = _read_clean(entry.files["objects"], photo)
        assert mask is not None and clean.instances is not None
        # The original masks are coarser, and what they add to an object is part of no other.
        agrees = mask == clean.mask
        return Annotation(mask, clean.boxes, instances=np.where(agrees, clean.instances, CROWD))
    return Annotation(mask)
