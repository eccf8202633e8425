"""CVAT for images 1.1: one XML file with the shapes of many photos."""

from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from holistic.datasets.names import split_among, split_named
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    ellipse,
    flat,
    frame_from,
    polygons,
    rectangle,
)
from holistic.datasets.tools.rasters import CvatRuns


def matches(content: Any) -> bool:
    return isinstance(content, Element) and content.tag == "annotations"


def _geometry(shape: Element) -> dict[str, Any] | None:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    degrees = float(shape.get("rotation", 0))
    if shape.tag == "mask":
        place = map(int, numbers("left", "top", "width", "height"))
        return {"kind": "raster", "raster": CvatRuns(shape.attrib["rle"], *place)}  # type: ignore[arg-type]
    if shape.tag == "box":
        ring = rectangle(numbers("xtl", "ytl", "xbr", "ybr"), degrees)
        return {"kind": "polygon" if degrees else "rectangle", "paths": [ring]}
    if shape.tag == "ellipse":
        ring = ellipse(numbers("cx", "cy"), numbers("rx", "ry"), degrees)
        return {"kind": "polygon", "paths": [ring]}
    if shape.tag not in ("polygon", "polyline", "points"):
        return None
    points = flat(shape.attrib["points"].replace(";", " ").replace(",", " ").split())
    if shape.tag == "polygon":
        return {"kind": "polygon", "paths": polygons([points])}
    return {"kind": "line" if shape.tag == "polyline" else "point", "paths": [points]}


def read(path: Path, content: Element, survey: Survey) -> Export:
    if content.find("track") is not None:
        raise ValueError("it has video tracks; export the task as 'CVAT for images 1.1'")
    drawings = []
    skipped: Counter[str] = Counter()
    for image in content.findall("image"):
        outlines = []
        for shape in (shape for shape in image if shape.tag != "tag"):
            if (geometry := _geometry(shape)) is None:
                skipped[f"{shape.tag}s"] += 1
                continue
            group = shape.get("group_id", "0")
            outline = Outline(
                class_name(shape.attrib["label"]),
                layer=int(shape.get("z_order", 0)),
                group=None if group == "0" else group,
                **geometry,
            )
            outlines.append(outline)
        subset = image.get("subset") or content.findtext("meta/*/subset") or ""
        name = image.attrib["name"]
        drawing = Drawing(
            path,
            (f"{subset}/{name}", name) if subset else (name,),
            frame_from(image.get("height"), image.get("width")),
            outlines,
            split=split_named(subset) or split_among(path.stem),
            tags=tuple(class_name(tag.attrib["label"]) for tag in image.findall("tag")),
        )
        drawings.append(drawing)
    labels = [label.text for label in content.findall("meta/*/labels/label/name")]
    names = [name for name in map(class_name, labels) if name.casefold() != "background"]
    return Export(drawings, {name: k for k, name in enumerate(names, 1)}, skipped=skipped)
