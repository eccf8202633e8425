"""A configured data set: its format's catalogue, with side files and class settings applied."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from holistic.boxes import Boxes
from holistic.datasets import class_folders, demo, make3d, msrc, own, voc
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import some
from holistic.datasets.masks import boxes_of_components, is_background
from holistic.datasets.names import as_list
from holistic.datasets.photos import Photo
from holistic.datasets.sidecars import with_boxes, with_recorded_folds, with_scenes, with_splits
from holistic.datasets.weak_entries import judged_for_scribbles, with_stand_ins, with_weak_labels
from holistic.datasets.weak_sheets import (
    PLACING,
    WEAK_SHEETS,
    sheet_classes,
    with_points,
    with_tags,
)
from holistic.errors import InputError, refuse
from holistic.sample import VOID, Category, object_positions

_READERS = {
    "class_folders": class_folders.catalogue,
    "demo": demo.catalogue,
    "make3d": make3d.catalogue,
    "msrc": msrc.catalogue,
    "scene8": class_folders.scene8_catalogue,
    "voc": voc.catalogue,
}
_SHEETS = {
    "splits": with_splits,
    "scenes": with_scenes,
    "boxes": with_boxes,
    "points": with_points,
    "tags": with_tags,
}
_WITHOUT_MASKS = (
    "For want of masks, pixels are scored only at held-out clicks, or else at the centres of boxes "
    "and at points outside all boxes. Such scores say nothing of outlines."
)
KINDS = ("mask", "depth", "saliency", "scene")


def _positions(classes: list[Category], names: list[str], key: str) -> list[int]:
    known = {category.name.casefold(): k for k, category in enumerate(classes)}
    if unknown := [name for name in map(str, names) if name.casefold() not in known]:
        raise InputError(
            f"`{key}` names {some(unknown)}, but the classes are {some(list(known), 30)}"
        )
    return [known[str(name).casefold()] for name in names]


def _regroup(classes: list[Category], options: Options) -> tuple[list[Category], np.ndarray]:
    """The classes after `objects`, `merge` and `ignore`, and each old position's new one."""
    if "objects" in options:
        chosen = _positions(classes, options["objects"], "objects")
        classes = [replace(c, is_object=k in chosen) for k, c in enumerate(classes)]
    classes, leader = list(classes), np.arange(len(classes))
    ignored = _positions(classes, options.get("ignore", []), "ignore")
    groups = {
        str(n): _positions(classes, members, "merge")
        for n, members in options.get("merge", {}).items()
    }
    for name, group in groups.items():
        group = group + [k for k, c in enumerate(classes) if c.name.casefold() == name.casefold()]
        if (leader[group] != group).any():
            raise InputError(f"`merge` puts a class of {name} into two groups")
        leader[group], background = min(group), is_background(name)
        is_object = any(classes[k].is_object for k in group) and not background
        classes[min(group)] = replace(
            classes[min(group)], name=name, is_object=is_object, is_background=background
        )
    leader[ignored] = VOID
    kept = np.setdiff1d(leader, [VOID])
    lookup = np.full(VOID + 1, VOID, np.uint8)
    lookup[: len(leader)] = np.where(leader == VOID, VOID, np.searchsorted(kept, leader))
    return [classes[k] for k in kept], lookup


def _annotate(
    annotate: Callable[[Entry, Photo], Annotation],
    lookup: np.ndarray,
    classes: list[Category],
    entry: Entry,
    photo: Photo,
) -> Annotation:
    found = judged_for_scribbles(annotate(entry, photo))
    found = _regrouped(found, lookup, object_positions(classes), entry, photo)
    if not classes or entry.split == "boxes":
        return found
    return with_weak_labels(found, entry, photo, lookup, classes)


