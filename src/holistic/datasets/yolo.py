"""YOLO polygons: a text file for each photo, with class names in `data.yaml` or `classes.txt`."""

from pathlib import Path

import yaml

from holistic.datasets.catalogue import Catalogue, Entry, Options
from holistic.datasets.drawings import Drawing, Outline, drawn_catalogue, usable_polygons
from holistic.datasets.files import Matcher, by_id, read_text, split_of
from holistic.datasets.walking import walk
from holistic.errors import InputError


def _names(root: Path) -> dict[int, str]:
    for path in walk(root, {".yaml", ".yml"}):
        try:
            content = yaml.load(read_text(path), yaml.BaseLoader)  # A class may be called `no`.
            if isinstance(content, dict) and (names := content.get("names")):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(index): str(name).strip() for index, name in pairs}
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(f"{path}: does not list class names ({error})") from None
    lists = [
        path for path in walk(root, {".txt", ".names"}) if path.stem.lower() in ("classes", "obj")
    ]
    lines = read_text(lists[0]).strip().splitlines() if lists else []
    return dict(enumerate(line.strip() for line in lines))


def _drawing(path: Path, names: dict[int, str]) -> Drawing:
    """An empty file says that the photo shows no object."""
    outlines = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            if not (values := [float(word) for word in line.split()]):
                continue
            index, *points = values
            if not index.is_integer() or (names and index not in names):
                raise ValueError(f"class {index:g} has no name")
            if not all(-0.5 < value < 1.5 for value in points):
                raise ValueError("coordinates must be shares of the image, from 0 to 1")
            name = names.get(int(index), f"class_{int(index)}")
            if len(points) == 4:
                x, y, width, height = points
                box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
                outlines.append(Outline(name, box=box))
            elif polygons := usable_polygons([points]):
                outlines.append(Outline(name, polygons))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return Drawing(path, (1, 1), outlines)


def catalogue(root: Path, options: Options) -> Catalogue:
    listing, names = Catalogue([]), _names(root)
    images = by_id(walk(root), root, listing.problems)
    paired = Matcher(images).pair(walk(root, {".txt"}), root, listing.problems, notes=[])
    for name, image in images.items():
        try:
            drawing = _drawing(paired[name], names) if name in paired else None
            listing.entries.append(Entry(name, {"image": image}, split_of(name), inline=drawing))
        except InputError as error:
            listing.problems.append(str(error))
    names = names or {index: f"class_{index}" for index in range(255)}
    return drawn_catalogue(listing, options, {name: index for index, name in names.items()})
