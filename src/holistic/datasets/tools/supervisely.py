"""Supervisely: `ann/<photo>.json` for each `img/<photo>`."""

from collections import Counter
from pathlib import Path
from typing import Any

from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    flat,
    frame_from,
    polygons,
    rectangle,
)
from holistic.datasets.tools.rasters import EmbeddedPicture


def matches(content: Any) -> bool:
    return (
        isinstance(content, dict) and "objects" in content and isinstance(content.get("size"), dict)
    )


def _geometry(path: Path, shape: dict[str, Any]) -> dict[str, Any] | None:
    if bitmap := shape.get("bitmap"):
        x, y = map(int, bitmap["origin"])
        picture = EmbeddedPicture(path, bitmap["data"], x, y, zipped=True)
        return {"kind": "raster", "raster": picture}
    kind = shape.get("geometryType", "polygon")
    if kind not in ("polygon", "rectangle", "line", "point"):
        return None
    points = flat(shape["points"]["exterior"])
    if kind == "polygon":
        holes = polygons(shape["points"].get("interior", []))
        return {"kind": kind, "paths": polygons([points]), "holes": holes}
    if kind == "rectangle":  # Its second corner is the last pixel inside it.
        left, top, right, bottom = points
        points = rectangle((left, top, right + 1, bottom + 1))
    return {"kind": kind, "paths": [points]}


def read(path: Path, content: Any, survey: Survey) -> Export:
    outlines = []
    skipped: Counter[str] = Counter()
    for number, shape in enumerate(content["objects"]):
        if geometry := _geometry(path, shape):
            outlines.append(Outline(class_name(shape["classTitle"]), layer=number, **geometry))
        else:
            skipped[f"{shape['geometryType']} shapes"] += 1
    frame = frame_from(content["size"]["height"], content["size"]["width"])
    return Export([Drawing(path, (path.stem,), frame, outlines)], skipped=skipped)
