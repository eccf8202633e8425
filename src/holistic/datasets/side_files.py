"""Finding a data set's class list and CSV files by their names."""

import re
from pathlib import Path
from typing import Any

from holistic.datasets.class_lists import LIST_NAMES, read_class_list
from holistic.datasets.names import SPLIT_NAMES, below
from holistic.datasets.sheets import read_sheet
from holistic.datasets.sidecars import ID_COLUMN
from holistic.datasets.survey import Survey
from holistic.errors import InputError

_SHEETS = {
    "splits": ("splits", "split", "folds"),
    "scenes": ("scenes",),
    "boxes": ("boxes",),
    "points": ("points", "clicks"),
    "tags": ("tags",),
}


def _named(survey: Survey, suffixes: set[str], names: tuple[str, ...]) -> list[Path]:
    """The nearest to the root first, and then in the order of `names`."""
    plain = {path: re.sub(r"[_\- ]", "", path.stem.casefold()) for path in survey.files(suffixes)}
    found = [path for path, name in plain.items() if name in names]
    return sorted(found, key=lambda p: (len(p.parts), names.index(plain[p]), p.suffix != ".csv"))


def _is_class_list(path: Path) -> bool:
    """A file called `labels` may be anything, so it must prove to be one."""
    if path.stem.casefold() != "labels":
        return True
    try:
        return not any("." in listed.name for listed in read_class_list(path))
    except InputError:
        return False


def _gives_splits(path: Path) -> bool:
    """A file called `metadata` may be anything, and its `group` need not be ours."""
    try:
        rows = read_sheet(
            path, ID_COLUMN | {"split": ("set", "subset"), "group": ()}, required=("split",)
        )
    except InputError:
        return False
    return bool(rows) and all(
        row["split"].casefold() in SPLIT_NAMES and not row["group"] for row in rows
    )


def _namesakes(paths: list[Path]) -> list[Path]:
    """The first, and its like in other folders, such as one for each split."""
    return [p for p in paths if (p.name, len(p.parts)) == (paths[0].name, len(paths[0].parts))]


def side_files(survey: Survey, with_classes: bool) -> dict[str, Any]:
    """Config keys for those that are there."""
    found = {
        key: _namesakes(_named(survey, {".csv", ".tsv"}, names)) for key, names in _SHEETS.items()
    }
    if not found["splits"]:
        found["splits"] = list(filter(_gives_splits, _named(survey, {".csv"}, ("metadata",))))[:1]
    if with_classes:
        named = _named(survey, {".csv", ".tsv", ".txt", ".json"}, LIST_NAMES)
        lists = _namesakes(list(filter(_is_class_list, named)))
        for other in lists[1:]:
            if read_class_list(other) != read_class_list(lists[0]):
                raise InputError(
                    f"{lists[0]} and {other} differ, so one mask value would mean two classes; "
                    "export all masks with one class list, or use the tool's own files"
                )
        found = {"classes": lists[:1]} | found
    keys = {key: [below(path, survey.root) for path in paths] for key, paths in found.items()}
    return {key: names if len(names) > 1 else names[0] for key, names in keys.items() if names}
