"""Splits, scenes and boxes from CSV files, which any format can have beside its own labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.datasets.catalogue import Catalogue
from holistic.datasets.files import some
from holistic.datasets.masks import class_key
from holistic.datasets.matching import Matcher
from holistic.datasets.names import SPLIT_NAMES, place_of
from holistic.datasets.sheets import Row, read_sheet
from holistic.errors import InputError
from holistic.sample import Category

ID_COLUMN = {
    "id": (
        "imageid",
        "image",
        "filename",
        "file",
        "imagename",
        "imagepath",
        "path",
        "stem",
        "photo",
        "name",
    )
}
CLASS_COLUMN = {"class": ("label", "category", "classname", "labelname")}
_SIDES = {
    "left": ("xmin", "minx", "xtl", "bboxx", "x"),
    "top": ("ymin", "miny", "ytl", "bboxy", "y"),
    "right": ("xmax", "maxx", "xbr"),
    "bottom": ("ymax", "maxy", "ybr"),
    "xcentre": ("xcenter", "centerx", "centrex", "cx", "xc"),
    "ycentre": ("ycenter", "centery", "centrey", "cy", "yc"),
    # Beside any of these, `width` and `height` are the photo's.
    "w": ("bboxwidth", "boxwidth", "bboxw", "width"),
    "h": ("bboxheight", "boxheight", "bboxh", "height"),
    **dict.fromkeys(("x0", "y0", "x1", "y1", "x2", "y2"), ()),
}
_CORNERS = (("left", "top", "right", "bottom"), ("x0", "y0", "x1", "y1"), ("x1", "y1", "x2", "y2"))
_STARTS = (("left", "top"), ("x0", "y0"), ("x1", "y1"), ("xcentre", "ycentre"))


def matched_rows(
    catalogue: Catalogue, path: Path, columns: Any, needed: int = 2
) -> Iterator[tuple[str, Row]]:
    ids = {entry.id for entry in catalogue.entries}
    matcher, unknown = Matcher(ids), []
    rows = read_sheet(path, ID_COLUMN | columns, needed)
    # Where a file uses our own ids, one that matches no photo is of a photo that was deleted.
    strict = any(
        "/" in row["id"] and (row["id"] in ids or row["id"].rpartition(".")[0] in ids)
        for row in rows
    )
    for row in rows:
        has_folders = bool(place_of(row["id"].replace("\\", "/").rpartition("/")[0]))
        if name := matcher.one(
            row["id"], row.place, catalogue.problems, strict=strict and has_folders
        ):
            yield name, row
        else:
            unknown.append(row["id"])
    if len(unknown) == len(rows):
        catalogue.problems.append(
            f"{path}: names none of the images ({some(unknown) or 'no rows'})"
        )
    elif unknown:
        catalogue.notes.append(f"{path}: no labelled image for {some(unknown)}")


def _updated(catalogue: Catalogue, changes: list[tuple[str, Row, dict[str, Any]]]) -> Catalogue:
    by_id: dict[str, dict[str, Any]] = {}
    for name, row, fields in changes:
        if by_id.setdefault(name, fields) != fields:
            catalogue.problems.append(f"{row.place}: contradicts an earlier row for {name}")
    return replace(
        catalogue, entries=[replace(e, **by_id.get(e.id, {})) for e in catalogue.entries]
    )


def with_splits(catalogue: Catalogue, path: Path) -> Catalogue:
    changes = []
    for name, row in matched_rows(
        catalogue, path, {"split": ("set", "subset"), "fold": (), "group": ()}
    ):
        fields: dict[str, Any] = {"group": row["group"].casefold()} if row["group"] else {}
        if row["split"]:
            if (split := SPLIT_NAMES.get(row["split"].casefold())) is None:
                raise InputError(f"{row.place}: split is '{row['split']}', not train, val or test")
            fields["split"] = split
        if (
            row["fold"]
            and fields.get("split") != "test"
            and (row["fold"], bool(row["split"])) != ("-1", True)
        ):
            fields |= {"fold": row.whole("fold"), "split": fields.get("split")}
        changes.append((name, row, fields))
    return _updated(catalogue, changes)


def with_recorded_folds(catalogue: Catalogue, path: Path) -> Catalogue:
    """The folds that `init` dealt, unless the data set has since been given a split of its own."""
    labelled = [e for e in catalogue.entries if e.is_placed]
    if any(entry.fold is not None or entry.split in ("val", "test") for entry in labelled):
        return catalogue
    folds = {row["id"]: row.whole("fold") for row in read_sheet(path, ID_COLUMN | {"fold": ()})}
    ids = {entry.id for entry in catalogue.entries}
    if lost := [name for name in folds if name not in ids]:
        # The photos were deleted or moved, or a spreadsheet has rewritten the ids.
        matcher = Matcher(ids - set(folds))
        folds |= {own[0]: folds[n] for n in lost if len(own := matcher.find(n, strict=True)) == 1}
    entries = [
        replace(e, fold=folds[e.id], split=None) if e.id in folds else e for e in catalogue.entries
    ]
    return replace(catalogue, entries=entries)


def with_scenes(catalogue: Catalogue, path: Path) -> Catalogue:
    rows = list(matched_rows(catalogue, path, {"scene": ("label", "class", "event")}))
    spelling = {name.casefold(): name for name in sorted(row["scene"] for _, row in rows)}
    changes = [(n, row, {"scene": spelling[row["scene"].casefold()] or None}) for n, row in rows]
    return replace(_updated(catalogue, changes), caption=f"Scenes are those of {path.name}.")


def _corners(row: Row) -> tuple[float, float, float, float]:
    if corners := next((keys for keys in _CORNERS if set(keys) <= set(row.cells)), None):
        left, top, right, bottom = map(row.number, corners)
    elif start := next((keys for keys in _STARTS if {*keys, "w", "h"} <= set(row.cells)), None):
        left, top, width, height = map(row.number, (*start, "w", "h"))
        if start == _STARTS[-1]:
            left, top = left - width / 2, top - height / 2
        right, bottom = left + width, top + height
    else:
        raise InputError(
            f"{row.place}: a box needs left and top, with right and bottom or width and height"
        )
    if right <= left or bottom <= top:
        raise InputError(f"{row.place}: the box has no area")
    if max(right, bottom) <= 1 and not (right.is_integer() and bottom.is_integer()):
        raise InputError(f"{row.place}: the box must be in pixels, not in shares of the image")
    return left, top, right, bottom


def class_positions(classes: Sequence[Category]) -> dict[str, int]:
    """By index, and by `class_key`."""
    position = {str(category.index): k for k, category in enumerate(classes)}
    return position | {class_key(category.name): k for k, category in enumerate(classes)}


def with_boxes(catalogue: Catalogue, path: Path) -> Catalogue:
    """The file's boxes add to the other labels, and their classes become object classes."""
    position, columns = (
        class_positions(catalogue.classes),
        {**CLASS_COLUMN, **_SIDES, "difficult": ()},
    )
    by_id: dict[str, list[Any]] = {e.id: list(e.boxes or []) for e in catalogue.entries}
    for name, row in matched_rows(catalogue, path, columns, needed=6):
        if (label := position.get(class_key(row["class"]))) is None:
            catalogue.problems.append(f"{row.place}: '{row['class']}' is not one of the classes")
        else:
            by_id[name].append((*_corners(row), label, row.flag("difficult")))
    boxed = {box[4] for boxes in by_id.values() for box in boxes}
    return replace(
        catalogue,
        entries=[replace(e, boxes=sorted(set(by_id[e.id])) or None) for e in catalogue.entries],
        classes=[
            replace(c, is_object=c.is_object or k in boxed) for k, c in enumerate(catalogue.classes)
        ],
        caption=f"Boxes are those of {path.name}, for the photos and classes that it names.",
    )