def _regrouped(
    found: Annotation, lookup: np.ndarray, objects: list[int], entry: Entry, photo: Photo
) -> Annotation:
    """With the classes' new positions, and all its boxes."""
    mask = None if found.mask is None else cv2.LUT(found.mask, lookup)
    if found.boxes is not None:
        boxes = replace(found.boxes, label=lookup[found.boxes.label].astype(np.int64))
    elif mask is not None and not found.is_partial:
        boxes = boxes_of_components(mask, objects)
    elif entry.boxes:
        boxes = Boxes()
    else:
        return replace(found, mask=mask)
    if entry.boxes:  # They take the place of the photo's own boxes of the same classes.
        listed = [(*box[:4], int(lookup[box[4]]), box[5]) for box in entry.boxes]
        rows = np.column_stack([boxes.corners, boxes.label, boxes.difficult])
        others = rows[~np.isin(boxes.label, [box[4] for box in listed])]
        boxes = Boxes.from_rows([*others, *listed])
    label = boxes.label
    corners = boxes.corners.clip(0, np.tile(photo.shape[::-1], 2))
    if (corners[:, 2:] <= corners[:, :2]).any():
        raise InputError(f"{entry.files.get('image', entry.id)}: one of its boxes lies outside it")
    kept = np.isin(label, objects)
    return replace(found, mask=mask, boxes=Boxes(corners[kept], label[kept], boxes.difficult[kept]))


def _labelled(catalogue: Catalogue, root: Path) -> list[Entry]:
    """The others are added to the catalogue's `unlabelled`."""
    entries = []
    for entry in sorted(catalogue.entries, key=lambda entry: entry.id):
        if any(map(entry.has, KINDS)) or entry.is_weak or entry.split == "boxes":
            entries.append(entry)
        else:
            catalogue.unlabelled.append(entry)
    if unlabelled := [entry.id for entry in catalogue.unlabelled]:
        catalogue.notes.append(f"{len(unlabelled)} have no labels: {some(unlabelled)}")
    if not entries and not catalogue.problems:
        raise InputError(f"{root}: has no labelled images. {' '.join(catalogue.notes)}")
    if not any(entry.split == "test" for entry in entries):  # Many tools export only train and val.
        entries, catalogue.unlabelled[:] = (
            [replace(e, split="test") if e.split == "val" else e for e in own]
            for own in (entries, catalogue.unlabelled)
        )
    if any(e.is_weak for e in entries) and not any(e.is_placed for e in entries):
        raise InputError(f"{root}: has only tags. {PLACING}")
    return with_stand_ins(entries)


def _with_later_sheets(root: Path, options: Options, notes: list[str]) -> Options:
    """`init` records folds only where it finds no split, so a `splits.csv` beside them is news."""
    if "recorded_folds" in options and "splits" not in options and (root / "splits.csv").exists():
        options = {**options, "splits": "splits.csv"}
    for key in ("classes", "splits", "scenes", *WEAK_SHEETS):
        is_meant = key != "classes" or "masks" in options
        if is_meant and key not in options and (root / f"{key}.csv").exists():
            notes.append(f"{key}.csv is not read; add `{key}: {key}.csv` to the config to use it")
    return options


def open_dataset(options: Options) -> Catalogue:
    """The listing of a data set, from its keys in the config with its `name` and `path`."""
    root = Path(options["path"])
    if options["format"] != "demo" and not root.is_dir():
        hint = f"; the target {options['name']}_download fetches it" if "sources" in options else ""
        raise InputError(f"{root}: the folder of the data set {options['name']} is not there{hint}")
    catalogue = _READERS.get(options["format"], own.catalogue)(root, options)
    options = _with_later_sheets(root, options, catalogue.notes)
    if not catalogue.classes and set(WEAK_SHEETS) & set(options):
        catalogue = replace(catalogue, classes=sheet_classes(root, options))
    for key, apply in _SHEETS.items():
        for name in as_list(options.get(key, [])):
            catalogue = apply(catalogue, root / name)
    if "recorded_folds" in options:
        catalogue = with_recorded_folds(catalogue, Path(options["recorded_folds"]))
    classes, lookup = _regroup(catalogue.classes, options)
    if catalogue.classes and len(classes) < 2:
        refuse(f"The data set {options['name']} cannot be used", catalogue.problems)
        raise InputError(
            f"{root}: has only {len(classes)} class; a model needs two or more, "
            "such as an object and its background"
        )
    annotate = functools.partial(_annotate, catalogue.annotate, lookup, classes)
    legend = catalogue.legend and catalogue.legend.regrouped(classes, lookup)
    entries = _labelled(catalogue, root)
    scored = [entry for entry in entries if entry.split == "test"] or entries
    if any(entry.stands_in for entry in scored):
        catalogue = replace(catalogue, caption=f"{_WITHOUT_MASKS} {catalogue.caption}".strip())
    return replace(
        catalogue,
        entries=entries,
        classes=classes,
        annotate=annotate,
        legend=legend,
    )
