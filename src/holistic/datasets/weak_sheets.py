"""Clicks and tags from CSV files, and the classes of a data set that has only such files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.datasets.catalogue import Catalogue, Options
from holistic.datasets.legend import listed_classes
from holistic.datasets.masks import class_key, is_background, is_void, palette_colour
from holistic.datasets.names import as_list
from holistic.datasets.sheets import Row, read_sheet
from holistic.datasets.sidecars import CLASS_COLUMN, ID_COLUMN, class_positions, matched_rows
from holistic.errors import InputError
from holistic.sample import MAX_CLASSES, Category

WEAK_SHEETS = ("points", "tags", "boxes")
PLACING = "A tag does not say where its class is: add a click, a box or a mask of each class."
_COLUMNS = {"class": (*CLASS_COLUMN["class"], "tag", "tags", "labels", "classes")}
_PLACE = {"x": ("column", "col"), "y": ("row",)}
_BETWEEN_TAGS = re.compile(r"\s*[;,|]\s*")


def _labelled_rows(
    catalogue: Catalogue, path: Path, columns: Any, is_list: bool
) -> Iterator[tuple[str, Row, int]]:
    position = class_positions(catalogue.classes)
    for name, row in matched_rows(catalogue, path, columns, needed=1 + len(columns)):
        cell = row["class"]
        is_one = not is_list or class_key(cell) in position
        for word in [cell] if is_one else filter(None, _BETWEEN_TAGS.split(cell)):
            if class_key(word) in position:
                yield name, row, position[class_key(word)]
            elif not is_void(word):
                catalogue.problems.append(f"{row.place}: '{word}' is not one of the classes")


def with_points(catalogue: Catalogue, path: Path) -> Catalogue:
    by_id = {entry.id: list(entry.points or []) for entry in catalogue.entries}
    places = list[float]()
    for name, row, label in _labelled_rows(catalogue, path, _COLUMNS | _PLACE, is_list=False):
        places += (place := (row.number("x"), row.number("y")))
        by_id[name].append((*place, label))
    if 0 < max(places, default=0) <= 1 and not all(value.is_integer() for value in places):
        raise InputError(f"{path}: the points must be in pixels, not in shares of the image")
    entries = [replace(e, points=sorted(set(by_id[e.id])) or None) for e in catalogue.entries]
    return replace(catalogue, entries=entries)


def with_tags(catalogue: Catalogue, path: Path) -> Catalogue:
    """A cell may list several."""
    by_id = {entry.id: set(entry.tags or []) for entry in catalogue.entries}
    for name, _, label in _labelled_rows(catalogue, path, _COLUMNS, is_list=True):
        by_id[name].add(label)
    entries = [replace(e, tags=sorted(by_id[e.id]) or None) for e in catalogue.entries]
    return replace(catalogue, entries=entries)


def sheet_classes(root: Path, options: Options) -> list[Category]:
    """Those of the class list, or else those that are placed. Boxes bring a background."""
    if "classes" in options:
        return listed_classes(root, options, "background" if "boxes" in options else "ignore")
    paths = [root / name for key in ("points", "boxes") for name in as_list(options.get(key, []))]
    if not paths:
        raise InputError(f"{root}: has only tags. {PLACING}")
    cells = {row["class"] for path in paths for row in read_sheet(path, ID_COLUMN | _COLUMNS)}
    names = {"background": "background"} if "boxes" in options else {}
    names |= {class_key(name): name for name in sorted(cells) if name and not is_void(name)}
    if len(names) > MAX_CLASSES:
        raise InputError(f"{paths[0]}: has {len(names)} classes; the limit is {MAX_CLASSES}")
    ordered = sorted(names.values(), key=lambda name: (not is_background(name), name.casefold()))
    return [
        Category(index, name, palette_colour(index), is_background=is_background(name))
        for index, name in enumerate(ordered)
    ]
