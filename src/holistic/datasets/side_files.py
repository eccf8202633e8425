"""Finding a data set's class list and CSV files by their names."""

import re
from pathlib import Path

from holistic.datasets.class_lists import LIST_NAMES, read_class_list
from holistic.datasets.names import below
from holistic.datasets.survey import Survey
from holistic.errors import InputError

_SHEETS = {"splits": ("splits", "split", "folds"), "scenes": ("scenes",), "boxes": ("boxes",)}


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


def side_files(survey: Survey, with_classes: bool) -> dict[str, str]:
    """Config keys for those that are there."""
    found = {key: _named(survey, {".csv", ".tsv"}, names) for key, names in _SHEETS.items()}
    if with_classes:
        lists = _named(survey, {".csv", ".tsv", ".txt", ".json"}, LIST_NAMES)
        found = {"classes": list(filter(_is_class_list, lists))} | found
    return {key: below(paths[0], survey.root) for key, paths in found.items() if paths}
