"""YOLO polygons: a text file for each photo, with class names in `data.yaml` or `classes.txt`."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from holistic.datasets.files import parsing, read_text, read_yaml_as_text
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    polygons,
    rectangle,
)
from holistic.errors import InputError

_FIRST_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+-?[01](\.\d*)?(e-?\d+)?){4,}\s")


def matches(path: Path) -> bool:
    """Whether a text file starts with a class number and shares of the image."""
    with path.open("rb") as file:
        return bool(_FIRST_LINE.match(file.read(256) + b"\n"))


def data_files(survey: Survey) -> dict[Path, dict[str, Any]]:
    """The YAML files that describe a data set, with their content."""
    found = {}
    for path in survey.files({".yaml", ".yml"}):
        if re.search(rb"(?m)^\W*(names|nc)\W?:", path.read_bytes()):
            content = read_yaml_as_text(path)
            if isinstance(content, dict):
                found[path] = content
    return found


def _name_lists(survey: Survey) -> dict[Path, dict[int, str]]:
    lists = {}
    for path, content in data_files(survey).items():
        if "kpt_shape" in content:
            raise InputError(f"{path}: describes key points, not outlines; export for segmentation")
        if names := content.get("names"):
            with parsing(path, "as a list of class names"):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                lists[path] = {int(index): class_name(name) for index, name in pairs}
    for path in survey.files({".txt", ".names"}):
        if path.suffix == ".names" or path.stem.lower() in ("classes", "obj", "labels"):
            lines = filter(str.strip, read_text(path).splitlines())
            lists[path] = dict(enumerate(map(class_name, lines)))
    return lists


def _outline(line: str, names: dict[int, str]) -> Outline:
    index, *points = (float(word) for word in line.split())
    if not index.is_integer() or index < 0 or (names and index not in names):
        raise ValueError(f"class {index:g} has no name")
    if not all(-0.5 < value < 1.5 for value in points):
        raise ValueError("coordinates must be shares of the image, from 0 to 1")
    name = names.get(int(index), f"class_{int(index)}")
    if len(points) != 4:
        return Outline(name, "polygon", polygons([points]))
    x, y, width, height = points
    corners = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return Outline(name, "box", [rectangle(corners)])


def _drawing(path: Path, names: dict[int, str]) -> Drawing:
    outlines = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            with parsing(f"{path}, line {number}", "YOLO"):
                outlines.append(_outline(line, names))
    return Drawing(path, (path.stem,), (1, 1), outlines, view="stretched", finished=True)


def read(paths: Sequence[Path], survey: Survey, problems: list[str]) -> Export:
    """Each file takes its names from the nearest list, since a later batch may bring its own."""
    lists = _name_lists(survey)

    @functools.cache
    def names_for(folder: Path) -> dict[int, str]:
        def nearness(path: Path) -> tuple[int, int]:
            return len(set(path.parents) & {folder, *folder.parents}), -len(path.parts)

        return lists[max(lists, key=nearness)] if lists else {}

    drawings = []
    for path in paths:
        try:
            drawings.append(_drawing(path, names_for(path.parent)))
        except InputError as error:
            problems.append(str(error))
    names = names_for(survey.root) or {index: f"class_{index}" for index in range(255)}
    return Export(drawings, {name: index for index, name in names.items()})
