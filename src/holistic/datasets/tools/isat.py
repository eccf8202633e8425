"""ISAT: a JSON file of layered polygons for each photo."""

from pathlib import Path
from typing import Any

from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    frame_from,
    polygons,
)


def matches(content: Any) -> bool:
    info = content.get("info") if isinstance(content, dict) else None
    return isinstance(info, dict) and info.get("description") == "ISAT" and "objects" in content


def read(path: Path, content: Any, survey: Survey) -> Export:
    info = content["info"]
    outlines = [
        Outline(
            class_name(shape["category"]),
            "polygon",
            polygons([shape["segmentation"]]),
            layer=int(shape.get("layer", 0)),
            group=str(shape["group"]) if shape.get("group") else None,
            crowd=bool(shape.get("iscrowd")),
        )
        for shape in content["objects"]
    ]
    frame = frame_from(info.get("height"), info.get("width"))
    names = (path.stem, str(info.get("name") or path.stem))
    return Export([Drawing(path, names, frame, outlines, view="unknown", finished=True)])
