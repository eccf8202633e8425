"""LabelMe: a JSON file of shapes for each photo, which may hold the photo too."""

import base64
import math
from pathlib import Path
from typing import Any

from holistic.datasets.files import parsing, read_json
from holistic.datasets.photos import Photo, read_photo
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Kind,
    Outline,
    class_name,
    ellipse,
    flat,
    frame_from,
    polygons,
    rectangle,
)
from holistic.datasets.tools.rasters import EmbeddedPicture

_STROKES: dict[str, Kind] = {
    "line": "line",
    "linestrip": "line",
    "point": "point",
    "points": "point",
}


def matches(content: Any) -> bool:
    return isinstance(content, dict) and isinstance(content.get("shapes"), list)


def _geometry(path: Path, shape: dict[str, Any]) -> dict[str, Any]:
    kind, points = shape.get("shape_type") or "polygon", flat(shape["points"])
    if kind == "mask":
        picture = EmbeddedPicture(path, shape["mask"], int(points[0]), int(points[1]))
        return {"kind": "raster", "raster": picture}
    if kind == "circle":
        radius = math.dist(points[:2], points[2:4])
        return {"kind": "polygon", "paths": [ellipse(points[:2], (radius, radius))]}
    if kind == "rectangle":
        return {
            "kind": kind,
            "paths": polygons([rectangle(points) if len(points) == 4 else points]),
        }
    if kind in _STROKES:
        return {"kind": _STROKES[kind], "paths": [points]}
    return {"kind": "polygon", "paths": polygons([points])}


def read(path: Path, content: Any, survey: Survey) -> Export:
    outlines = [
        Outline(
            class_name(shape["label"]),
            layer=number,
            group=None if shape.get("group_id") is None else str(shape["group_id"]),
            **_geometry(path, shape),
        )
        for number, shape in enumerate(content["shapes"])
    ]
    drawing = Drawing(
        path,
        (path.stem, str(content.get("imagePath") or path.stem)),
        frame_from(content.get("imageHeight"), content.get("imageWidth")),
        outlines,
        finished=True,
        tags=tuple(name for name, is_set in (content.get("flags") or {}).items() if is_set),
        holds_photo=bool(content.get("imageData")),
    )
    return Export([drawing])


def embedded_photo(path: Path, side: int) -> Photo:
    with parsing(path, "LabelMe"):
        return read_photo(path, side, base64.b64decode(read_json(path)["imageData"]))
