"""The VGG Image Annotator, versions 1 and 2: its JSON export or its project file."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from holistic.datasets.files import some
from holistic.datasets.names import split_among
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    ellipse,
    flat,
    polygons,
    rectangle,
)

_CLASS_ATTRIBUTES = ("class", "label", "category", "name", "type", "object")


def _photos(content: Any) -> list[Any]:
    photos = content.get("_via_img_metadata", content) if isinstance(content, dict) else None
    return list(photos.values()) if isinstance(photos, dict) else []


def _is_version_3(content: Any) -> bool:
    return isinstance(content, dict) and {"project", "file", "metadata"} <= set(content)


def matches(content: Any) -> bool:
    first = next(iter(_photos(content)), None)
    is_photo = isinstance(first, dict) and {"filename", "regions"} <= set(first)
    return is_photo or _is_version_3(content)


def _regions(photo: dict[str, Any]) -> list[Any]:
    regions = photo["regions"]
    return list(regions.values() if isinstance(regions, dict) else regions)


def _attributes(region: dict[str, Any]) -> dict[str, Any]:
    """Those that are filled in. A check box is a mapping from its options to true."""
    given = region.get("region_attributes") or {}
    values = {
        key: next(filter(value.get, value), "") if isinstance(value, dict) else value
        for key, value in given.items()
    }
    return {key: value for key, value in values.items() if str(value).strip()}


def _class_attribute(regions: list[Any]) -> str | None:
    keys = sorted({key for region in regions for key in _attributes(region)})
    usual = [key for name in _CLASS_ATTRIBUTES for key in keys if key.casefold() == name]
    if len(keys) > 1 and not usual:
        raise ValueError(f"any of the attributes {some(keys)} could be the class; name one `class`")
    return next(iter(usual or keys), None)


def _geometry(shape: dict[str, Any]) -> dict[str, Any]:
    kind = shape["name"]
    # A polyline that ends where it starts was drawn as an outline.
    if kind in ("polygon", "polyline"):
        points = flat(list(zip(shape["all_points_x"], shape["all_points_y"], strict=True)))
        if kind == "polygon" or points[:2] == points[-2:]:
            return {"kind": "polygon", "paths": polygons([points])}
        return {"kind": "line", "paths": [points]}
    if kind == "rect":
        x, y, width, height = flat([shape[key] for key in ("x", "y", "width", "height")])
        return {"kind": "rectangle", "paths": [rectangle((x, y, x + width, y + height))]}
    centre = flat((shape["cx"], shape["cy"]))
    if kind == "point":
        return {"kind": "point", "paths": [centre]}
    radii = (shape["r"], shape["r"]) if kind == "circle" else (shape["rx"], shape["ry"])
    return {
        "kind": "polygon",
        "paths": [ellipse(centre, radii, math.degrees(shape.get("theta", 0)))],
    }


def read(path: Path, content: Any, survey: Survey) -> Export:
    if _is_version_3(content):
        raise ValueError("it is a VIA 3 project; export its annotations as COCO")
    photos, drawings = _photos(content), []
    key = _class_attribute([region for photo in photos for region in _regions(photo)])
    skipped: Counter[str] = Counter()
    for photo in photos:
        outlines = []
        for region in _regions(photo):
            if (name := _attributes(region).get(key) if key else "object") is None:
                skipped["shapes without a class"] += 1
            else:
                outlines.append(Outline(class_name(name), **_geometry(region["shape_attributes"])))
        names = (str(photo["filename"]),)
        drawings.append(Drawing(path, names, None, outlines, split=split_among(path.stem)))
    return Export(drawings, skipped=skipped)
