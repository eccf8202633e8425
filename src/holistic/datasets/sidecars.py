"""Splits, scenes and boxes from CSV files, which any format can have beside its own labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.datasets.catalogue import Catalogue
from holistic.datasets.files import SPLIT_NAMES, Matcher, some
from holistic.datasets.sheets import Row, read_sheet
from holistic.errors import InputError

_ID = {"id": ("imageid", "image", "filename", "file", "stem", "photo", "name")}
_SIDES = {
    "left": ("xmin", "x1", "x0", "x"),
    "top": ("ymin", "y1", "y0", "y"),
    "right": ("xmax", "x2"),
    "bottom": ("ymax", "y2"),
    "width": ("w",),
    "height": ("h",),
}


def _matched(
    catalogue: Catalogue, path: Path, columns: Any, needed: int = 2
) -> Iterator[tuple[str, Row]]:
    matcher, unknown = Matcher(entry.id for entry in catalogue.entries), []
    rows = read_sheet(path, _ID | columns, needed)
    for row in rows:
        if name := matcher.one(row["id"], row.place, catalogue.problems):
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
    for name, row in _matched(
        catalogue, path, {"split": ("set", "subset"), "fold": (), "group": ()}
    ):
        fields: dict[str, Any] = {"group": row["group"].casefold()} if row["group"] else {}
        if row["split"]:
            if (split := SPLIT_NAMES.get(row["split"].casefold())) is None:
                raise InputError(f"{row.place}: split is '{row['split']}', not train, val or test")
            fields["split"] = split
        elif row["fold"]:
            fields |= {"fold": row.whole("fold"), "split": None}
        changes.append((name, row, fields))
    return _updated(catalogue, changes)


def with_scenes(catalogue: Catalogue, path: Path) -> Catalogue:
    rows = list(_matched(catalogue, path, {"scene": ("label", "class", "event")}))
    spelling = {name.casefold(): name for name in sorted(row["scene"] for _, row in rows)}
    changes = [(n, row, {"scene": spelling[row["scene"].casefold()] or None}) for n, row in rows]
    return replace(_updated(catalogue, changes), caption=f"Scenes are those of {path.name}.")


def _corners(row: Row) -> tuple[float, float, float, float]:
    left, top = row.number("left"), row.number("top")
    if "right" in row.cells:
        right, bottom = row.number("right"), row.number("bottom")
    else:
        right, bottom = left + row.number("width"), top + row.number("height")
    if right <= left or bottom <= top:
        raise InputError(f"{row.place}: the box has no area")
    if max(right, bottom) <= 1 and not (right.is_integer() and bottom.is_integer()):
        raise InputError(f"{row.place}: the box must be in pixels, not in shares of the image")
    return left, top, right, bottom


def with_boxes(catalogue: Catalogue, path: Path) -> Catalogue:
    """The file's boxes replace the format's own, and their classes are the object classes."""
    position = {str(category.index): k for k, category in enumerate(catalogue.classes)}
    position |= {category.name.casefold(): k for k, category in enumerate(catalogue.classes)}
    columns = {"class": ("label", "category", "classname"), **_SIDES, "difficult": ()}
    by_id: dict[str, list[Any]] = {entry.id: [] for entry in catalogue.entries}
    for name, row in _matched(catalogue, path, columns, needed=6):
        if (label := position.get(row["class"].casefold())) is None:
            catalogue.problems.append(f"{row.place}: '{row['class']}' is not one of the classes")
        else:
            by_id[name].append((*_corners(row), label, row.flag("difficult")))
    boxed = {box[4] for boxes in by_id.values() for box in boxes}
    return replace(
        catalogue,
        entries=[replace(e, boxes=sorted(set(by_id[e.id]))) for e in catalogue.entries],
        classes=[replace(c, is_object=k in boxed) for k, c in enumerate(catalogue.classes)],
        caption=f"Boxes are those of {path.name}.",
    )
